"""The normalised and combinatorial Laplacians, each with a safe bound on its spectrum."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any, Literal, cast, get_args

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import read_only
from gcnn_engine.base.errors import InputError, check_choice
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.graphs.spectral_bound import LargestEigenvalue

Kind = Literal["normalized", "combinatorial"]


@dataclass(frozen=True, eq=False, repr=False)
class Laplacian:
    """A graph's read-only Laplacian ``matrix``, and the ``lmax`` that maps its spectrum into ±1."""

    graph: Graph
    kind: Kind
    lmax: float
    matrix: sparse.csr_array = field(init=False)

    def __post_init__(self) -> None:
        check_choice("kind", self.kind, get_args(Kind))
        graph, weights, diagonal = self.graph, self.graph.weights, self.graph.degrees
        if self.kind == "normalized":
            scale = 1 / np.sqrt(np.where(graph.degrees > 0, graph.degrees, 1))
            data = weights.data * np.repeat(scale, graph.neighbour_counts) * scale[weights.indices]
            weights = sparse.csr_array((data, weights.indices, weights.indptr), shape=weights.shape)
            diagonal = np.ones(graph.n_nodes)
        matrix = sparse.diags_array(diagonal, format="csr") - weights
        object.__setattr__(self, "matrix", read_only(matrix))
        lmax: Any = self.lmax
        if isinstance(lmax, str) and lmax == "estimate":
            lmax = _largest(self).estimate
        elif not isinstance(lmax, Real) or not 0 < float(lmax) < math.inf:
            raise InputError(f'lmax must be a positive number, "estimate" or None, not {lmax!r}.')
        elif float(lmax) < self.ceiling and not _largest(self).is_at_most(float(lmax), matrix):
            raise InputError(
                f"lmax={lmax:.8g} is below this Laplacian's largest eigenvalue, which is at least "
                f"{_largest(self).low:.8g}, so the recurrence would diverge. "
                'Leave lmax out, or pass "estimate".'
            )
        object.__setattr__(self, "lmax", float(lmax))

    @property
    def _memo(self) -> Any:
        return self.graph._memo.setdefault(self.kind, {})

    @property
    def n_nodes(self) -> int:
        return self.graph.n_nodes

    @property
    def ceiling(self) -> float:
        """No eigenvalue is above twice the diagonal's largest entry."""
        return 2.0 if self.kind == "normalized" else 2 * float(self.graph.degrees.max())

    @cached_property
    def scaled(self) -> sparse.csr_array:
        """L̃ = 2L/lmax − I, the operator of the Chebyshev recurrence."""
        return read_only(self.rescaled(self.lmax))

    def rescaled(self, lmax: float) -> sparse.csr_array:
        """2L/lmax − I for any ``lmax``, even one with which the recurrence diverges."""
        return self.matrix * (2 / lmax) - sparse.eye_array(self.n_nodes, format="csr")

    @property
    def label(self) -> str:
        """Its name in prose."""
        return f"{self.kind.replace('ized', 'ised')} Laplacian"

    def __repr__(self) -> str:
        return f"<{self.label} of {self.n_nodes:,} nodes, lmax={self.lmax:.6g}>"


def laplacian(
    graph: Graph, kind: Kind = "normalized", lmax: float | Literal["estimate"] | None = None
) -> Laplacian:
    """The ``graph``'s L = I − D^-½ W D^-½ (``kind="normalized"``) or D − W (``"combinatorial"``).

    An isolated node has 1 on the normalised diagonal, as in PyTorch Geometric.

    The recurrence diverges when ``lmax`` is below the largest eigenvalue, so such a value is
    refused. ``"estimate"`` gives one at most 1% above it. The default is 2 for the normalised
    Laplacian, as in the paper, and the estimate for the combinatorial one.

    >>> from gcnn_engine import path_graph
    >>> lap = laplacian(path_graph(3), "combinatorial")
    >>> lap.matrix.toarray()
    array([[ 1., -1.,  0.],
           [-1.,  2., -1.],
           [ 0., -1.,  1.]])
    >>> round(lap.lmax, 6)
    3.0
    """
    default = 2.0 if kind == "normalized" else "estimate"
    return Laplacian(ensure_graph(graph), kind, cast(float, default if lmax is None else lmax))


def check_laplacian(lap: object) -> None:
    if not isinstance(lap, Laplacian):
        raise InputError(
            f"Expected a Laplacian, not a {type(lap).__name__}: pass laplacian(graph)."
        )


@per_graph
def _largest(lap: Laplacian) -> LargestEigenvalue:
    return LargestEigenvalue(lap.matrix, lap.ceiling)
