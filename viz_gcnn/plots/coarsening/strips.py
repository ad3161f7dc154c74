"""The tree's order made visible: a signal as a strip, and the weight matrix above it."""

import numpy as np
from bokeh import models
from bokeh.plotting import figure

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening.pooling import Pooled
from gcnn_engine.coarsening.slices import FAKE, Stretch, arranged
from viz_gcnn.plots.coarsening.marks import ACTIVE, COLOURS, INK
from viz_gcnn.plots.coarsening.tree import LevelPlot
from viz_gcnn.plots.colours import BLUE, GREY, SELECTED, Scale
from viz_gcnn.plots.figures import named_source, picture

#: Past so many slots, windows are too thin to box, and then too thin to point at.
MAX_BOXED, MAX_WINDOWED = 256, 1024
_NO_VALUE = f"{COLOURS[FAKE]}99"
_HEAVY = [f"{BLUE}{opacity:02x}" for opacity in range(30, 256, 5)]

# Light up the window under the pointer in both orders: its members, and the one that won.
_HOVER = """
const [row] = cb_data.index.indices, window = cb_data.renderer.data_source.data.window[row]
if (window === lit[0].window) return
lit[0].window = window
cells.forEach(({data}, side) => {
  const rows = Array.from(data.window.keys()).filter(i => data.window[i] === window)
  lit[side].data = {x: rows.map(i => data.x[i]), won: rows.map(i => data.won[i])}
})
"""


def _image(plot: figure, name: str, mapper: models.ColorMapper) -> models.ColumnDataSource:
    images = named_source(name, "image", "y", "dw", "dh")
    plot.image("image", 0, "y", "dw", "dh", source=images, color_mapper=mapper)
    return images


