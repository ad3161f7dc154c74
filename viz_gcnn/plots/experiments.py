"""Charts of the experiments on filters."""

from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev

from gcnn_engine.base.arrays import Floats
from viz_gcnn.plots.colours import BLUE, DIVERGING, GREY, VERMILION
from viz_gcnn.plots.curves import frame, hv


def contrast_plot(name: str, x: Floats, curves: dict[str, Floats], xlabel: str, ylabel: str) -> Any:
    """A well-behaved curve and a badly behaved one, on a logarithmic axis."""
    shown = {label: np.clip(y, 1e-12, 1e30) for label, y in curves.items()}
    layers = [
        hv.Curve((x, y), label=label).opts(color=colour, line_dash=dash, line_width=2.5)
        for (label, y), colour, dash in zip(
            shown.items(), (BLUE, VERMILION), ("solid", "dashed"), strict=True
        )
    ]
    limits = np.min(list(shown.values())) / 3, np.max(list(shown.values())) * 3
    look = frame(name, logy=True, ylim=limits, legend_position="top_left")
    return hv.Overlay(layers).opts(xlabel=xlabel, ylabel=ylabel, **look)


def escape_plot(k: int, true_lmax: float, used_lmax: float) -> Any:
    """T_k over the whole spectrum. The part of the spectrum beyond the lmax used is shaded."""
    frequencies = np.linspace(0, true_lmax, 500)
    values = Chebyshev.basis(k, domain=(0, used_lmax))(frequencies).clip(-10, 10)
    layers = [
        hv.Rectangles([(0, -1, used_lmax, 1)]).opts(color=GREY, alpha=0.15, line_width=0),
        hv.Rectangles([(min(used_lmax, true_lmax), -4, true_lmax, 4)]).opts(
            color=VERMILION, alpha=0.2, line_width=0
        ),
        hv.Curve((frequencies, values)).opts(color=BLUE, line_width=2),
    ]
    limits = {"xlim": (0, max(true_lmax, used_lmax)), "ylim": (-2, 4)}
    return hv.Overlay(layers).opts(
        **frame("escape", xlabel="frequency λ", ylabel="last Tₖ", **limits)
    )


def patch_plot(name: str, values: Floats) -> Any:
    """A 5×5 kernel on the zero-centred scale."""
    look = frame(name, show_grid=False, xaxis=None, yaxis=None)
    return hv.Image(values).opts(cmap=list(DIVERGING), clim=(-1, 1), **look)
