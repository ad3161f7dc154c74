"""The small parts that all the Bokeh figures are made of."""

from functools import partial
from typing import Any

import numpy as np
from bokeh import models
from bokeh.plotting import figure
from bokeh.transform import transform

from gcnn_engine.base.arrays import Floats

#: The theme sizes a figure's words relative to this.
FONT = {"font-size": "12px"}
_FRAME = """
const [width, height] = ['inner_width', 'inner_height'].map(
  side => plot.properties[side].is_unset ? Infinity : plot[side])
"""


def plain_figure(name: str, **options: Any) -> Any:
    """A figure with no tools, which fills its space."""
    plain = {"tools": "", "toolbar_location": None, "sizing_mode": "stretch_both"}
    plot = figure(name=name, **plain | options | {"styles": FONT | options.get("styles", {})})
    plot.xaxis.major_label_policy, plot.axis.axis_label_standoff = models.NoOverlap(), 2
    return plot


def picture(name: str, padding: float = 0.01, **options: Any) -> Any:
    """A `plain_figure` with no axes or outline. Unless given ranges, it frames what is drawn."""
    # A range that the browser reported would be fixed from then on, once the figure is sent again.
    framing = partial(models.DataRange1d, range_padding=padding, syncable=False)
    ranges = {"x_range": framing(), "y_range": framing()}
    bare = {"x_axis_type": None, "y_axis_type": None, "outline_line_color": None, "min_border": 2}
    return plain_figure(name, **ranges | bare | options)


def plain_numbers() -> models.CustomJSTickFormatter:
    """Ticks such as 0.003, where Bokeh would write 3.000e-3."""
    return models.CustomJSTickFormatter(code="return `${+tick.toPrecision(10)}`.replace('-', '−')")


def on_resize(plot: Any, code: str, **args: Any) -> models.CustomJS:
    """Run JavaScript, which sees the frame's ``width`` and ``height``, when those change."""
    callback = models.CustomJS(args={"plot": plot, **args}, code=_FRAME + code)
    for side in ("inner_width", "inner_height"):
        plot.js_on_change(side, callback)
    return callback


def fitted(plot: Any, source: models.ColumnDataSource, column: str, code: str, **args: Any) -> Any:
    """Strings made from a ``column``, and made again whenever ``plot`` changes size.

    ``code`` is JavaScript that returns them from the column ``xs``, the frame's ``width`` and
    ``height``, and ``args``.
    """
    on_resize(plot, "source.change.emit()", source=source)
    rework = models.CustomJSTransform(args={"plot": plot, **args}, v_func=_FRAME + code)
    return transform(column, rework)


def polyline(starts: Floats, ends: Floats) -> dict[str, Floats]:
    """Many segments as one NaN-separated line, which Bokeh draws far faster than ``segment``."""
    x, y = np.stack([starts, ends, np.full_like(starts, np.nan)], axis=1).reshape(-1, 2).T
    return {"x": np.ascontiguousarray(x), "y": np.ascontiguousarray(y)}


def named_source(name: str, *columns: str) -> models.ColumnDataSource:
    # Not syncable: the browser has no business sending a source back.
    return models.ColumnDataSource({column: [] for column in columns}, name=name, syncable=False)


def shortened(text: object, most: int) -> str:
    """
    >>> shortened("Saint-Brieuc", 8), shortened(29, 8)
    ('Saint-B…', '29')
    """
    text = str(text)
    return text if len(text) <= most else text[: most - 1] + "…"
