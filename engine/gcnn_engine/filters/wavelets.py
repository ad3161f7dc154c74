"""Spectral graph wavelets (Hammond, Vandergheynst and Gribonval, 2011), by Chebyshev fit."""

import sys
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import check_integer
from gcnn_engine.base.limits import MAX_TERMS
from gcnn_engine.filters.base import Response
from gcnn_engine.filters.chebyshev import Chebyshev
from gcnn_engine.graphs.laplacian import Laplacian

#: The wavelets cover the spectrum from lmax/20 up; the low-pass covers the rest.
_RANGE = 20
#: The greatest value of the mother wavelet, which it takes at x = 2 − 1/√3.
_PEAK = 1 + 2 / 3**1.5


class Wavelets:
    """A bank of one low-pass and ``scales`` band-passes g(tλ), from coarse to fine.

    Each has ``K`` terms, fitted to the spectrum of the Laplacian ``lap``. As a `Filter` does, it
    filters a signal ``x``, centres a kernel on a ``node`` and gives the gains at ``eigenvalues``,
    with a last axis of ``scales`` + 1 bands.
    """

    def __init__(self, scales: int = 5, K: int = 25) -> None:
        self.scales = check_integer("scales", scales, 1, 100)
        self.K = check_integer("K", K, 1, MAX_TERMS)

    def responses(self, lap: Laplacian) -> list[Response]:
        """The exact responses, which `bands` approximates."""
        lmin = lap.lmax / _RANGE
        dilations = np.geomspace(2 / lmin, 1 / lap.lmax, self.scales)
        return [partial(_low_pass, 0.6 * lmin), *(partial(_mother, t) for t in dilations)]

    def bands(self, lap: Laplacian) -> list[Chebyshev]:
        return [Chebyshev.fit(response, lap, self.K) for response in self.responses(lap)]

    def apply(self, lap: Laplacian, x: Any) -> Any:
        parts = [band.apply(lap, x) for band in self.bands(lap)]
        if isinstance(x, pd.Series | pd.DataFrame):
            return pd.concat(parts, axis=1, keys=range(len(parts)))
        return (np if isinstance(parts[0], np.ndarray) else sys.modules["torch"]).stack(parts, -1)

    def localize(self, lap: Laplacian, node: int) -> Floats:
        return np.stack([band.localize(lap, node) for band in self.bands(lap)], axis=-1)

    def response(self, lap: Laplacian, eigenvalues: ArrayLike) -> Floats:
        return np.stack([band.response(lap, eigenvalues) for band in self.bands(lap)], axis=-1)


def _low_pass(width: float, eigenvalues: Floats) -> Floats:
    return np.asarray(_PEAK * np.exp(-((eigenvalues / width) ** 4)))


def _mother(dilation: float, eigenvalues: Floats) -> Floats:
    x = dilation * eigenvalues
    cubic = ((x - 6) * x + 11) * x - 5
    return np.asarray(np.select([x < 1, x < 2], [x**2, cubic], 4 / np.maximum(x, 2) ** 2))
