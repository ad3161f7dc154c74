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

_CELLS = 110
_MAX_RINGS = 5
_MAX_PIECES = 6
#: Up to this many nodes lie so far apart that the rings follow the edges between them.
_FEW_NODES = 50
#: How far a ring may lie beyond the outermost node, as a share of the drawing's extent.
_ROOM = 0.05
_HIDE_IF_CROWDED = """
if (plot.properties.inner_width.is_unset) return
const [{x, y}, {x_range: range}] = [labels.data, plot]
const least = 14 * (range.end - range.start) / plot.inner_width
const crowded = x.some((_, i) =>
  x.some((_, j) => j < i && Math.hypot(x[i] - x[j], y[i] - y[j]) < least))
numbers.setv({visible: !crowded}, {sync: false})
"""


class HopRings:
    """Labelled lines on a canvas, each enclosing the nodes within some number of hops."""

    def __init__(self, canvas: GraphCanvas) -> None:
        canvas.viewport.room = _ROOM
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
    x, y = _label_places([np.concatenate(ring) for ring in rings.values()]).T
    return lines, {"x": x.copy(), "y": y.copy(), "text": [str(hop) for hop in rings]}


def _label_places(rings: list[Floats]) -> Floats:
    """A point of each ring: towards the top right, clear of the other rings and of their labels."""
    places = np.empty((0, 2))
    for index, ring in enumerate(rings):
        extent = np.ptp(np.concatenate(rings), axis=0).max()
        others = np.concatenate([places[:0], *rings[:index], *rings[index + 1 :]])
        clear = np.minimum(KDTree(others).query(ring)[0], 0.025 * extent)
        apart = np.minimum(KDTree(places).query(ring)[0], 0.07 * extent)
        places = np.vstack([places, ring[(ring @ [0.4, 1] + 60 * (clear + apart)).argmax()]])
    return places


def contours(support: Ball, canvas: GraphCanvas) -> dict[int, list[Floats]]:
    """Rings on the canvas's drawing. One that the drawing would tear to pieces is left out."""
    assert canvas.graph is not None
    last, xy = int(support.hops[-1]), canvas.xy
    small = len(xy) <= _FEW_NODES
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
    grid = np.dstack(np.meshgrid(x, y))
    gaps, nearest = KDTree(points, balanced_tree=False).query(grid)
    # Rings close round empty space, and within the room that the canvas leaves them.
    beyond = np.linalg.norm(grid - grid.clip(low + margin, high - margin), axis=-1)
    within = (gaps < 0.7 * margin) & (beyond < (_ROOM * extent or margin))
    field = np.where(within, hops[nearest], last + 1)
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
