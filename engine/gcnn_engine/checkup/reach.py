"""How much of a graph a filter of K terms can see from one node."""

from dataclasses import dataclass

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.hops import ball

MOST_TERMS = 100

_MOST_STARTS = 101
_FEWEST_STARTS = 11
#: Past the fewest starts, sampling ends once the searches have followed this many edges.
_BUDGET = 30_000_000


@dataclass(frozen=True, eq=False)
class Reach:
    """The nodes within K−1 hops of each of a sample of nodes, for K = 1, 2, …"""

    n_nodes: int
    starts: Ints
    #: (starts, terms): column K−1 counts the nodes reached, the start among them.
    counts: Ints
    #: The size of each start's component, which is all that it could ever reach.
    reachable: Ints

    @property
    def terms(self) -> Ints:
        return np.arange(1, self.counts.shape[1] + 1)

    def share(self, quantile: float = 0.5) -> Floats:
        """For each K, the share of the whole graph that the node at this quantile reaches."""
        return np.asarray(np.quantile(self.counts, quantile, axis=0) / self.n_nodes)

    @property
    def component_share(self) -> Floats:
        """For each K, the share of its own component that the median node reaches."""
        return np.asarray(np.median(self.counts / self.reachable[:, None], axis=0))

    def first_beyond(self, share: float) -> int | None:
        """The least K at which the median node reaches more than ``share`` of its component."""
        beyond = self.component_share > share
        return int(beyond.argmax()) + 1 if beyond.any() else None

    @property
    def not_local_from(self) -> int | None:
        """The K from which a filter is no longer local: it sees over half of what it could."""
        return self.first_beyond(0.5)


def measure_reach(graph: Graph, seed: int = 0) -> Reach:
    """Search outwards from a seeded sample of the nodes that have a neighbour.

    >>> from gcnn_engine import ring_graph
    >>> reach = measure_reach(ring_graph(10))
    >>> reach.share().tolist(), reach.not_local_from
    ([0.1, 0.3, 0.5, 0.7, 0.9, 1.0], 4)
    """
    joined = np.flatnonzero(graph.neighbour_counts) if graph.n_edges else np.zeros(1, dtype=int)
    rng = np.random.default_rng(seed)
    sample = rng.choice(joined, min(len(joined), _MOST_STARTS), replace=False)
    rings: list[Ints] = []
    followed = 0
    for start in sample:
        if followed > _BUDGET and len(rings) >= _FEWEST_STARTS:
            break
        report("Measuring how far filters reach", len(rings) / len(sample))
        near = ball(graph, start, MOST_TERMS - 1)
        rings.append(np.bincount(near.hops, minlength=MOST_TERMS))
        followed += int(graph.neighbour_counts[near.nodes].sum())
    starts = sample[: len(rings)]
    terms = max(int(np.flatnonzero(np.any(rings, axis=0))[-1]) + 1, 2)
    reachable = np.bincount(graph.components)[graph.components[starts]]
    return Reach(graph.n_nodes, starts, np.cumsum(rings, axis=1)[:, :terms], reachable)
