"""Charts in the frequency domain."""

from typing import Any

import numpy as np

from gcnn_engine.base.arrays import Floats
from gcnn_engine.spectra.density import Distribution
from viz_gcnn.plots.colours import BLUE, GREY, SELECTED
from viz_gcnn.plots.curves import frame, hv, padded
from viz_gcnn.plots.figures import plain_numbers


def eigenvalue_plot(eigenvalues: Floats, marked: int) -> Any:
    """Each mode's eigenvalue, with one of them ringed."""
    points = np.column_stack([np.arange(len(eigenvalues)), eigenvalues])
    layers = [
        hv.Curve(points).opts(color=BLUE),
        hv.Scatter(points if len(points) <= 100 else points[:1]).opts(color=BLUE, size=5),
        hv.Scatter(points[[marked]]).opts(size=13, fill_alpha=0, line_color=SELECTED, line_width=2),
    ]
    limits = {"xlim": padded(points[:, 0].astype(float)), "ylim": padded(eigenvalues, 0.08)}
    return hv.Overlay(layers).opts(
        **frame(
            "eigenvalues", xlabel="mode", ylabel="frequency λ", yformatter=plain_numbers(), **limits
        )
    )


def density_plot(eigenvalues: Distribution, lmax: float, marked: float = 0.0) -> Any:
    """How many eigenvalues lie at each frequency, with a line at one."""
    edges = np.linspace(0, lmax, 51)
    counts = eigenvalues.histogram(edges)
    top = 1.05 * counts.max()
    layers = [
        hv.Histogram((edges, counts)).opts(color=GREY, alpha=0.6, line_width=0),
        hv.Curve([(marked, 0), (marked, top)]).opts(color=SELECTED, line_width=2),
    ]
    look = frame("density", xlabel="frequency λ", ylabel="modes", xlim=padded(edges, 0.02))
    return hv.Overlay(layers).opts(**look, ylim=(0, top))


def amplitude_plot(name: str, energy: Distribution, reference: Distribution, lmax: float) -> Any:
    """The size of a signal's Fourier coefficients in each band, in front of a reference's."""
    edges = np.linspace(0, lmax, 61)
    behind, front = (np.sqrt(each.histogram(edges).clip(0)) for each in (reference, energy))
    layers = [
        hv.Histogram((edges, behind)).opts(color=GREY, alpha=0.3, line_width=0),
        hv.Histogram((edges, front)).opts(color=BLUE, line_width=0),
    ]
    limits = {"xlim": padded(edges, 0.02), "ylim": (0, 1.05 * max(behind.max(), front.max()) or 1)}
    return hv.Overlay(layers).opts(
        **frame(name, xlabel="frequency λ", ylabel="amplitude", **limits)
    )
