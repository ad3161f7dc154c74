"""The matching methods: each says how edges are scored and in what order nodes are visited."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gcnn_engine.arrays import Floats, Ints
from gcnn_engine.coarsening.contraction import Level
from gcnn_engine.coarsening.matching import Scores

Plan = tuple[Scores, Ints]
#: Plans the matching of the last of the levels made so far, given their parents.
Planner = Callable[[Sequence[Level], Sequence[Ints]], Plan]


@dataclass(frozen=True)
class Method:
    """A way to match. ``start`` makes the planner of one hierarchy from its source of chance."""

    label: str
    summary: str
    start: Callable[[np.random.Generator], Planner]
    two_hop: bool = False


def ascending(values: Floats) -> Ints:
    """The order of non-negative ``values``. Those that agree to 7 digits keep their given order.

    Such floats sort as their bits do, so the index can ride in the lowest bits through a plain
    sort, which is several times faster than a stable argsort.
    """
    low = 2**27 - 1
    keys = (values.view(np.int64) + low // 2) & ~low | np.arange(len(values))
    keys.sort()
    return (keys & low).astype(np.int32)


def _by_degree(
    share: Callable[[Level], Floats],
) -> Callable[[np.random.Generator], Planner]:
    """The paper's visit order: at random on level 0, and afterwards by ascending degree."""

    def start(rng: np.random.Generator) -> Planner:
        def plan(levels: Sequence[Level], parents: Sequence[Ints]) -> Plan:
            level = levels[-1]
            order = ascending(level.degrees) if parents else rng.permutation(level.graph.n_nodes)
            return Scores(level.graph.weights.data, share(level)), order

        return plan

    return start


def _inverse_degree(level: Level) -> Floats:
    return 1 / np.maximum(level.degrees, np.finfo(float).tiny)


def _half(level: Level) -> Floats:
    return np.full(level.graph.n_nodes, 0.5)


METHODS = {
    "graclus": Method(
        "Graclus",
        "The paper's rule: take the neighbour that most lowers the normalised cut.",
        _by_degree(_inverse_degree),
    ),
    "two-hop": Method(
        "Two-hop",
        "Graclus, and leftover nodes that share a neighbour pair up too, so hubs shrink.",
        _by_degree(_inverse_degree),
        two_hop=True,
    ),
    "heavy-edge": Method(
        "Heavy edge",
        "Take the neighbour on the heaviest edge, whatever the degrees.",
        _by_degree(_half),
    ),
}
