"""Pooling a signal along the tree, going back, and what fake nodes would do if they took part."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.base.errors import InputError, check_choice
from gcnn_engine.coarsening.contraction import average
from gcnn_engine.coarsening.tree import Tree
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.signals import as_signal

Reduce = Literal["max", "mean"]


@dataclass(frozen=True, eq=False)
class Pooled:
    """A signal on every level of a tree. Each node's window is all its members on level 0."""

    tree: Tree
    reduce: Reduce
    values: tuple[Floats, ...]
    #: For each node of each level, its largest member (the leftmost, in a tie).
    winners: tuple[Ints, ...]

    def unpooled(self, level: int) -> Floats:
        """The values of a level copied back to the members: all that is left of the signal."""
        return self.values[self.tree.check_level(level)][self.tree.ancestors(0, level)]


@dataclass(frozen=True, eq=False)
class Leak:
    """One max pool as the paper's code does it and as it should be, for each real window."""

    masked: Floats
    leaky: Floats
    #: Whether the window holds a fake node.
    padded: Bools

    @property
    def changed(self) -> Bools:
        return np.asarray(self.leaky != self.masked)


def checked_signal(graph: Graph, signal: ArrayLike) -> Floats:
    """``signal`` as one finite float a node."""
    values = as_signal(graph, signal)
    if values.ndim != 1:
        raise InputError("The signal must have one value a node.")
    return values.astype(np.float64, copy=False)


def pool(tree: Tree, signal: ArrayLike, reduce: Reduce = "max") -> Pooled:
    """The maximum or the mean of ``signal`` over each node's real members, on every level.

    >>> from gcnn_engine import coarsen
    >>> from gcnn_engine.coarsening.figure import paper_figure
    >>> pooled = pool(coarsen(paper_figure(), levels=2), [-3, -1, 4, 1, 5, 9, 2, 6])
    >>> pooled.values[2].tolist(), pooled.winners[2].tolist()
    ([-1.0, 5.0, 9.0], [1, 4, 5])
    """
    check_choice("reduce", reduce, get_args(Reduce))
    values = checked_signal(tree.graphs[0], signal)
    winners: list[Ints] = [np.arange(len(values), dtype=np.int32)]
    pooled = [values]
    for level, parents in enumerate(tree.parents, 1):
        left, right = tree.children(level).T
        left, right = winners[-1][left], winners[-1][np.where(right < 0, left, right)]
        winners.append(np.where(values[right] > values[left], right, left))
        if reduce == "max":
            pooled.append(values[winners[-1]])
        else:
            pooled.append(average(pooled[-1][:, None], parents, tree.sizes[level - 1])[:, 0])
    return Pooled(tree, reduce, tuple(pooled), tuple(winners))


def leak(tree: Tree, response: ArrayLike, bias: float = 0.1) -> tuple[Leak, ...]:
    """Max-pool ReLU(``response`` + ``bias``) up to each level, with and without the fake nodes.

    A fake node is isolated and its input is zero, so a filter's response there is zero. The paper's
    code then adds the bias, leaving ReLU(bias) in the pool. With a positive bias, that wins every
    padded window whose real responses are all negative.

    >>> from gcnn_engine import coarsen
    >>> from gcnn_engine.coarsening.figure import paper_figure
    >>> found = leak(coarsen(paper_figure(), levels=2), [-3, -1, 4, 1, 5, 9, 2, 6], bias=0.5)[2]
    >>> found.masked.tolist(), found.leaky.tolist()
    ([0.0, 5.5, 9.5], [0.5, 5.5, 9.5])
    """
    leaks = []
    for level, largest in enumerate(pool(tree, response).values):
        masked, padded = np.maximum(largest + bias, 0), tree.sizes[level] < np.int64(2**level)
        leaks.append(Leak(masked, np.where(padded, np.maximum(masked, bias), masked), padded))
    return tuple(leaks)
