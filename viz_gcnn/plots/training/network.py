"""A layer's filters as small multiples, and a network's answers."""

import math
from typing import Any

import numpy as np
from bokeh import models

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.training.snapshot import FilterGains
from viz_gcnn.plots.colours import CATEGORIES, GREEN, GREY, SELECTED, VERMILION
from viz_gcnn.plots.figures import named_source, picture, polyline
from viz_gcnn.plots.model import tiles
from viz_gcnn.plots.model.sheet import Sheet

#: The most filters that are drawn.
MAX_CELLS = 32
SIDE = 28
MAX_RINGS = 40
#: With more nodes than this, an embedding's outermost 1% on each side do not set its scale.
MIN_TRIMMED = 200
_MAX_POINTS = 5_000
_DIGITS = 12


def show_responses(sheet: Sheet, now: FilterGains, first: FilterGains) -> str:
    """Draw each filter ``now`` in a cell of ``sheet``, before its ``first`` self. Gives the key."""
    count = min(len(now.gains), len(first.gains), MAX_CELLS)
    gains = np.stack([now.gains[:count], first.gains[:count]])
    # The scale moves in steps, so that the untrained curves seldom need sending again.
    limit = 1.25 ** math.ceil(math.log(float(np.abs(gains).max()) or 1, 1.25))
    sheet.show_curves(now.frequencies, gains[0] / limit, gains[1] / limit, range(count))
    axes = f"gain (±{limit:.2g}) against frequency λ (0 to {now.frequencies[-1]:.3g})"
    return f"A cell a filter: {axes}. Grey is before training."


def show_kernels(sheet: Sheet, kernels: Floats, xy: Floats) -> str:
    """Draw the (filters, nodes) ``kernels`` on ``sheet``, at (nodes, 2) ``xy``. Gives the key."""
    shown = tiles.rooted(kernels[:MAX_CELLS])
    reached = np.flatnonzero(shown.any(axis=0))
    where = tiles.stencil(xy, np.arange(len(xy)), reached if len(reached) else None)
    sheet.show_tiles(tiles.thumbnails(where, np.where(shown, shown, np.nan)), range(len(shown)))
    rest = f" The first {MAX_CELLS} are shown." if len(kernels) > MAX_CELLS else ""
    return f"Red is positive and blue negative, each on its own root scale.{rest}"


class Embedding:
    """Each node where the network puts it, in the colour of its true class."""

    def __init__(self) -> None:
        self.figure = plot = picture(
            "embedding", x_range=models.Range1d(), y_range=models.Range1d()
        )
        self._edges = named_source("embedding-edges", "x", "y")
        self._nodes = named_source("embedding-nodes", "x", "y", "name", "colour", "size")
        self._taught = named_source("embedding-taught", "x", "y", "size")
        plot.line("x", "y", source=self._edges, color=GREY, alpha=0.35)
        look = {"color": "colour", "alpha": 0.85, "line_width": 0}
        nodes = plot.scatter("x", "y", size="size", source=self._nodes, **look)
        ring = {"fill_alpha": 0, "line_color": SELECTED, "line_width": 1.5}
        plot.scatter("x", "y", size="size", source=self._taught, **ring)
        plot.add_tools(models.HoverTool(renderers=[nodes], tooltips="@name"))
        self._codes: Ints | None = None

    def show(self, points: Floats, graph: Graph, codes: Ints, taught: Ints) -> None:
        """Draw the nodes of ``graph`` at the (nodes, 2) ``points``, and ring those at the
        positions ``taught``. ``codes`` is each node's class, or −1."""
        shown = slice(None, None, -(-len(points) // _MAX_POINTS))
        size = float(np.clip(70 / math.sqrt(len(points[shown])), 3, 12))
        trimmed = 0.01 if len(points) > MIN_TRIMMED else 0
        low, high = np.quantile(points[shown], [trimmed, 1 - trimmed], axis=0)
        margin = np.where(high > low, 0.08 * (high - low), 1)
        points = points.clip(low - margin / 2, high + margin / 2)
        for place, axis in enumerate((self.figure.x_range, self.figure.y_range)):
            axis.update(start=(low - margin)[place], end=(high + margin)[place])
        x, y = points.astype(np.float32).T
        moved = {"x": x[shown].copy(), "y": y[shown].copy()}
        if codes is self._codes:
            self._nodes.data.update(moved)
        else:
            self._codes = codes
            colours = [GREY if c < 0 else CATEGORIES[c % len(CATEGORIES)] for c in codes[shown]]
            names = graph.names[shown].astype(str).tolist()
            fixed = {"name": names, "colour": colours, "size": np.full(len(names), size)}
            self._nodes.data = moved | fixed
        self._taught.data = {"x": x[taught], "y": y[taught], "size": np.full(len(taught), size + 7)}
        ends = np.column_stack(graph.edges()[:2]) if graph.n_edges <= 400 else np.empty((0, 2), int)
        self._edges.data = polyline(points[ends[:, 0]], points[ends[:, 1]])


class DigitStrip:
    """A row of digits, each with the network's answer beneath it."""

    def __init__(self) -> None:
        self.figure = plot = picture(
            "digits", match_aspect=True, sizing_mode="stretch_width", height=74
        )
        shades = [f"{GREY}{a:02x}" for a in range(256)]
        ink = models.LinearColorMapper(palette=shades, low=0, high=1)
        self._sheet = named_source("digit-sheet", "image")
        box = {"x": 0, "y": 0, "dw": _DIGITS, "dh": 1, "origin": "top_left"}
        plot.image("image", source=self._sheet, color_mapper=ink, **box)
        self._source = named_source("digit-answers", "x", "text", "colour")
        look = {"text_align": "center", "text_baseline": "middle", "text_font_size": "11px"}
        plot.text("x", -0.2, "text", text_color="colour", source=self._source, **look)
        plot.scatter([0], [-0.45], alpha=0)  # automatic ranges leave no room for text
        self._outputs: Floats | None = None

    def show(self, signals: Floats, labels: Any, pixels: Ints, outputs: Floats) -> None:
        """The first of the (digits, nodes, 1) ``signals``, whose nodes hold these ``pixels``, with
        their (digits, classes) ``outputs`` marked against their ``labels``."""
        if outputs is self._outputs:
            return
        if self._outputs is None:
            images = signals[:_DIGITS, np.argsort(pixels)].reshape(-1, SIDE, SIDE)
            self._sheet.data = {"image": [np.hstack(list(images))]}
        self._outputs, answers = outputs, outputs[:_DIGITS].argmax(axis=1)
        right = answers == labels[:_DIGITS]
        self._source.data = {
            "x": np.arange(_DIGITS) + 0.5,
            "text": [f"{a} {'✓' if ok else '✗'}" for a, ok in zip(answers, right, strict=True)],
            "colour": [GREEN if ok else VERMILION for ok in right],
        }
