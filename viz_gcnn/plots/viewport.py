"""The canvas's camera. It runs in the browser, which alone knows how large the canvas is."""

from collections.abc import Callable

import numpy as np
from bokeh.models import ColumnDataSource, CustomJS, CustomJSTransform, Plot

from gcnn_engine.base.arrays import Floats
from viz_gcnn.plots.raster import Window

#: Up to this many nodes are drawn so large that they need room round them.
_FEW_NODES = 24
_LAID_OUT = """
if (plot.properties.inner_width.is_unset || plot.properties.inner_height.is_unset) return"""
# Show the wanted box with equal scales on both axes.
_FIT = (
    _LAID_OUT
    + """
const [x0, y0, x1, y1] = wanted.data.box
const [width, height] = [plot.inner_width, plot.inner_height]
if (!(width > 40 && height > 40)) return
const unit = Math.max((x1 - x0) / (width - 36), (y1 - y0) / (height - 36))
const span = (range, middle, pixels) => {
  const [start, end] = [middle - unit * pixels / 2, middle + unit * pixels / 2]
  range.setv({start, end, reset_start: start, reset_end: end}, {sync: false})
}
span(plot.x_range, (x0 + x1) / 2, width)
span(plot.y_range, (y0 + y1) / 2, height)
"""
)
# Size the nodes for the new zoom and, once it has settled, say what is in sight.
_MOVED = (
    _LAID_OUT
    + """
const {x_range: x, y_range: y, inner_width: width, inner_height: height} = plot
if (!(width > 40 && height > 40)) return
const size = Math.min(Math.max(wanted.tags[0] * width / (x.end - x.start), 3), 18)
if (Math.abs(size - (wanted.node_size ?? 0)) > 0.4) {
  wanted.node_size = size
  for (const source of sized) source.change.emit()
}
clearTimeout(wanted.timer)
if (wanted.tags[1]) wanted.timer = setTimeout(() => {
  seen.data = {window: [x.start, y.start, x.end, y.end, plot.inner_width, plot.inner_height]}
}, 120)
"""
)


class Viewport:
    """Keeps both axes to one scale, sizes nodes by the zoom, and reports the window in sight."""

    def __init__(self, plot: Plot, moved: Callable[[Window], None]) -> None:
        self._wanted = ColumnDataSource({"box": [0.0, 0.0, 1.0, 1.0]}, tags=[1.0, False])
        self._size = (800, 600)
        #: The least room at each side of what is framed, as a share of its extent.
        self.room = 0.0
        seen = ColumnDataSource({"window": []})
        fit = CustomJS(args={"plot": plot, "wanted": self._wanted}, code=_FIT)
        self._moved = CustomJS(args={**fit.args, "seen": seen, "sized": []}, code=_MOVED)
        self._wanted.js_on_change("data", fit, self._moved)
        self._wanted.js_on_change("tags", self._moved)
        for side in ("inner_width", "inner_height"):
            plot.js_on_change(side, fit, self._moved)
        for axis in (plot.x_range, plot.y_range):
            axis.js_on_change("start", self._moved)

        def report(attr: str, old: object, new: object) -> None:
            x0, y0, x1, y1, width, height = map(float, seen.data["window"])
            if np.isfinite([x0, y0, x1, y1, width, height]).all() and x0 < x1 and y0 < y1:
                self._size = (int(np.clip(width, 40, 3000)), int(np.clip(height, 40, 2000)))
                moved(Window(x0, y0, x1, y1, *self._size))

        seen.on_change("data", report)

    def sizes(self, source: ColumnDataSource, formula: str = "size") -> CustomJSTransform:
        """Marker sizes for a column of ``source``: JavaScript in the node ``size`` and ``x``."""
        self._moved.args = {**self._moved.args, "sized": [*self._moved.args["sized"], source]}
        code = f"const size = wanted.node_size ?? 6; return Float32Array.from(xs, x => {formula})"
        return CustomJSTransform(args={"wanted": self._wanted}, v_func=code)

    def configure(self, node_width: float, reporting: bool) -> None:
        """Set a node's width in the drawing's units, and whether moves are reported."""
        self._wanted.tags = [node_width, reporting]

    def show(self, xy: Floats, least: float) -> Window:
        """Frame these points, in a box at least ``least`` wide. Returns the window to expect."""
        low, high = xy.min(axis=0), xy.max(axis=0)
        room = 2 * max(self.room, 0.04 * (len(xy) <= _FEW_NODES)) * (high - low).max()
        middle, extent = (low + high) / 2, np.maximum(high - low + room, least)
        return self._frame(middle, extent)

    def include(self, point: Floats) -> Window:
        """Go back to the last frame, moved onto ``point`` if that lies outside it."""
        low, high = np.reshape(self._wanted.data["box"][:4], (2, 2))
        inside = ((low <= point) & (point <= high)).all()
        return self._frame((low + high) / 2 if inside else point, high - low)

    def _frame(self, middle: Floats, extent: Floats) -> Window:
        box = [*(middle - extent / 2), *(middle + extent / 2)]
        # The count makes the same box a change, which undoes the user's panning.
        self._wanted.data = {"box": [*map(float, box), self._wanted.data["box"][-1] + 1]}
        size = np.array(self._size)
        half = (extent / (size - 36)).max() * size / 2
        return Window(*(middle - half), *(middle + half), *self._size)  # type: ignore[call-arg]
