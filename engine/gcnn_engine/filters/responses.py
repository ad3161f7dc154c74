"""Frequency responses to start from. Each is placed by a ``cut``: a share of the way to lmax."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator

from gcnn_engine.base.arrays import Floats
from gcnn_engine.filters.base import Response

#: Each takes λ/lmax and the cut. Heat has fallen to 1/e at the cut, low- and high-pass to 1/2.
SHAPES: dict[str, Callable[[Floats, float], Floats]] = {
    "heat": lambda u, cut: np.exp(-u / cut),
    "low-pass": lambda u, cut: 1 / (1 + (u / cut) ** 8),
    "band-pass": lambda u, cut: np.exp(-(((u - cut) / min(0.1, cut / 2.5)) ** 2)),
    "high-pass": lambda u, cut: 1 - 1 / (1 + (u / cut) ** 8),
}


def preset(shape: str, cut: float, lmax: float) -> Response:
    return lambda eigenvalues: SHAPES[shape](eigenvalues / lmax, cut)


def interpolated(gains: ArrayLike, lmax: float) -> Response:
    """A smooth curve through gains spaced evenly from 0 to ``lmax``. It never overshoots."""
    curve: Response = PchipInterpolator(np.linspace(0, lmax, np.size(gains)), gains)
    return curve
