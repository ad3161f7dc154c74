"""Charts of one filter: its response, its coefficients and where its kernel's energy lies."""

from typing import Any

import numpy as np

from gcnn_engine.base.arrays import Floats
from gcnn_engine.filters.locality import Kernel
from gcnn_engine.spectra.density import Distribution
from viz_gcnn.plots.colours import BLUE, GREEN, GREY, ORANGE
from viz_gcnn.plots.curves import bars, frame, hv, padded


def response_plot(
    frequencies: Floats,
    wanted: Floats,
    achieved: Floats,
    eigenvalues: Distribution | None = None,
    name: str = "response",
) -> Any:
    """The gain at each frequency, over a histogram of the graph's eigenvalues."""
    low, high = padded(np.r_[0, 1, np.round(4 * wanted) / 4, np.round(4 * achieved) / 4], 0.15)
    edges = np.linspace(0, frequencies[-1], 51)
    counts = np.zeros(50) if eigenvalues is None else eigenvalues.histogram(edges)
    tops = low + 0.55 * (high - low) * counts / (counts.max() or 1)
    layers = [
        hv.Rectangles((edges[:-1], np.full(50, low), edges[1:], tops)).opts(
            color=GREY, alpha=0.3, line_width=0
        ),
        hv.Curve((frequencies, wanted)).opts(color=ORANGE, line_dash="dashed", line_width=1.5),
        hv.Curve((frequencies, achieved)).opts(color=BLUE, line_width=2.5),
    ]
    limits = {"xlim": padded(frequencies, 0.025), "ylim": (low, high)}
    return hv.Overlay(layers).opts(**frame(name, xlabel="frequency λ", ylabel="gain", **limits))


def coefficient_plot(theta: Floats, last: int | None = None) -> Any:
    """A bar for each θ_k. Those after term ``last`` are faint."""
    used = np.arange(len(theta)) <= (len(theta) if last is None else last)
    options = frame(
        "coefficients", xlabel="term k", ylabel="θₖ", ylim=padded(np.r_[0, theta], 0.25)
    )
    return bars(theta, BLUE, strong=used).opts(**options)


def energy_plot(kernel: Kernel, hops: int, name: str = "energy") -> Any:
    """The share of the kernel's energy at each distance up to ``hops``; strong up to 95%."""
    shares = 100 * np.pad(kernel.energy, (0, hops))[: hops + 1]
    limits = (0, 1.08 * shares.max() or 1)
    options = frame(name, xlabel="hops from the node", ylabel="energy, %", ylim=limits)
    return bars(shares, GREEN, strong=np.arange(len(shares)) <= kernel.radius()).opts(**options)
