"""Points on a chart that can be dragged up and down."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import events
from bokeh.models import ColumnDataSource, CustomJS
from numpy.typing import ArrayLike

from viz_gcnn.plots.colours import ORANGE

# The point follows the pointer at once. Python hears of it with one message in flight at a time,
# so that a slow graph falls behind by one position and not by a queue of them.
_DRAG = """
const {x, y} = points.data
if (cb_obj.event_name == 'panstart') {
  const gaps = Array.from(x, value => Math.abs(value - cb_obj.x))
  points.held = gaps.indexOf(Math.min(...gaps))
  // The axis may rescale during the drag; following it would make the point run away.
  const slope = (plot.y_range.end - plot.y_range.start) / plot.inner_height
  points.height = sy => cb_obj.y - (sy - cb_obj.sy) * slope
}
if (!Number.isFinite(points.height?.(cb_obj.sy))) points.held = -1
if (!(points.held >= 0)) return
y[points.held] = points.at = points.height(cb_obj.sy)
points.change.emit()
const last = cb_obj.event_name == 'panend'
if (last || Date.now() - (points.sent ?? 0) > 400) {
  points.sent = Date.now()
  dragged.data = {to: [points.held, y[points.held], points.sent]}
}
if (last) points.held = -1
"""
# Python has the last word on every point, but must not pull one from under the pointer.
_HOLD = """
if (!(points.held >= 0 && points.held < points.data.y.length)) return
points.data.y[points.held] = points.at
points.change.emit()
"""


class Handles:
    """Add them to a HoloViews plot with `on`. ``moved`` gets a point's index and its new y."""

    def __init__(self, name: str, moved: Callable[[int, float], None]) -> None:
        self._name, self._moved = name, moved
        self._data: dict[str, Any] = {"x": [], "y": []}
        self._points: ColumnDataSource | None = None

    def place(self, x: ArrayLike, y: ArrayLike) -> None:
        self._data = {"x": np.array(x, dtype=float), "y": np.array(y, dtype=float)}
        if self._points:
            self._points.data = dict(self._data)

    def on(self, plot: Any) -> Any:
        """``plot`` with these points on it."""
        # HoloViews keeps options in a global store for as long as their plot lives. A hook that
        # led back to the plot would keep both, and so the whole page, for ever.
        handles = weakref.proxy(self)
        return plot.opts(hooks=[lambda drawn, _: handles._attach(drawn)])

    def _attach(self, plot: Any) -> None:
        if plot.handles.get("handles"):
            return
        points = ColumnDataSource(dict(self._data), name=self._name, syncable=False)
        plot.handles["handles"] = self._points = points
        dragged = ColumnDataSource({"to": []})
        plot.state.scatter(
            source=points, size=9, color=ORANGE, line_color="#7a5400", level="overlay"
        )
        drag = CustomJS(args={"points": points, "dragged": dragged, "plot": plot.state}, code=_DRAG)
        for event in (events.PanStart, events.Pan, events.PanEnd):
            plot.state.js_on_event(event, drag)
        points.js_on_change("data", CustomJS(args={"points": points}, code=_HOLD))
        dragged.js_on_change("tags", CustomJS(args=drag.args, code="points.sent = 0"))

        def report(attr: str, old: object, new: object) -> None:
            index, y, stamp = dragged.data["to"]
            if 0 <= index < len(self._data["x"]) and np.isfinite(y):
                self._moved(int(index), float(y))
            dragged.tags = [stamp]

        dragged.on_change("data", report)
