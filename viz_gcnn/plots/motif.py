"""Drawings of motifs, what is drawn over the two graphs, and the sweep profile."""

from collections.abc import Callable

import numpy as np
from bokeh import events, models
from bokeh.transform import transform

from gcnn_engine.base.arrays import Ints
from gcnn_engine.motifs.catalogue import Motif
from gcnn_engine.motifs.sweep import Sweep
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION
from viz_gcnn.plots.figures import named_source, plain_figure, plain_numbers, polyline

SIDE_COLOURS = (ORANGE, BLUE, PURPLE, GREY)
#: With more edges than this, arrowheads and line widths would only be clutter.
MAX_DETAILED_EDGES = 3_000
_MAX_CUT_EDGES = 5_000
_PROFILE_POINTS = 1_500
_CORNERS = {
    2: (6 + 19j, 38 + 19j),
    3: (22 + 4j, 5 + 33j, 39 + 33j),
    4: (7 + 4j, 37 + 4j, 7 + 34j, 37 + 34j),
}
# The line follows the pointer at once; Python hears of it with one message in flight at a time.
_DRAG = """
if (!Number.isFinite(cb_obj.x)) return
const size = Math.max(1, Math.min(Math.round(cb_obj.x), Math.floor(cb_obj.origin.x_range.end) - 1))
line.setv({location: size}, {sync: false})
if (cb_obj.event_name != 'pan' || Date.now() - (line.sent ?? 0) > 500) {
  line.sent = Date.now()
  dragged.data = {to: [size, line.sent]}
}
"""


def side_markers(n_nodes: int) -> tuple[str, ...]:
    """A shape for each side. In a crowd, nodes in no instance shrink to dots."""
    return "diamond", "circle", "square", "plus" if n_nodes < 300 else "dot"


def motif_icon(motif: Motif) -> str:
    """The motif as a one-colour SVG."""
    corners, parts = _CORNERS[motif.n_nodes], []

    def points(*places: complex) -> str:
        return " ".join(f"{place.real:.1f},{place.imag:.1f}" for place in places)

    for tail, head in motif.arcs:
        start, end = corners[tail], corners[head]
        along = (end - start) / abs(end - start)
        line = points(start + 6 * along, end - 6 * along)
        parts.append(f'<polyline points="{line}" stroke="currentColor" stroke-width="1.3"/>')
        if motif.directed:
            tip = points(*(end - along * offset for offset in (4, 11.5 + 3.2j, 11.5 - 3.2j)))
            parts.append(f'<polygon points="{tip}"/>')
    parts += [f'<circle cx="{corner.real}" cy="{corner.imag}" r="3.2"/>' for corner in corners]
    return f'<svg fill="currentColor" viewBox="0 0 44 38">{"".join(parts)}</svg>'


class EdgeMarks:
    """On a canvas: arrowheads, line widths for weights, and the edges that a cut breaks."""

    def __init__(self, canvas: GraphCanvas) -> None:
        plot, self._canvas, self._marked = canvas.figure, canvas, object()

        self._heavy = named_source(f"{plot.name}-heavy", "x0", "y0", "x1", "y1", "width")
        self._cut = named_source(f"{plot.name}-cut", "x", "y")
        self._heads = named_source(f"{plot.name}-heads", "x", "y", "angle")
        under = {"color": GREY, "level": "underlay"}
        plot.segment(source=self._heavy, line_width="width", alpha=0.7, **under)
        self._cut_line = plot.line(source=self._cut, color=VERMILION, level="underlay").glyph
        size = transform("x", canvas.viewport.sizes(self._heads, "Math.max(size * 0.45, 4)"))
        plot.scatter(source=self._heads, marker="triangle", angle="angle", size=size, **under)

    def show(self, sides: Ints, weighted: bool) -> None:
        """Mark the canvas's graph. Edges between sides 0 and 1 are the cut."""
        graph, xy = self._canvas.graph, self._canvas.xy
        assert graph is not None
        a, b, weights = graph.edges()
        cut = np.flatnonzero(sides[a] + sides[b] == 1)
        cut = cut[: 0 if len(cut) > _MAX_CUT_EDGES else None]
        self._cut.data = polyline(xy[a[cut]], xy[b[cut]])
        crowding = max(len(cut) / 30, 1) ** 0.5
        self._cut_line.update(line_width=max(2.5 / crowding, 1), line_alpha=max(1 / crowding, 0.2))
        if graph is self._marked:
            return
        self._marked, detailed = graph, graph.n_edges <= MAX_DETAILED_EDGES
        heavy = (weights > 1) & (weighted and detailed)
        (x0, y0), (x1, y1) = xy[a[heavy]].T, xy[b[heavy]].T
        width = 1 + 4 * (weights[heavy] - 1) / (weights.max(initial=3) - 1)
        self._heavy.data = {"x0": x0, "y0": y0, "x1": x1, "y1": y1, "width": width}
        tails, heads = graph.arcs.nonzero() if graph.arcs is not None and detailed else (a[:0],) * 2
        along = xy[heads] - xy[tails]
        x, y = (xy[tails] + 0.66 * along).T
        self._heads.data = {"x": x, "y": y, "angle": np.arctan2(-along[:, 0], along[:, 1])}


