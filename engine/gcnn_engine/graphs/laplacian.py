"""The normalised and combinatorial Laplacians, each with a safe bound on its spectrum."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Literal, get_args

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.graphs.krylov import lanczos

Kind = Literal["normalized", "combinatorial"]

_DENSE_NODES = 200
_MARGIN = 0.01
_RISK = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Laplacian:
    """A graph's Laplacian ``matrix``, with the ``lmax`` that maps its spectrum into [−1, 1]."""

    graph: Graph
    kind: Kind
    matrix: sparse.csr_array
    lmax: float

    @property
    def n_nodes(self) -> int:
        return self.graph.n_nodes

    @cached_property
    def scaled(self) -> sparse.csr_array:
        """L̃ = 2L/lmax − I, the operator of the Chebyshev recurrence."""
        return self.matrix * (2 / self.lmax) - sparse.eye_array(self.n_nodes, format="csr")

    @property
    def label(self) -> str:
        """Its name in prose."""
        return f"{self.kind.replace('ized', 'ised')} Laplacian"

    def __repr__(self) -> str:
        return f"<{self.label} of {self.n_nodes:,} nodes, lmax={self.lmax:.6g}>"


def laplacian(
    graph: Graph, kind: Kind = "normalized", lmax: float | Literal["estimate"] | None = None
) -> Laplacian:
    """L = I − D^-½ W D^-½ (``"normalized"``) or L = D − W (``"combinatorial"``).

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
    graph = ensure_graph(graph)
    check_choice("kind", kind, get_args(Kind))
    weights = graph.weights
    diagonal: Floats
    if kind == "normalized":
        scale = 1 / np.sqrt(np.where(graph.degrees > 0, graph.degrees, 1))
        data = weights.data * np.repeat(scale, graph.neighbour_counts) * scale[weights.indices]
        weights = sparse.csr_array((data, weights.indices, weights.indptr), shape=weights.shape)
        diagonal, ceiling = np.ones(graph.n_nodes), 2.0
    else:
        diagonal, ceiling = graph.degrees, 2 * float(graph.degrees.max())
    matrix = sparse.diags_array(diagonal, format="csr") - weights

    def bracket() -> tuple[float, float]:
        known = _brackets(graph)
        if kind not in known:
            known[kind] = _bracket_largest(matrix, ceiling) if ceiling else (0.0, 1.0)
        return known[kind]

    if lmax is None and kind == "normalized":
        lmax = ceiling
    elif lmax is None or lmax == "estimate":
        lmax = bracket()[1]
    elif not isinstance(lmax, Real) or not 0 < lmax < math.inf:
        raise InputError(f'lmax must be a positive number, "estimate" or None, not {lmax!r}.')
    elif lmax < ceiling and lmax < bracket()[0] * (1 - 1e-6):  # float32 rounding passes
        raise InputError(
            f"lmax={lmax:g} is below this Laplacian's largest eigenvalue, {bracket()[0]:.6g}, "
            'so the recurrence would diverge. Leave lmax out, or pass "estimate".'
        )
    return Laplacian(graph, kind, matrix, float(lmax))


def check_laplacian(lap: object) -> None:
    if not isinstance(lap, Laplacian):
        raise InputError(
            f"Expected a Laplacian, not a {type(lap).__name__}: pass laplacian(graph)."
        )


@per_graph
def _brackets(graph: Graph) -> dict[Kind, tuple[float, float]]:
    return {}


def _bracket_largest(matrix: sparse.csr_array, ceiling: float) -> tuple[float, float]:
    """A value just below the largest eigenvalue and one just above it.

    Lanczos approaches from below, and a small residual does not show that it has found the top.
    So the number of steps is fixed instead: from a random start, m steps fall short by more than a
    share ε with probability at most 1.648 √n exp(−√ε (2m − 1)), whatever the spectrum
    (Kuczyński and Woźniakowski, 1992).
    """
    n = matrix.shape[0]
    if n <= _DENSE_NODES:
        largest = float(np.linalg.eigvalsh(matrix.toarray())[-1])
        return largest, min(largest * (1 + 1e-9), ceiling)
    steps = math.ceil((math.log(1.648 * math.sqrt(n) / _RISK) / math.sqrt(_MARGIN) + 1) / 2)
    start = np.random.default_rng(0).standard_normal(n)
    largest = float(lanczos(matrix, start, steps, stage="Bounding the spectrum").values[-1])
    return largest, min(largest / (1 - _MARGIN), ceiling)
