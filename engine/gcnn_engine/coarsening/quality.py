"""What each level of a coarsening keeps and loses."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import check_integer
from gcnn_engine.coarsening.kron import Kron
from gcnn_engine.coarsening.multigrid import lowest_eigenpairs
from gcnn_engine.coarsening.planners import N_EIGENVALUES
from gcnn_engine.coarsening.pooling import Reduce, checked_signal, pool
from gcnn_engine.coarsening.tree import Tree
from gcnn_engine.graphs.graph import Graph, per_graph


def quality(
    reduced: Tree | Kron,
    signal: ArrayLike | None = None,
    reduce: Reduce = "mean",
    *,
    eigenvalues: bool = True,
) -> pd.DataFrame:
    """A row for each level, with NaN where a measure does not apply.

    - ``nodes``, and ``shrinkage``: how many times fewer they are than on the level below.
    - ``singletons`` and ``fake``: as in `Tree.counts`.
    - ``normalised_cut``: see `normalised_cut`. ``cut_per_cluster`` divides it by ``nodes``.
    - ``eigenvalue_error``: see `eigenvalue_error`. It is the slow one, so it can be left out.
    - ``signal_error``: ‖x − `restored`‖ / ‖x − mean‖, so 1 is no better than the overall mean.

    >>> from gcnn_engine import coarsen
    >>> from gcnn_engine.coarsening.figure import paper_figure
    >>> quality(coarsen(paper_figure(), levels=2))[["nodes", "singletons", "fake"]].values.tolist()
    [[8, 2, 4], [5, 1, 1], [3, 0, 0]]
    """
    levels = pd.RangeIndex(reduced.levels + 1, name="level")
    table = pd.DataFrame({"nodes": [graph.n_nodes for graph in reduced.graphs]}, index=levels)
    table["shrinkage"] = table["nodes"].shift() / table["nodes"]
    table[["singletons", "fake", "normalised_cut"]] = np.nan
    if isinstance(reduced, Tree):
        table["singletons"] = [reduced.counts(level).singletons for level in levels]
        table["fake"] = [reduced.counts(level).fake for level in levels]
        table["normalised_cut"] = [normalised_cut(reduced, level) for level in levels]
    table["cut_per_cluster"] = table["normalised_cut"] / table["nodes"]
    table[["eigenvalue_error", "signal_error"]] = np.nan
    if eigenvalues:
        table["eigenvalue_error"] = [eigenvalue_error(reduced, level) for level in levels]
    if signal is not None:
        values = checked_signal(reduced.graphs[0], signal)
        spread = np.linalg.norm(values - values.mean()) if np.ptp(values) else np.inf
        table["signal_error"] = [
            np.linalg.norm(values - restored(reduced, values, level, reduce)) / spread
            for level in levels
        ]
    return table


def reduced_signal(
    reduced: Tree | Kron, signal: ArrayLike, level: int, reduce: Reduce = "mean"
) -> Floats:
    """The signal on the nodes of ``level``: pooled, or for Kron sampled."""
    level = check_integer("The level", level, 0, reduced.levels)
    if isinstance(reduced, Kron):
        return checked_signal(reduced.graphs[0], signal)[reduced.kept[level]]
    return pool(reduced, signal, reduce).values[level]


def restored(
    reduced: Tree | Kron, signal: ArrayLike, level: int, reduce: Reduce = "mean"
) -> Floats:
    """The signal taken up to ``level`` and back: pooled and copied, or sampled and interpolated."""
    if isinstance(reduced, Kron):
        return reduced.interpolated(signal, level)
    return pool(reduced, signal, reduce).unpooled(level)


def normalised_cut(tree: Tree, level: int) -> float:
    """Σ cut(c) / vol(c) over the clusters c of a level: the sum that Graclus lowers."""
    clusters = tree.stack[tree.check_level(level)]
    linked = clusters.degrees > 0
    return float((clusters.graph.degrees[linked] / clusters.degrees[linked]).sum())


def eigenvalue_error(reduced: Tree | Kron, level: int) -> float:
    """The mean of |λ̃ − λ| / λ over the first 10 eigenvalues of D − W, as in Loukas (2019).

    λ̃ belongs to C L Cᵀ, where C holds 1/√(cluster size), or to Kron's reduced Laplacian. The
    components' zeros stay zero, and together count as the first term. A level with fewer than 10
    eigenvalues is judged on those it has; one with nothing but zeros gives NaN.
    """
    level = check_integer("The level", level, 0, reduced.levels)
    sizes = reduced.sizes[level] if isinstance(reduced, Tree) else None
    fine, coarse = _spectrum(reduced.graphs[0], None), _spectrum(reduced.graphs[level], sizes)
    count = min(len(fine), len(coarse))
    # An eigenvalue below rounding error has no relative error to speak of.
    floor = 1e-14 * reduced.graphs[0].degrees.max()
    errors = np.abs(coarse[:count] - fine[:count]) / np.maximum(fine[:count], floor)
    return float(errors.sum() / (count + 1)) if count else np.nan


def _spectrum(graph: Graph, sizes: Ints | None) -> Floats:
    # A coarse graph has one set of sizes, but may itself be level 0 of another tree.
    known, merged = _known(graph), sizes is not None and bool(sizes.max() > 1)
    if merged not in known:
        known[merged] = lowest_eigenpairs(graph, N_EIGENVALUES - 1, sizes)[0]
    return known[merged]


@per_graph
def _known(graph: Graph) -> dict[bool, Floats]:
    return {}
