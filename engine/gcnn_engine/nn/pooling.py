"""Pooling over clusters of nodes, and the way back. Fake nodes are never stored or computed on."""

from typing import Any, Literal, get_args

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_choice, check_integer, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.base.jit import kernel
from gcnn_engine.base.parallel import parallel_for
from gcnn_engine.coarsening import Tree
from gcnn_engine.filters.torch_step import Differentiable, uses_kernels
from gcnn_engine.nn.base import Structured, node_major
from gcnn_engine.nn.tensors import Constant, empty

Reduce = Literal["max", "mean"]


class _Clustered(Structured):
    def __init__(self, clusters: Ints) -> None:
        super().__init__()
        self.clusters = Constant(clusters)
        self.n_nodes, self.n_clusters = len(clusters), int(clusters.max()) + 1

    def structure(self) -> dict[str, Tensor]:
        return {"clusters": torch.tensor(self.clusters.array, dtype=torch.int64)}

    def adopt(self, saved: dict[str, Tensor]) -> None:
        raise InputError(
            "These weights were trained on another coarsening hierarchy, so the layers after the "
            "pooling would read the wrong nodes. Coarsen the same graph with the same method and "
            "seed as when they were saved."
        )


class ClusterPool(_Clustered):
    """The max or mean over each cluster. ``clusters`` numbers each node's, from 0 without gaps.

    When members tie for the max, the gradient goes to the first.
    """

    def __init__(self, clusters: ArrayLike, reduce: Reduce = "max") -> None:
        check_choice("reduce", reduce, get_args(Reduce))
        clusters = _numbered(clusters)
        super().__init__(clusters)
        self.reduce = reduce
        sizes = np.bincount(clusters)
        self._sizes = Constant(sizes[:, None].astype(np.float64))
        starts = np.concatenate([[0], np.cumsum(sizes)])
        self._runs = starts, np.argsort(clusters, kind="stable").astype(np.int32)

    def forward(self, x: Tensor) -> Tensor:
        """From (batch, nodes, channels) to (batch, clusters, channels)."""
        return node_major(self._pool, x, self.n_nodes)

    def _pool(self, x: Tensor) -> Tensor:
        rows, clusters = x.flatten(1), self.clusters.like(x)
        if self.reduce == "mean":
            rows = rows.to(torch.promote_types(rows.dtype, torch.float32))
            total = rows.new_zeros(self.n_clusters, rows.shape[1]).index_add(0, clusters, rows)
            y = (total / self._sizes.like(rows)).to(x.dtype if x.is_floating_point() else None)
        elif uses_kernels(x) and x.dtype in (torch.float32, torch.float64):
            y = _Max.apply(rows, self._runs)
        else:
            y = rows.gather(0, _winners(rows.detach(), clusters, self.n_clusters))
        return y.view(self.n_clusters, *x.shape[1:])

    def extra_repr(self) -> str:
        return f"{self.n_nodes} to {self.n_clusters} nodes, reduce={self.reduce!r}"


class TreePool(ClusterPool):
    """The paper's pooling: from ``level`` of the tree up to the level log₂(``size``) above it.

    It equals 1-D pooling of the padded tree with the fake nodes masked. Rows are in the order of
    ``tree.graphs[level]`` going in, and of the coarser graph coming out.

    >>> from gcnn_engine import coarsen, path_graph
    >>> pool = TreePool(coarsen(path_graph(2), levels=2), size=4)
    >>> pool(torch.tensor([[-3.0], [-1.0]]))
    tensor([[-1.]])
    """

    def __init__(self, tree: Tree, level: int = 0, size: int = 4, reduce: Reduce = "max") -> None:
        super().__init__(_ancestors(tree, level, size), reduce)
        self.level, self.size = level, size


class TreeUnpool(_Clustered):
    """The way back from ``TreePool(tree, level, size)``: each node takes its ancestor's value."""

    def __init__(self, tree: Tree, level: int = 0, size: int = 4) -> None:
        super().__init__(_ancestors(tree, level, size))
        self.level, self.size = level, size

    def forward(self, x: Tensor) -> Tensor:
        """From (batch, clusters, channels) to (batch, nodes, channels)."""
        return node_major(lambda x: x.index_select(0, self.clusters.like(x)), x, self.n_clusters)

    def extra_repr(self) -> str:
        return f"{self.n_clusters} to {self.n_nodes} nodes"


