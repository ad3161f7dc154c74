"""Parts of a tree that are small enough to look at: one moment, one stretch, one ordering."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening.tree import Tree
from gcnn_engine.graphs.graph import Graph

FREE, REGULAR, SINGLETON, FAKE = -1, 0, 1, 2

_MAX_SMALL, _MAX_PASSED = 1000, 60
_SAMPLE, _OTHERS = 100, 10_000


def kinds(tree: Tree, level: int, decision: int | None = None, nodes: Ints | None = None) -> Ints:
    """What each node of a level is once ``decision`` is made, or at the end. Node −1 is `FAKE`.

    >>> from gcnn_engine import coarsen, path_graph
    >>> tree = coarsen(path_graph(3), levels=1, visit={0: [0]})
    >>> kinds(tree, 0, decision=0).tolist(), kinds(tree, 0, nodes=tree.slots(0)).tolist()
    ([0, 0, -1], [0, 0, 1, 2])
    """
    chosen = slice(None) if nodes is None else nodes
    if tree.check_level(level) == tree.levels:
        codes = np.full(tree.graphs[level].n_nodes, REGULAR, dtype=np.int8)[chosen]
    else:
        matching = tree.matchings[level]
        made = matching.n_decisions if decision is None else decision
        codes = np.where(matching.paired_at[chosen] <= made, np.int8(REGULAR), np.int8(SINGLETON))
        codes[matching.decided_at[chosen] > made] = FREE
    return codes if nodes is None else np.where(nodes < 0, FAKE, codes)


@dataclass(frozen=True, eq=False)
class Stretch:
    """Whole subtrees that stand side by side, from the level ``low`` to the level ``high``."""

    tree: Tree
    low: int
    high: int
    #: The slots that it covers on the level ``low``.
    start: int
    stop: int

    @classmethod
    def around(cls, tree: Tree, node: int, low: int, high: int, width: int) -> "Stretch":
        """Up to ``width`` slots (but one subtree at least) round a node of level 0."""
        roots, total = max(width >> (high - low), 1), tree.n_slots(high)
        root = int(tree.slot_of(0)[node]) >> high
        first = max(min(root - root % roots, total - roots), 0)
        return cls(
            tree, low, high, first << (high - low), min(first + roots, total) << (high - low)
        )

    @property
    def levels(self) -> range:
        return range(self.low, self.high + 1)

    @property
    def width(self) -> int:
        return self.stop - self.start

    def first(self, level: int) -> int:
        """The number of its first slot on a level."""
        return self.start >> (level - self.low)

    def nodes(self, level: int) -> Ints:
        """What fills its slots on a level; −1 is a fake node."""
        return self.tree.slots(level, self.first(level), self.stop >> (level - self.low))

    def at(self, level: int, offset: float) -> int:
        """The node of a level that covers the point ``offset`` slots into the lowest one."""
        place = int(np.clip(offset, 0, self.width - 1)) >> (level - self.low)
        return int(self.nodes(level)[place])


def arranged(
    graph: Graph, signal: Floats, nodes: Ints, places: Ints, length: int, most: int = 256
) -> tuple[Floats, Floats]:
    """The weight matrix and the signal, with ``nodes`` at ``places`` in an order so long.

    Past ``most`` places, neighbouring ones share a cell: weights add up, and the signal shows its
    mean. A cell with no node is NaN in the signal.

    >>> from gcnn_engine import path_graph
    >>> signal, nodes, places = np.array([[5, 7], [0, 1], [2, 0]])
    >>> matrix, strip = arranged(path_graph(2), signal, nodes, places, length=3)
    >>> matrix[0].tolist(), strip.tolist()
    ([0.0, 0.0, 1.0], [7.0, nan, 5.0])
    """
    size = min(length, most)
    cells = np.full(graph.n_nodes, size, dtype=np.int32)  # the spare last cell takes the others
    cells[nodes] = (places + 0.5) * (size / length)
    rows = graph.weights[nodes]
    flat = np.repeat(cells[nodes], np.diff(rows.indptr)) * (size + 1) + cells[rows.indices]
    matrix = np.bincount(flat, rows.data, size * (size + 1)).reshape(size, size + 1)[:, :size]
    counts, totals = (np.bincount(cells[nodes], each, size) for each in (None, signal[nodes]))
    return matrix.astype(float), totals / np.where(counts, counts, np.nan)


def is_hairball(graph: Graph, xy: Floats) -> bool:
    """Whether a large drawing's typical edge passes so many nodes that no close-up could hold it.

    >>> from gcnn_engine import grid_graph
    >>> grid = grid_graph(50)
    >>> shuffled = np.random.default_rng(0).permutation(grid.positions)
    >>> is_hairball(grid, grid.positions), is_hairball(grid, shuffled)
    (False, True)
    """
    if graph.n_nodes <= _MAX_SMALL or not graph.n_edges:
        return False
    entries = np.linspace(0, graph.weights.nnz - 1, _SAMPLE, dtype=graph.weights.indptr.dtype)
    starts = xy[np.searchsorted(graph.weights.indptr, entries, side="right") - 1]
    lengths = np.hypot(*(xy[graph.weights.indices[entries]] - starts).T)
    others = xy[:: len(xy) // _OTHERS + 1]
    passed = (cdist(starts, others) < lengths[:, None]).mean(axis=1) * len(xy)
    return bool(np.median(passed) > max(_MAX_PASSED, 2 * len(xy) / len(others)))
