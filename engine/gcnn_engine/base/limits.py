"""The sizes past which input is refused, before anything is allocated for it."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from gcnn_engine.base.errors import InputError

MAX_NODES = 20_000_000
MAX_EDGES = 100_000_000
MAX_TERMS = 1_000
#: A longer series is summed in float64. Equal weights, as round a hub or in a regular graph, are
#: rounded alike, and K terms multiply that shared error by up to K².
MAX_FLOAT32_TERMS = 64
#: Where Linux states a container's memory limit: cgroups version 2, and version 1.
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def check_size(n_nodes: int, n_edges: int = 0) -> None:
    """Refuse a graph with more nodes or edges than the limits."""
    for count, limit, noun in ((n_nodes, MAX_NODES, "nodes"), (n_edges, MAX_EDGES, "edges")):
        if count > limit:
            raise InputError(f"The graph has {count:,} {noun}; the limit is {limit:,}.")


def host_budget() -> int:
    """The bytes that one computation may need in main memory: half of all there is."""
    return _host_memory() // 2


def check_memory(n_bytes: float, work: str, remedy: str, budget: int | None = None) -> None:
    """Refuse ``work`` that would need more than a device's ``budget``, by default `host_budget`."""
    budget = host_budget() if budget is None else budget
    if n_bytes > budget:
        raise InputError(
            f"{work} would need {n_bytes / 2**30:,.1f} GiB of memory; "
            f"the limit here is {budget / 2**30:,.1f} GiB. {remedy}"
        )


@cache
def _host_memory() -> int:
    import psutil

    total: int = psutil.virtual_memory().total
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no such file, or "max"
            total = min(total, int(Path(path).read_text()))
    return total