class LevelStrips(LevelPlot):
    """A pooled signal in tree order, one strip a level, with a box round part of it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        plot = self.figure
        self._mapper = models.LinearColorMapper(palette=[GREY], nan_color=_NO_VALUE)
        self._strips = _image(plot, f"{name}-strips", self._mapper)
        self._box = models.BoxAnnotation(
            fill_alpha=0, line_color=SELECTED, line_width=2, line_alpha=1
        )
        plot.add_layout(self._box)

    def show(self, stretch: Stretch, pooled: Pooled, scale: Scale, boxed: Stretch) -> None:
        self._mapper.update(palette=scale.palette, low=scale.low, high=scale.high)
        slots = {level: stretch.nodes(level) for level in stretch.levels}
        rows = [np.where(nodes < 0, np.nan, pooled.values[k][nodes]) for k, nodes in slots.items()]
        self._strips.data = {
            "image": [row[None] for row in rows],
            "y": [level - 0.42 for level in slots],
            "dw": [stretch.width] * len(rows),
            "dh": [0.84] * len(rows),
        }
        self._box.update(left=boxed.start - stretch.start, right=boxed.stop - stretch.start)
        self._frame(stretch)


class Orders:
    """Two ``figures``: some nodes in the graph's own order, and the same nodes in the tree's.

    Each is a unit square with the matrix in it, over a strip with the signal in it.
    """

    def __init__(self, name: str) -> None:
        self._values = models.LinearColorMapper(palette=[GREY], nan_color=_NO_VALUE)
        self._sides = [_Order(f"{name}-{side}", self._values) for side in ("given", "tree")]
        self.figures = [side.figure for side in self._sides]
        shared = {"cells": [s.cells for s in self._sides], "lit": [s.lit for s in self._sides]}
        for side in self._sides:
            side.hover.callback = models.CustomJS(args=shared, code=_HOVER)

    def show(self, stretch: Stretch, pooled: Pooled, scale: Scale) -> None:
        """A stretch from level 0 up to the level whose nodes are the pooling windows."""
        tree, level, graph = stretch.tree, stretch.high, stretch.tree.graphs[0]
        self._values.update(palette=scale.palette, low=scale.low, high=scale.high)
        slots = tree.slot_of(0) - stretch.start
        nodes = np.flatnonzero((slots >= 0) & (slots < stretch.width))
        drawn = stretch.width <= MAX_WINDOWED
        for side, places, length in zip(
            self._sides,
            (np.arange(len(nodes)), slots[nodes]),
            (len(nodes), stretch.width),
            strict=True,
        ):
            side.show(*arranged(graph, pooled.values[0], nodes, places, length), length)
        in_order = stretch.nodes(0) if drawn else nodes[:0]
        given = nodes if drawn else nodes[:0]
        self._sides[0].fill(given, slots[given] >> level, stretch, pooled)
        self._sides[1].fill(in_order, np.arange(len(in_order)) >> level, stretch, pooled)
        self._sides[1].outline(stretch.width >> level if stretch.width <= MAX_BOXED else 0)


class _Order:
    _TOP, _BOTTOM = -0.06, -0.15

    def __init__(self, name: str, values: models.ColorMapper) -> None:
        self.figure = plot = picture(
            name, x_range=(-0.01, 1.01), y_range=(-0.22, 1.01), min_border=8
        )
        plot.quad(0, 1, 1, 0, fill_color=GREY, fill_alpha=0.07, line_color=GREY, line_alpha=0.5)
        heavy = models.LinearColorMapper(palette=_HEAVY, low=0, high=1, nan_color="#00000000")
        self._matrix, self._strip = (
            _image(plot, f"{name}-matrix", heavy),
            _image(plot, f"{name}-strip", values),
        )
        self._windows = named_source(f"{name}-windows", "left", "right", "top", "bottom")
        plot.quad(source=self._windows, fill_alpha=0, line_color=INK, line_width=1.2)
        self.cells = named_source(f"{name}-cells", "x", "window", "won", "name", "value", "winner")
        self.lit = named_source(f"{name}-lit", "x", "won")
        column = {"x": "x", "top": 1, "bottom": self._BOTTOM, "line_width": 0}
        self._targets = plot.vbar(source=self.cells, alpha=0, **column)
        self._lit = plot.vbar(source=self.lit, color=ACTIVE, alpha=0.3, **column)
        arrow = {"y": self._BOTTOM - 0.022, "marker": "triangle", "color": ACTIVE, "line_width": 0}
        self._winners = plot.scatter("x", source=self.cells, alpha="won", **arrow)
        plot.scatter("x", source=self.lit, alpha="won", size=16, **arrow)
        tooltips = [("node", "@name"), ("value", "@value"), ("its window's max", "@winner")]
        self.hover = models.HoverTool(renderers=[self._targets], tooltips=tooltips, limit=1)
        self.hover.update(point_policy="follow_mouse", attachment="above")
        plot.add_tools(self.hover)

    def show(self, matrix: Floats, strip: Floats, length: int) -> None:
        shade = np.where(matrix > 0, np.sqrt(matrix / (matrix.max() or 1)), np.nan)
        self._matrix.data = {"image": [shade[::-1].astype("f4")], "y": [0], "dw": [1], "dh": [1]}
        height = self._TOP - self._BOTTOM
        self._strip.data = {"image": [strip[None]], "y": [self._BOTTOM], "dw": [1], "dh": [height]}
        self._targets.glyph.width = self._lit.glyph.width = 1 / length
        self._winners.glyph.size = float(np.clip(500 / length, 3, 9))

    def fill(self, nodes: Ints, windows: Ints, stretch: Stretch, pooled: Pooled) -> None:
        """Say which node, or −1, is in each cell of the strip, and in which window it is."""
        names, values = stretch.tree.graphs[0].names, pooled.values[0]
        owners = stretch.nodes(stretch.high)[windows] if len(windows) else windows
        winners = pooled.winners[stretch.high][owners]
        self.cells.data = {
            "x": (np.arange(len(nodes)) + 0.5) / max(len(nodes), 1),
            "window": windows.astype(np.int32),
            "won": ((nodes == winners) & (nodes >= 0)).astype(np.float32),
            "name": [str(names[node]) if node >= 0 else "fake" for node in nodes],
            "value": [f"{values[node]:.3g}" if node >= 0 else "none" for node in nodes],
            "winner": [
                f"{values[node]:.3g}, at node {names[node]}" if owner >= 0 else "none: all fake"
                for node, owner in zip(winners, owners, strict=True)
            ],
        }

    def outline(self, count: int) -> None:
        """Box ``count`` equal windows, on the strip and along the matrix's diagonal."""
        edges = np.linspace(0, 1, count + 1)
        left, right = edges[:-1], edges[1:]
        self._windows.data = {
            "left": np.tile(left, 2),
            "right": np.tile(right, 2),
            "top": np.r_[1 - left, np.full(count, self._TOP + 0.012)],
            "bottom": np.r_[1 - right, np.full(count, self._BOTTOM)],
        }