def _numbered(given: ArrayLike) -> Ints:
    clusters = np.asarray(detached(given))
    whole = clusters.ndim == 1 and clusters.size and clusters.dtype.kind in "iu"
    if not whole or clusters.min() != 0 or clusters.max() != len(np.unique(clusters)) - 1:
        raise InputError(
            "clusters must give each node a whole number, from 0 and without gaps, "
            "as numpy.unique(labels, return_inverse=True)[1] does."
        )
    return clusters


def _ancestors(tree: Tree, level: int, size: int) -> Ints:
    if not isinstance(tree, Tree):
        raise InputError(f"Expected a Tree, not a {type(tree).__name__}: see coarsen().")
    level, size = check_integer("level", level, 0, tree.levels), check_integer("size", size, 1)
    if size.bit_count() != 1:
        raise InputError(f"The pooling size must be a power of 2, not {size}.")
    above = level + size.bit_length() - 1
    if above > tree.levels:
        raise InputError(
            f"Pooling by {size} from level {level} needs {counted(above, 'level')}, but the tree "
            f"has {tree.levels}. Coarsen with levels={above}."
        )
    return tree.ancestors(level, above)


def _winners(rows: Tensor, clusters: Tensor, n_clusters: int) -> Tensor:
    """For each cluster and column, the first node that holds the max, or a NaN."""
    index, shape = clusters[:, None].expand_as(rows), (n_clusters, rows.shape[1])
    best = rows.new_empty(shape).scatter_reduce(0, index, rows, "amax", include_self=False)
    nodes = torch.arange(len(rows), device=rows.device)[:, None]
    holders = torch.where((rows == best[clusters]) | rows.isnan(), nodes, len(rows))
    return holders.new_empty(shape).scatter_reduce(0, index, holders, "amin", include_self=False)


class _Max(Differentiable):
    @staticmethod
    def forward(ctx: Any, x: Tensor, runs: tuple[Ints, Ints]) -> Tensor:
        shape = (len(runs[0]) - 1, x.shape[1])
        y, winners = empty(x, *shape), empty(x, *shape, dtype=torch.int32)
        arrays = (x.detach().contiguous().numpy(), y.numpy(), winners.numpy())
        parallel_for(_take_max, shape[0], x.numel(), *runs, *arrays)
        ctx.runs = runs
        ctx.save_for_backward(winners)
        return y

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        (winners,), (gradient,) = ctx.saved_tensors, gradients
        shape = (len(ctx.runs[1]), gradient.shape[1])
        if torch.is_grad_enabled():  # a second derivative will follow
            return gradient.new_zeros(shape).scatter(0, winners.long(), gradient), None
        spread = empty(gradient, *shape)
        arrays = (spread.numpy(), gradient.detach().contiguous().numpy(), winners.numpy())
        parallel_for(_give_back, len(winners), spread.numel(), *ctx.runs, *arrays)
        return spread, None


@kernel
def _take_max(
    first: int, last: int, starts: Ints, members: Ints, x: Floats, y: Floats, winners: Ints
) -> None:
    for cluster in range(first, last):
        best, winner = y[cluster], winners[cluster]
        node = members[starts[cluster]]
        for column in range(len(best)):
            best[column], winner[column] = x[node, column], node
        for node in members[starts[cluster] + 1 : starts[cluster + 1]]:
            row = x[node]
            for column in range(len(best)):
                value, held, holder = row[column], best[column], winner[column]
                wins = (value > held) | (value != value)
                best[column] = value if wins else held
                winner[column] = node if wins else holder


@kernel
def _give_back(
    first: int, last: int, starts: Ints, members: Ints, x: Floats, y: Floats, winners: Ints
) -> None:
    zero = x.dtype.type(0)
    for cluster in range(first, last):
        given, winner = y[cluster], winners[cluster]
        for node in members[starts[cluster] : starts[cluster + 1]]:
            row = x[node]
            for column in range(len(row)):
                value = given[column]
                row[column] = value if winner[column] == node else zero
