"""Small experiments on filters: the families side by side, and what each choice costs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev, polynomial

from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.limits import check_memory
from gcnn_engine.filters.base import Filter, Response, gains_of
from gcnn_engine.filters.chebyshev import Chebyshev
from gcnn_engine.filters.lanczos import Lanczos
from gcnn_engine.filters.locality import Kernel, kernel_at
from gcnn_engine.filters.polynomial import GCN
from gcnn_engine.filters.recurrence import fill_terms
from gcnn_engine.filters.spectral import NonParametric, Spline
from gcnn_engine.filters.wavelets import Wavelets
from gcnn_engine.graphs.laplacian import Laplacian, laplacian
from gcnn_engine.graphs.regular import grid_graph
from gcnn_engine.spectra.fourier import INTERACTIVE_DENSE_NODES, basis_cost, eigenbasis


def _modes(lap: Laplacian) -> Floats:
    if lap.n_nodes > INTERACTIVE_DENSE_NODES:
        raise InputError(
            f"It needs the whole Fourier basis: {basis_cost(lap.n_nodes)}. "
            f"This page stops at {INTERACTIVE_DENSE_NODES:,} nodes."
        )
    return eigenbasis(lap).values


def _free(response: Response, lap: Laplacian, K: int) -> tuple[Filter, int]:
    return NonParametric(gains_of(response, _modes(lap))), lap.n_nodes


def _random(response: Response, lap: Laplacian, K: int) -> tuple[Filter, int]:
    return NonParametric(np.random.default_rng(0).normal(size=len(_modes(lap)))), lap.n_nodes


def _spline(response: Response, lap: Laplacian, K: int) -> tuple[Filter, int]:
    return Spline(gains_of(response, np.quantile(_modes(lap), np.linspace(0, 1, K)))), K


def _spline_on_values(response: Response, lap: Laplacian, K: int) -> tuple[Filter, int]:
    return Spline(gains_of(response, np.linspace(0, _modes(lap)[-1], K)), "eigenvalue"), K


def _fit(response: Response, lap: Laplacian, K: int) -> Chebyshev:
    return Chebyshev.fit(response, lap, K, exact_at_zero=True)


class Fitter(NamedTuple):
    """A family's name, and what gives its nearest filter to a response and its parameter count."""

    label: str
    fit: Callable[[Response, Laplacian, int], tuple[Filter, int]]


FAMILIES = {
    "random": Fitter("Free gains, at random", _random),
    "free": Fitter("Free gains, fitted", _free),
    "spline": Fitter("Spline over the index", _spline),
    "spline-values": Fitter("Spline over the eigenvalues", _spline_on_values),
    "chebyshev": Fitter("Chebyshev", lambda g, lap, K: (_fit(g, lap, K), K)),
    "powers": Fitter("Plain powers", lambda g, lap, K: (_fit(g, lap, K).as_powers(lap), K)),
    "lanczos": Fitter("Lanczos", lambda g, lap, K: (Lanczos(g, K), K)),
    "gcn": Fitter("GCN, one layer", lambda g, lap, K: (GCN(1), 1)),
    "gcn-deep": Fitter("GCN, K−1 layers", lambda g, lap, K: (GCN(K - 1), K - 1)),
    "coarse": Fitter("Wavelet, coarse", lambda g, lap, K: (Wavelets(3, K).bands(lap)[1], K)),
    "fine": Fitter("Wavelet, fine", lambda g, lap, K: (Wavelets(3, K).bands(lap)[2], K)),
}


@dataclass(frozen=True, eq=False)
class FamilyResult:
    """One family's kernel, with what it cost."""

    kernel: Kernel
    parameters: int
    #: Seconds to filter one signal on the whole graph, once any eigenbasis has been found.
    seconds: float
    #: Whether the result depends on which basis the solver chose for a repeated eigenvalue.
    arbitrary: bool


