"""Kron reduction: keep half of the nodes, and rewire them so that no resistance changes.

It selects nodes where matching merges them, so it has no pooling tree. It is here for comparison.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse.linalg import splu

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.progress import report
from gcnn_engine.coarsening.hierarchy import MAX_LEVELS
from gcnn_engine.coarsening.pooling import checked_signal
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import laplacian

#: The reduced graph fills in until it is nearly complete.
MAX_KRON_NODES = 5_000
_POWER_STEPS = 200


@dataclass(frozen=True, eq=False)
class Kron:
    """The result of `kron_reduce`. Level 0 is the graph itself."""

    graphs: tuple[Graph, ...]
    #: For each level, the nodes of level 0 that it keeps.
    kept: tuple[Ints, ...]

    @property
    def levels(self) -> int:
        return len(self.graphs) - 1

    def interpolated(self, signal: ArrayLike, level: int) -> Floats:
        """The smoothest signal that agrees with ``signal`` on the nodes that ``level`` keeps."""
        graph = self.graphs[0]
        values = checked_signal(graph, signal).copy()
        kept = self.kept[check_integer("The level", level, 0, self.levels)]
        keep = np.isin(np.arange(graph.n_nodes), kept)
        values[~keep] = _fill(graph, keep, graph.weights[~keep][:, keep] @ values[keep])
        return values


def kron_reduce(graph: Graph, levels: int = 4, seed: int = 0) -> Kron:
    """Halve each component ``levels`` times, by the Schur complement L_kk − L_kr L_rr⁻¹ L_rk.

    The kept nodes k are the upper half of the ``graph``'s roughest eigenvector, sought from a start
    that ``seed`` draws. On a path, two unit resistors in series become one of conductance ½:

    >>> from gcnn_engine import path_graph
    >>> kron_reduce(path_graph(4), levels=1).graphs[1].weights.toarray()
    array([[0. , 0.5],
           [0.5, 0. ]])
    """
    if graph.n_nodes > MAX_KRON_NODES:
        raise InputError(
            f"Kron reduction joins nearly every pair of nodes, so it is limited to "
            f"{MAX_KRON_NODES:,} of them; this graph has {graph.n_nodes:,}."
        )
    rng = np.random.default_rng(check_integer("The seed", seed, 0))
    graphs, kept = [graph], [np.arange(graph.n_nodes)]
    for level in range(check_integer("levels", levels, 0, MAX_LEVELS)):
        report(f"Kron reduction to level {level + 1}", level / levels)
        fine = graphs[-1]
        keep = _upper_half(fine, rng)
        links = fine.weights[~keep][:, keep]
        weights = fine.weights[keep][:, keep] + links.T @ _fill(fine, keep, links.toarray())
        upper = np.triu(np.maximum(weights, 0), 1)
        positions = None if fine.positions is None else fine.positions[keep]
        graphs.append(Graph(sparse.csr_array(upper + upper.T), fine.names[keep], positions))
        kept.append(kept[-1][keep])
    return Kron(tuple(graphs), tuple(kept))


def _fill(graph: Graph, keep: Bools, sources: Floats) -> Floats:
    """L_rr⁻¹ ``sources``, on the nodes r that are not kept."""
    if keep.all():
        return sources
    # The nudge keeps a part that hangs on by a weight below rounding error from being singular.
    diagonal = sparse.diags_array(graph.degrees[~keep] * (1 + 1e-14))
    matrix = (diagonal - graph.weights[~keep][:, ~keep]).tocsc()
    return np.asarray(splu(matrix, "MMD_AT_PLUS_A", diag_pivot_thresh=0).solve(sources))


def _upper_half(graph: Graph, rng: np.random.Generator) -> Bools:
    """The nodes of each component that lie higher on the normalised Laplacian's top eigenvector.

    A fixed number of power steps stands in for that vector. The exact one can vanish away from one
    spot, whereas this one alternates between neighbours everywhere.
    """
    matrix, rough = laplacian(graph).matrix, rng.standard_normal(graph.n_nodes)
    for _ in range(_POWER_STEPS):
        rough = matrix @ rough  # grows by at most 2 a step, so it needs no rescaling
    groups = pd.Series(rough).groupby(graph.components)
    ranks = groups.rank(method="first", ascending=False)
    return np.asarray(2 * ranks <= groups.transform("size") + 1)
