"""The sizes past which input is refused, before anything is allocated for it."""

from gcnn_engine.base.errors import InputError

MAX_NODES = 20_000_000
MAX_EDGES = 100_000_000
MAX_TERMS = 1_000
#: Bytes that one computation (a stack of terms, a network's activations) may need.
MAX_MEMORY = 8 * 2**30


def check_size(n_nodes: int, n_edges: int = 0) -> None:
    """Refuse a graph with more nodes or edges than the limits."""
    for count, limit, noun in ((n_nodes, MAX_NODES, "nodes"), (n_edges, MAX_EDGES, "edges")):
        if count > limit:
            raise InputError(f"The graph has {count:,} {noun}; the limit is {limit:,}.")


def check_memory(n_bytes: float, work: str, remedy: str) -> None:
    """Refuse ``work`` that would need more than `MAX_MEMORY` bytes."""
    if n_bytes > MAX_MEMORY:
        raise InputError(
            f"{work} would need {n_bytes / 2**30:,.1f} GiB of memory; "
            f"the limit is {MAX_MEMORY / 2**30:g} GiB. {remedy}"
        )
