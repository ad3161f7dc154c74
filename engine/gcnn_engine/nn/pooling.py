"""Pooling over clusters of nodes, and the way back. Fake nodes are never stored or computed on."""

from typing import get_args

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from gcnn_engine.backends.ops import max_pool
from gcnn_engine.backends.tensors import Constant
from gcnn_engine.base.arrays import Ints
from gcnn_engine.base.errors import InputError, check_choice, check_integer, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.coarsening import Tree
from gcnn_engine.coarsening.pooling import Reduce
from gcnn_engine.nn.base import Structured, node_major


class _Clustered(Structured):
    def __init__(self, clusters: ArrayLike) -> None:
        super().__init__()
        clusters = _numbered(clusters)
        self.clusters = Constant(clusters)
        self.n_nodes, self.n_clusters = len(clusters), int(clusters.max()) + 1

    def structure(self) -> dict[str, Tensor]:
        return {"clusters": torch.tensor(self.clusters.array, dtype=torch.int64)}

    def load_structure(self, saved: dict[str, Tensor]) -> None:
        raise InputError(
            "These weights were trained on another coarsening hierarchy, so the layers after the "
            "pooling would read the wrong nodes. Coarsen the same graph with the same method and "
            "seed as when they were saved."
        )


class ClusterPool(_Clustered):
    """The ``"max"`` or ``"mean"`` (``reduce``) over each cluster of nodes.

    ``clusters``, of shape (nodes,), numbers each node's cluster from 0 without gaps. When members
    tie for the max, the gradient goes to the first.
    """

    def __init__(self, clusters: ArrayLike, reduce: Reduce = "max") -> None:
        check_choice("reduce", reduce, get_args(Reduce))
        super().__init__(clusters)
        self.reduce = reduce
        sizes = np.bincount(self.clusters.array)
        self._sizes = Constant(sizes[:, None].astype(np.float64))
        self._starts = Constant(np.r_[0, np.cumsum(sizes)])
        self._members = Constant(np.argsort(self.clusters.array, kind="stable"))

    def forward(self, x: Tensor) -> Tensor:
        """From (batch, nodes, channels) ``x`` to (batch, clusters, channels)."""
        return node_major(self._pool, x, self.n_nodes)

    def _pool(self, x: Tensor) -> Tensor:
        rows = x.flatten(1)
        if self.reduce == "mean":
            rows = rows.to(torch.promote_types(rows.dtype, torch.float32))
            zeros = rows.new_zeros(self.n_clusters, rows.shape[1])
            total = zeros.index_add(0, self.clusters.like(x), rows)
            y = (total / self._sizes.like(rows)).to(x.dtype if x.is_floating_point() else None)
        else:
            runs = self._starts.like(x, torch.int32), self._members.like(x, torch.int32)
            y, _ = max_pool(rows, *runs)
        return y.view(self.n_clusters, *x.shape[1:])

    def extra_repr(self) -> str:
        return f"{self.n_nodes} to {self.n_clusters} nodes, reduce={self.reduce!r}"


class TreePool(ClusterPool):
    """The paper's pooling: from ``level`` of ``tree`` up to the level log₂(``size``) above it.

    It equals 1-D pooling of the padded tree, by ``reduce``, with the fake nodes masked. Rows are in
    the order of ``tree.graphs[level]`` going in, and of the coarser graph coming out.

    >>> from gcnn_engine import coarsen, path_graph
    >>> pool = TreePool(coarsen(path_graph(2), levels=2), size=4)
    >>> pool(torch.tensor([[-3.0], [-1.0]]))
    tensor([[-1.]])
    """

    def __init__(self, tree: Tree, level: int = 0, size: int = 4, reduce: Reduce = "max") -> None:
        super().__init__(_ancestors(tree, level, size), reduce)
        self.level, self.size = level, size


class ClusterUnpool(_Clustered):
    """The way back from ``ClusterPool(clusters)``: each node takes its cluster's value."""

    def forward(self, x: Tensor) -> Tensor:
        """From (batch, clusters, channels) to (batch, nodes, channels)."""
        return node_major(lambda x: x.index_select(0, self.clusters.like(x)), x, self.n_clusters)

    def extra_repr(self) -> str:
        return f"{self.n_clusters} to {self.n_nodes} nodes"


class TreeUnpool(ClusterUnpool):
    """The way back from ``TreePool(tree, level, size)``: each node takes its ancestor's value."""

    def __init__(self, tree: Tree, level: int = 0, size: int = 4) -> None:
        super().__init__(_ancestors(tree, level, size))
        self.level, self.size = level, size


def _numbered(given: ArrayLike) -> Ints:
    clusters = np.array(detached(given))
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