def try_family(family: str, response: Response, lap: Laplacian, K: int, node: int) -> FamilyResult:
    made, parameters = FAMILIES[family].fit(response, lap, K)
    kernel = kernel_at(made, lap, node)
    signal, times = np.random.default_rng(0).normal(size=lap.n_nodes), list[float]()
    while len(times) < 3 and sum(times) < 0.05:
        start = time.perf_counter()
        made.apply(lap, signal)
        times.append(time.perf_counter() - start)
    arbitrary = False
    if isinstance(made, NonParametric | Spline):
        basis = eigenbasis(lap)
        steps = np.abs(np.diff(made.gains_on(basis)))[basis.ties()]
        arbitrary = bool((steps > 1e-4).any())
    return FamilyResult(kernel, parameters, min(times), arbitrary)


def growth_with_low_lmax(lap: Laplacian, share: float, K: int) -> tuple[float, Floats]:
    """The true largest eigenvalue, and the `growth` of the terms if lmax is this share of it."""
    true = laplacian(lap.graph, lap.kind, "estimate").lmax
    return true, growth(lap, share * true, K)


def growth(lap: Laplacian, lmax: float, K: int) -> Floats:
    """‖T_k(L̃)x‖/‖x‖ for k < K and white noise x, if L̃ is made with this ``lmax``.

    Within [−1, 1] no T_k exceeds 1. Outside, T_k grows exponentially with k.
    """
    check_memory(8 * K * lap.n_nodes, "Keeping every term", "Lower K.")
    terms = np.empty((K, lap.n_nodes, 1))
    terms[0] = np.random.default_rng(0).normal(size=(lap.n_nodes, 1))
    fill_terms(CpuStep(lap.rescaled(lmax), terms.dtype), list(terms))
    sizes = np.array([np.linalg.norm(term) for term in terms])
    return np.asarray(sizes / sizes[0])


@dataclass(frozen=True, eq=False)
class Conditioning:
    """For each of ``K``, both bases' condition numbers and the errors they leave in float32."""

    K: Floats
    chebyshev_condition: Floats
    powers_condition: Floats
    chebyshev_error: Floats
    powers_error: Floats


def conditioning(response: Response, lap: Laplacian, most: int) -> Conditioning:
    """Write one fit in both bases, round the coefficients to float32, and see what is left."""
    scaled = np.cos(np.linspace(0, np.pi, 400))
    eigenvalues = (scaled + 1) * lap.lmax / 2
    rows = []
    for K in range(1, most + 1):
        fit = Chebyshev.fit(response, lap, K)
        exact = fit.response(lap, eigenvalues)
        # Powers of λ/lmax: the kindest case, which spares them the scale of the Laplacian.
        powers = chebyshev.Chebyshev(fit.theta, (0, 1)).convert(kind=polynomial.Polynomial).coef
        bases = chebyshev.chebvander(scaled, K - 1), polynomial.polyvander((scaled + 1) / 2, K - 1)
        rounded = (np.pad(c.astype(np.float32), (0, K - len(c))) for c in (fit.theta, powers))
        errors = (np.abs(basis @ c - exact).max() for basis, c in zip(bases, rounded, strict=True))
        rows.append((K, *map(np.linalg.cond, bases), *errors))
    return Conditioning(*np.array(rows).T)


def oriented_kernel(degrees: float) -> Floats:
    """A 5×5 bar detector of the kind that an ordinary CNN learns, turned by this angle."""
    y, x = np.mgrid[2:-3:-1, -2:3]
    across = x * math.cos(math.radians(degrees)) + y * math.sin(math.radians(degrees))
    return np.asarray(np.exp(-(x**2 + y**2) / 6) * np.cos(across * np.pi / 2))


def nearest_graph_kernel(target: Floats, K: int) -> tuple[Floats, float]:
    """The K-term graph filter on the pixel grid that best matches a 5×5 ``target``.

    Returns the middle 5×5 of its kernel, and the share of the target's energy that it captures.
    The grid's Laplacian cannot tell left from up, so neither can any filter of it.
    """
    K = min(K, 12)  # more terms only act further out
    side = 2 * K + 9
    lap, middle = laplacian(grid_graph(side)), slice(side // 2 - 2, side // 2 + 3)
    terms = np.stack([Chebyshev([0] * k + [1]).localize(lap, side**2 // 2) for k in range(K)], 1)
    wanted = np.pad(target, side // 2 - 2).ravel()
    best = terms @ np.linalg.lstsq(terms, wanted)[0]
    return best.reshape(side, side)[middle, middle], float(best @ best / (wanted @ wanted))
