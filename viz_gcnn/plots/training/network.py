"""A layer's filters as small multiples, and a network's answers."""

import math
from typing import Any

import numpy as np
from bokeh import models

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.training.snapshot import Responses
from viz_gcnn.plots.colours import BLUE, CATEGORIES, DIVERGING, GREEN, GREY, SELECTED, VERMILION
from viz_gcnn.plots.figures import named_source, picture, polyline
from viz_gcnn.plots.model.tiles import arrangement, in_cells, rooted

#: The most filters that are drawn.
MAX_CELLS = 32
SIDE = 28
MAX_RINGS = 40
#: With more nodes than this, an embedding's outermost 1% on each side do not set its scale.
MIN_TRIMMED = 200
_MAX_POINTS = 5_000
_DIGITS = 12


class ResponseCells:
    """A cell for each filter: its gain against frequency, in front of its untrained self."""

    def __init__(self) -> None:
        self.figure = plot = picture("responses", x_range=(0, 1), y_range=(-1, 0))
        self._boxes = named_source("filter-cells", "x", "y")
        self._zero, self._first, self._now = (
            named_source(f"filter-{name}", "x", "y") for name in ("zero", "untrained", "gains")
        )
        plot.rect("x", "y", 0.94, 0.94, source=self._boxes, color=GREY, alpha=0.1, line_width=0)
        plot.line("x", "y", source=self._zero, color=GREY, alpha=0.5)
        plot.line("x", "y", source=self._first, color=GREY)
        plot.line("x", "y", source=self._now, color=BLUE, line_width=1.4)
        self._frame: tuple[Responses, float] | None = None

    def show(self, now: Responses, first: Responses) -> float:
        """Gives the gain at the top of each cell, which moves in steps to spare redrawing."""
        count = min(len(now.gains), len(first.gains), MAX_CELLS)
        peak = max(float(np.abs(each.gains[:count]).max()) for each in (now, first)) or 1.0
        limit = 1.25 ** math.ceil(math.log(peak, 1.25))
        rows, columns = arrangement(count, least=1)
        row, column = np.divmod(np.arange(count), columns)

        def cells(frequencies: Floats, gains: Floats) -> dict[str, Any]:
            x, y = in_cells(frequencies, gains[:count] / limit, columns, captioned=False)
            return {"x": x, "y": y}

        if self._frame != (first, limit):
            self._frame = first, limit
            self.figure.x_range.update(start=0, end=columns)
            self.figure.y_range.update(start=-rows, end=0)
            self._boxes.data = {"x": column + 0.5, "y": -row - 0.5}
            self._zero.data = cells(now.frequencies[[0, -1]], np.zeros((count, 2)))
            self._first.data = cells(first.frequencies, first.gains)
        self._now.data = cells(now.frequencies, now.gains)
        return float(limit)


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
        """``codes`` is each node's class or −1. The ``taught`` nodes are ringed."""
        shown = slice(None, None, -(-len(points) // _MAX_POINTS))
        size = float(np.clip(70 / math.sqrt(len(points[shown])), 3, 12))
        low, high = np.quantile(
            points[shown], [0.01, 0.99] if len(points) > MIN_TRIMMED else [0, 1], 0
        )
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


class KernelTiles:
    """Each filter's kernel as an image, in the cells of `ResponseCells`."""

    def __init__(self) -> None:
        self.figure = picture("kernels", match_aspect=True)
        self._source = models.ColumnDataSource(
            {"image": [], "dw": [], "dh": []}, name="kernel-tiles"
        )
        colours = models.LinearColorMapper(palette=DIVERGING, low=-1, high=1, nan_color="#00000000")
        self.figure.image(
            "image", 0, 0, "dw", "dh", source=self._source, color_mapper=colours, origin="top_left"
        )

    def show(self, kernels: Floats, pixels: Ints) -> None:
        """``kernels`` is (filters, nodes), and ``pixels`` says which pixel each node holds."""
        images = kernels[:MAX_CELLS, np.argsort(pixels)].reshape(-1, SIDE, SIDE)
        reached = np.argwhere(images.any(axis=0))
        radius = int(np.abs(reached - SIDE // 2).max(initial=1))
        window = slice(SIDE // 2 - radius, SIDE // 2 + radius + 1)
        images = images[:, window, window]
        roots = rooted(images.reshape(len(images), -1)).reshape(images.shape)
        images = np.where(images == 0, np.nan, roots)
        rows, columns = arrangement(len(images), least=1)
        spare, gap = rows * columns - len(images), 1 + radius // 10
        tiles = np.pad(images, ((0, spare), (0, gap), (0, gap)), constant_values=np.nan)
        sheet = _sheet(tiles, rows)[:-gap, :-gap]
        height, width = sheet.shape
        self._source.data = {"image": [sheet.astype(np.float32)], "dw": [width], "dh": [height]}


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
        look = {"text_align": "center", "text_baseline": "middle", "text_font_size": "13px"}
        plot.text("x", -0.2, "text", text_color="colour", source=self._source, **look)
        plot.scatter([0], [-0.45], alpha=0)  # automatic ranges leave no room for text
        self._outputs: Floats | None = None

    def show(self, signals: Floats, labels: Any, pixels: Ints, outputs: Floats) -> None:
        if outputs is self._outputs:
            return
        if self._outputs is None:
            images = signals[:_DIGITS, np.argsort(pixels)].reshape(-1, SIDE, SIDE)
            self._sheet.data = {"image": [_sheet(images, rows=1)]}
        self._outputs, answers = outputs, outputs[:_DIGITS].argmax(axis=1)
        right = answers == labels[:_DIGITS]
        self._source.data = {
            "x": np.arange(_DIGITS) + 0.5,
            "text": [f"{a} {'✓' if ok else '✗'}" for a, ok in zip(answers, right, strict=True)],
            "colour": [GREEN if ok else VERMILION for ok in right],
        }


def _sheet(tiles: Floats, rows: int) -> Floats:
    """Equal images as one, in reading order."""
    height, width = tiles.shape[1:]
    return tiles.reshape(rows, -1, height, width).swapaxes(1, 2).reshape(rows * height, -1)
