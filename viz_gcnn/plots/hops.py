"""Hops made visible: rings on the graph's own drawing, or the nodes rearranged on rings."""

from typing import Any, cast

import contourpy
import numpy as np
from bokeh.models import CustomJS
from scipy import ndimage
from scipy.spatial import KDTree

from gcnn_engine.base.arrays import Floats
from gcnn_engine.graphs.hops import Ball
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import GREEN
from viz_gcnn.plots.figures import named_source
from viz_gcnn.plots.raster import Window
from viz_gcnn.plots.viewport import FEW_NODES

_CELLS = 110
_MAX_RINGS = 5
_MAX_PIECES = 6
_HIDE_IF_CROWDED = """
if (plot.properties.inner_width.is_unset) return
const [{x, y}, {x_range: range}] = [labels.data, plot]
const span = Math.hypot(x[0] - x[x.length - 1], y[0] - y[y.length - 1])
const crowded = span * plot.inner_width / (range.end - range.start) < 14 * (x.length - 1)
numbers.setv({visible: !crowded}, {sync: false})
"""


class HopRings:
    """Labelled lines on a canvas, each enclosing the nodes within some number of hops."""

    def __init__(self, canvas: GraphCanvas) -> None:
        self._lines = named_source(f"{canvas.figure.name}-rings", "x", "y")
        self._labels = named_source(f"{canvas.figure.name}-ring-labels", "x", "y", "text")
        look = {"color": GREEN, "line_width": 1.3, "alpha": 0.8, "level": "underlay"}
        canvas.figure.line("x", "y", source=self._lines, **look)
        numbers = canvas.figure.text(
            source=self._labels,
            anchor="center",
            text_color="white",
            text_font_size="10px",
            background_fill_color=GREEN,
            border_radius=6,
            padding=(3, 1),
        )
        args = {"numbers": numbers, "labels": self._labels, "plot": canvas.figure}
        tidy = CustomJS(args=args, code=_HIDE_IF_CROWDED)
        canvas.figure.x_range.js_on_change("start", tidy)
        self._labels.js_on_change("data", tidy)

    def show(self, rings: dict[int, list[Floats]]) -> None:
        self._lines.data, self._labels.data = columns(rings)


def columns(rings: dict[int, list[Floats]]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The data of the rings' lines, and of their labels."""
    gap = np.full((1, 2), np.nan)
    pieces = [part for ring in rings.values() for piece in ring for part in (piece, gap)]
    x, y = np.concatenate([gap, *pieces]).T
    lines = {"x": x.copy(), "y": y.copy()}
    points = [np.concatenate(ring) for ring in rings.values()]
    x, y = np.reshape([ring[(ring @ [0.4, 1]).argmax()] for ring in points], (-1, 2)).T
    return lines, {"x": x.copy(), "y": y.copy(), "text": [str(hop) for hop in rings]}


def contours(support: Ball, canvas: GraphCanvas) -> dict[int, list[Floats]]:
    """Rings on the canvas's drawing. One that the drawing would tear to pieces is left out."""
    assert canvas.graph is not None
    last, xy = int(support.hops[-1]), canvas.xy
    small = len(xy) <= FEW_NODES
    framed = xy if small else xy[support.nodes]
    extent = float(np.ptp(framed, axis=0).max())
    margin = 0.07 * extent if small and extent else max(0.12 * extent, 2.5 * canvas.spacing)
    low, high = framed.min(axis=0) - margin, framed.max(axis=0) + margin
    (x0, y0), (x1, y1) = low - margin, high + margin
    near = Window(x0, y0, x1, y1, 1, 1).contains(xy)
    near = near[:: len(near) // 10_000 + 1]
    distances = np.append(last + 1.0, support.hops)
    points, hops = xy[near], distances[support.places[near]]
    if small:  # the nodes lie far apart, so each half of an edge counts as its end does
        a, b, _ = canvas.graph.edges()
        kept = support.places[a] + support.places[b] > 0
        ends, others = np.r_[a[kept], b[kept]], np.r_[b[kept], a[kept]]
        along = np.linspace(xy[ends], (xy[ends] + xy[others]) / 2, 24, endpoint=False)
        points = np.concatenate([points, *along])
        hops = np.r_[hops, np.tile(distances[support.places[ends]], len(along))]
    x, y = np.linspace(low, high, _CELLS).T
    gaps, nearest = KDTree(points, balanced_tree=False).query(np.dstack(np.meshgrid(x, y)))
    field = np.where(gaps < 0.7 * margin, hops[nearest], last + 1)  # rings close round empty space
    lines = contourpy.contour_generator(x, y, ndimage.gaussian_filter(field, 1.1))
    rings = {hop: cast(list[Floats], lines.lines(hop + 0.5)) for hop in _marked(last)}
    if len(support.nodes) == len(xy):
        del rings[last]  # it would only circle the whole graph
    return {hop: ring for hop, ring in rings.items() if 0 < len(ring) <= _MAX_PIECES}


def by_hops(support: Ball, xy: Floats) -> tuple[Floats, dict[int, list[Floats]]]:
    """The nodes on circles, at a radius of their hops, in the bearing they have on ``xy``.

    Nodes outside the support form a band further out. Returns the positions and the circles.
    """
    last = int(support.hops[-1])
    hops = np.append(last + 1, support.hops)[support.places]
    dx, dy = (xy - xy[support.nodes[0]]).T
    order = np.lexsort((np.arctan2(dy, dx), hops))
    counts = np.bincount(hops)
    rank = np.empty(len(hops))
    rank[order] = np.arange(len(hops)) - np.repeat(np.cumsum(counts) - counts, counts)
    angles = 2 * np.pi * (rank + 0.5) / counts[hops] - np.pi
    radii = hops + (hops > last) * (0.2 + rank * 0.618 % 1 * 0.08 * (last + 2))
    turn = np.linspace(0, 2 * np.pi, 91)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    positions = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return positions, {hop: [circle * (hop + 0.5)] for hop in _marked(last)}


def _marked(last: int) -> range:
    """A few evenly spaced rings, the edge of the support among them."""
    return range(last, 0, -(last // _MAX_RINGS + 1)) if last else range(1)