class Profile:
    """Conductance against the size of the cluster. Clicking or dragging calls ``moved``."""

    def __init__(self, moved: Callable[[int], None]) -> None:
        self.figure = plot = plain_figure(
            "sweep",
            x_range=models.Range1d(0, 2),
            y_range=models.Range1d(0.01, 1),
            y_axis_type="log",
            x_axis_label="nodes before the cut, in the order of the second eigenvector",
            y_axis_label="conductance",
            sizing_mode="stretch_width",
            height=170,
            styles={"cursor": "ew-resize"},
        )
        plot.axis.axis_label_text_font_style = "normal"
        plot.yaxis.formatter = plain_numbers()
        plot.xaxis.ticker = models.BasicTicker(min_interval=1)
        plot.xaxis.formatter = models.NumeralTickFormatter(format="0,0")
        self._curve = named_source("sweep-curve", "x", "y")
        self._best = named_source("sweep-best", "x", "y")
        self._band = models.BoxAnnotation(fill_color=GREEN, fill_alpha=0.13, line_color=GREEN)
        self._line = models.Span(
            dimension="height", line_color=VERMILION, line_width=2.5, name="sweep-cut"
        )
        plot.add_layout(self._band)
        plot.add_layout(self._line)
        plot.line(source=self._curve, color=BLUE, line_width=2)
        plot.scatter(source=self._best, color=ORANGE, size=10, level="overlay")
        self._sweep: Sweep | None = None

        dragged = models.ColumnDataSource({"to": []})
        drag = models.CustomJS(args={"line": self._line, "dragged": dragged}, code=_DRAG)
        for event in (events.Tap, events.Pan, events.PanEnd):
            plot.js_on_event(event, drag)
        dragged.js_on_change("tags", models.CustomJS(args=drag.args, code="line.sent = 0"))

        def report(attr: str, old: object, new: object) -> None:
            size, stamp = dragged.data["to"]
            dragged.tags = [stamp]
            moved(max(1, int(size)))

        dragged.on_change("data", report)

    def show(self, sweep: Sweep | None, size: int) -> None:
        self._line.update(location=size, visible=sweep is not None)
        self._band.visible = sweep is not None
        if sweep is self._sweep:
            return
        self._sweep = sweep
        if sweep is None:
            self._curve.data = self._best.data = {"x": [], "y": []}
            return
        # A long profile is thinned to the lowest point of each stretch, which keeps its minimum.
        stretches = np.array_split(np.arange(len(sweep.profile)), _PROFILE_POINTS)
        kept = np.array([part[sweep.profile[part].argmin()] for part in stretches if len(part)])
        low, high = np.maximum(sweep.bounds, 1e-12)
        self._curve.data = {"x": kept + 1, "y": np.maximum(sweep.profile[kept], low)}
        self._best.data = {"x": [sweep.size], "y": [max(sweep.conductance, low)]}
        self._band.update(bottom=low, top=high)
        self.figure.x_range.update(start=0, end=len(sweep.order))
        self.figure.y_range.update(start=low / 1.5, end=1.25 * max(1, high))
