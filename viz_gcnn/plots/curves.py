"""HoloViews, set up once, and the look that all curves share. Import ``hv`` from here."""

from functools import cache
from typing import Any

import numpy as np
from bokeh.models import BasicTicker, NoOverlap

from gcnn_engine.base.arrays import Bools, Floats
from viz_gcnn.plots.figures import FONT


@cache
def _holoviews() -> Any:
    import holoviews

    # Without a GPU, WebGL runs in software and takes seconds for each update.
    holoviews.renderer("bokeh").webgl = False
    holoviews.Store.set_current_backend(holoviews.Store.current_backend or "bokeh")
    return holoviews


class _OnFirstUse:
    """Importing HoloViews takes a third of a second, which the first paint need not wait for."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that inspect this module
            raise AttributeError(name)
        return getattr(_holoviews(), name)


hv: Any = _OnFirstUse()


def frame(name: str, **options: Any) -> dict[str, Any]:
    """Options for a chart that fills its space, with no toolbar, and rescales to its data."""
    axes = {"plot.xaxis.major_label_policy": NoOverlap(), "plot.axis.axis_label_standoff": 2}
    return {
        "responsive": True,
        "toolbar": None,
        "default_tools": [],
        "show_grid": True,
        "framewise": True,
        "fontsize": {"labels": "12px", "ticks": "11px", "legend": "11px"},
        "shared_axes": False,
        "backend_opts": {"plot.name": name, "plot.styles": FONT} | axes,
    } | options


def padded(values: Floats, share: float = 0.05) -> tuple[float, float]:
    """Axis limits that hold ``values`` with some room to spare."""
    low, high = float(np.min(values)), float(np.max(values))
    room = share * ((high - low) or abs(high) or 1)
    return low - room, high + room


def bars(heights: Floats, colour: str, strong: Bools | None = None) -> Any:
    """Bars at 0, 1, 2, … on a numeric axis. Those that are not ``strong`` are faint."""
    at = np.arange(len(heights))
    alpha = np.where(True if strong is None else strong, np.full(len(at), 0.9), 0.35)
    boxes = (at - 0.4, np.minimum(heights, 0), at + 0.4, np.maximum(heights, 0), alpha)
    return hv.Rectangles(boxes, vdims="strength").opts(
        color=colour,
        alpha="strength",
        line_width=0,
        xlim=(-0.7, len(heights) - 0.3),
        xticks=BasicTicker(min_interval=1),
    )
