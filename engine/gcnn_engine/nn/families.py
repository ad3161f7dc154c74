"""The filter families: what "GC" can mean. The layers, and torch, load on first use."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import gcnn_engine as ge
from gcnn_engine import nn
from gcnn_engine.base.limits import MAX_FLOAT32_TERMS

if TYPE_CHECKING:
    from torch.nn import Module

    from gcnn_engine.graphs.graph import Graph
    from gcnn_engine.graphs.laplacian import Kind, Laplacian

#: The side of the ordinary convolution's window.
WINDOW = 5
_LAPLACIAN = "kind", "lmax"


@dataclass(frozen=True)
class ConvSpec:
    """One convolution of a network, on the ``graph`` of its level."""

    graph: Graph
    n_in: int
    n_out: int
    K: int
    kind: Kind = "normalized"
    lmax: float | Literal["estimate"] | None = None

    @property
    def lap(self) -> Laplacian:
        return ge.laplacian(self.graph, self.kind, self.lmax)


@dataclass(frozen=True)
class Cost:
    """The float32 numbers that a layer holds, apart from its bias and its output."""

    weights: int
    #: Kept for the backward pass, for each sample of a batch.
    activations: int = 0
    #: Such as eigenvectors and gains: neither trained nor growing with the batch.
    constants: int = 0
    #: In the ``state_dict``, beside the weights.
    saved: int = 0


@dataclass(frozen=True)
class Family:
    """One meaning of "GC". An entry in `FAMILIES` is all that a new one needs."""

    label: str
    summary: str
    #: ``make(spec, generator=, bias=, **options)`` is the layer for a `ConvSpec`.
    make: Callable[..., nn.GraphConv]
    cost: Callable[[ConvSpec], Cost]
    #: What K counts ("terms" reach K − 1 hops); None when the family has no K.
    k_counts: str | None = None
    #: For each option of ``make``, the field of `Settings` that gives it.
    options: Mapping[str, str] = field(default_factory=dict)
    uses_edges: bool = True
    #: Those of a `ConvSpec`'s ``kind`` and ``lmax`` that make no difference to it.
    ignores: tuple[str, ...] = ()
    #: Whether it needs the pixels of an image, and so cannot pool along a tree.
    on_pixels: bool = False
    #: In place of a coarsening: ``pooling(graph, size)`` is a layer and the graph it leads to.
    pooling: Callable[[Graph, int], tuple[Module, Graph]] | None = None


def _chebyshev_cost(c: ConvSpec, weights: int | None = None) -> Cost:
    coefficients, terms = c.K * c.n_in * c.n_out, c.K * min(c.n_in, c.n_out)
    if c.K > MAX_FLOAT32_TERMS:  # the terms are float64, as are copies of the input and output
        terms = 2 * (terms + c.n_in + c.n_out)
    return Cost(weights or coefficients, c.graph.n_nodes * terms, 2 * coefficients)


def _spectral_cost(c: ConvSpec, taps: int) -> Cost:
    n, pairs = c.graph.n_nodes, c.n_in * c.n_out
    modes = 2 * n * n  # in float64; the eigensolver needs four such matrices
    return Cost(taps * pairs, n * (c.n_in + c.n_out), 4 * modes + 2 * n * pairs, modes)


def _local_cost(c: ConvSpec) -> Cost:
    gathered = (c.graph.n_nodes + 2 * c.graph.n_edges) * c.n_in
    return Cost(gathered * c.n_out, gathered)


def _shared_cost(taps: int) -> Callable[[ConvSpec], Cost]:
    return lambda c: Cost(taps * c.n_in * c.n_out, c.graph.n_nodes * c.n_in)


def _gcn(label: str, summary: str, variant: Any, taps: int = 1, uses_edges: bool = True) -> Family:
    return Family(
        label,
        summary,
        lambda c, **options: nn.GCNConv(c.graph, c.n_in, c.n_out, variant=variant, **options),
        _shared_cost(taps),
        uses_edges=uses_edges,
        ignores=_LAPLACIAN,
    )


def _cluster_pooling(graph: Graph, size: int) -> tuple[Module, Graph]:
    clusters, coarse = nn.agglomerate(graph, size)
    return nn.ClusterPool(clusters), coarse


_BY_INDEX = "Where eigenvalues repeat, as on a grid, its filters depend on the solver's basis."
_S = "with S = D^-½ W D^-½."

FAMILIES = {
    "chebyshev": Family(
        "Chebyshev",
        "A sum of K Chebyshev polynomials of the Laplacian.",
        lambda c, **options: nn.ChebConv(c.lap, c.n_in, c.n_out, c.K, **options),
        _chebyshev_cost,
        "terms",
    ),
    "interpolated": Family(
        "Chebyshev by interpolation",
        "ChebNetII: learns each filter's non-negative gains at K Chebyshev nodes.",
        lambda c, **options: nn.InterpolatedConv(c.lap, c.n_in, c.n_out, c.K, **options),
        lambda c: _chebyshev_cost(c, (c.n_in + c.K) * c.n_out),
        "terms",
        {"shared": "shared"},
    ),
    "nonparametric": Family(
        "Non-Param",
        f"A free gain for every eigenvector; not localised. {_BY_INDEX}",
        lambda c, **options: nn.NonParamConv(c.lap, c.n_in, c.n_out, **options),
        lambda c: _spectral_cost(c, c.graph.n_nodes),
        options={"d": "modes"},
        ignores=("lmax",),
    ),
    "spline": Family(
        "Spline",
        f"Gains on a cubic spline through K points; roughly localised. {_BY_INDEX}",
        lambda c, **options: nn.SplineConv(c.lap, c.n_in, c.n_out, c.K, **options),
        lambda c: _spectral_cost(c, c.K),
        "control points",
        {"d": "modes", "over": "spline_over"},
        ignores=("lmax",),
    ),
    "gcn": _gcn("GCN", "One hop of Kipf and Welling's renormalised propagation.", "renormalized"),
    "gcn-first-order": _gcn("GCN, first order", f"XΘ₀ + SXΘ₁, {_S}", "first-order", taps=2),
    "gcn-single": _gcn("GCN, single parameter", f"(I + S)XΘ, {_S}", "single"),
    "gcn-neighbours": _gcn("GCN, first-order term alone", f"SXΘ, {_S}", "neighbours"),
    "perceptron": _gcn(
        "Perceptron (no graph)",
        "XΘ: each node on its own, as a control.",
        "perceptron",
        uses_edges=False,
    ),
    "local": Family(
        "Locally connected",
        "Bruna's layer: weights of its own for every edge, nothing shared.",
        lambda c, **options: nn.LocallyConnected(c.graph, c.n_in, c.n_out, **options),
        _local_cost,
        ignores=_LAPLACIAN,
        pooling=_cluster_pooling,
    ),
    "cnn": Family(
        "Ordinary CNN",
        "A 5×5 convolution on the pixels; it ignores the edges.",
        lambda c, **options: nn.GridConv(c.graph, c.n_in, c.n_out, **options),
        _shared_cost(WINDOW**2),
        uses_edges=False,
        ignores=_LAPLACIAN,
        on_pixels=True,
        pooling=lambda graph, size: (pool := nn.GridPool(graph, size), pool.coarse),
    ),
}
