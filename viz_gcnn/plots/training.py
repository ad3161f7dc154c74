"""Learning curves, and a layer's filters as small multiples."""

import math
from typing import Any

import numpy as np
from bokeh import models
from bokeh.plotting import figure

from gcnn_engine.arrays import Floats, Ints
from gcnn_engine.training.snapshot import Curve, History, Responses
from viz_gcnn.plots.colours import BLUE, DIVERGING, GREEN, GREY, ORANGE, VERMILION
from viz_gcnn.plots.curves import frame, hv

#: The most filters that are drawn.
MAX_CELLS = 32
SIDE = 28


def loss_plot(history: History, previous: History | None, epochs: float) -> Any:
    """Training loss, held-out loss and the previous run's held-out loss, on a log scale."""
    curves = (previous.validation_losses if previous else (), history.losses)
    before, train, held = (_points(c).clip([0, 1e-6]) for c in (*curves, history.validation_losses))
    values = np.concatenate([before[:, 1], train[:, 1], held[:, 1]])
    layers = [
        hv.Curve(before).opts(color=GREY, line_dash="dashed", line_width=1.5),
        hv.Curve(train).opts(color=BLUE, line_width=1.5, hooks=[_named("training-loss")]),
        *_held_out(held, "held-out-loss"),
    ]
    limits = (0.8 * values.min(initial=0.1), 1.4 * values.max(initial=1))
    look = frame("loss", xlabel="epoch", ylabel="cross-entropy", logy=True, ylim=limits)
    decades = range(math.floor(math.log10(limits[0])), math.ceil(math.log10(limits[1])))
    steps = (1, 3) if len(decades) <= 4 else (1,)
    powers = decades[:: 1 + len(decades) // 8]
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    return hv.Overlay(layers).opts(**look, xlim=_span(epochs), yticks=ticks)


def accuracy_plot(history: History, previous: History | None, epochs: float) -> Any:
    """Held-out accuracy. Once it is high, the axis closes in on the top."""
    curves = (previous.scores if previous else (), history.scores)
    before, held = (_points(curve) * [1, 100] for curve in curves)
    lowest = min((points[-1, 1] for points in (before, held) if len(points)), default=0)
    layers = [
        hv.Curve(before).opts(color=GREY, line_dash="dashed", line_width=1.5),
        *_held_out(held, "held-out-accuracy"),
    ]
    limits = (80, 100.4) if lowest > 90 else (0, 102)
    look = frame("accuracy", xlabel="epoch", ylabel="right answers, %", ylim=limits)
    return hv.Overlay(layers).opts(**look, xlim=_span(epochs))


def gain_limit(*responses: Responses) -> float:
    """The gain at the top of each cell of `response_plot`."""
    return max(float(np.abs(each.gains[:MAX_CELLS]).max()) for each in responses) or 1.0


def response_plot(now: Responses, first: Responses) -> Any:
    """A cell for each filter: its gain against frequency, in front of its untrained self."""
    count, limit = min(len(now.gains), MAX_CELLS), gain_limit(now, first)
    rows, columns = _arrangement(count)
    row, column = np.divmod(np.arange(count), columns)

    def cells(frequencies: Floats, gains: Floats) -> Floats:
        """All the curves as one line, broken by NaN."""
        every = -(-len(frequencies) // 400)
        along = np.append(frequencies[::every] / (now.frequencies[-1] or 1), np.nan)
        heights = np.pad(gains[:count, ::every], ((0, 0), (0, 1))) / limit
        x, y = column[:, None] + 0.06 + 0.88 * along, 0.45 * heights - row[:, None] - 0.5
        return np.column_stack([x.ravel(), y.ravel()]).astype(np.float32)

    boxes = (column + 0.03, -row - 0.97, column + 0.97, -row - 0.03)
    layers = [
        hv.Rectangles(boxes).opts(color=GREY, alpha=0.1, line_width=0),
        hv.Curve(cells(now.frequencies[[0, -1]], np.zeros((count, 2)))).opts(
            color=GREY, alpha=0.5, line_width=1
        ),
        hv.Curve(cells(first.frequencies, first.gains)).opts(color=GREY, line_width=1),
        hv.Curve(cells(now.frequencies, now.gains)).opts(
            color=BLUE, line_width=1.4, hooks=[_named("filter-gains")]
        ),
    ]
    look = frame("responses", xaxis=None, yaxis=None, show_grid=False, show_frame=False, border=2)
    return hv.Overlay(layers).opts(**look, xlim=(0, columns), ylim=(-rows, 0))


class KernelTiles:
    """Each filter's kernel as an image, in the cells of `response_plot`."""

    def __init__(self) -> None:
        self.figure = _picture("kernels", sizing_mode="stretch_both")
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
        peaks = np.abs(images).max(axis=(1, 2), keepdims=True, initial=1e-30)
        # The centre is far stronger than the rings around it, which a root keeps visible.
        images = np.where(images == 0, np.nan, np.sign(images) * np.sqrt(np.abs(images) / peaks))
        rows, columns = _arrangement(len(images))
        spare, gap = rows * columns - len(images), 1 + radius // 10
        tiles = np.pad(images, ((0, spare), (0, gap), (0, gap)), constant_values=np.nan)
        sheet = _sheet(tiles, rows)[:-gap, :-gap]
        height, width = sheet.shape
        self._source.data = {"image": [sheet.astype(np.float32)], "dw": [width], "dh": [height]}


class DigitStrip:
    """A row of digits, each with the network's answer beneath it."""

    def __init__(self, images: Floats, labels: Ints) -> None:
        self._labels = labels
        self.figure = plot = _picture("digits", sizing_mode="stretch_width", height=74)
        sheet = _sheet(images.reshape(-1, SIDE, SIDE), rows=1)
        ink = models.LinearColorMapper(
            palette=[f"{GREY}{a:02x}" for a in range(256)], low=0, high=1
        )
        plot.image([sheet], 0, 0, len(labels), 1, color_mapper=ink, origin="top_left")
        self._source = models.ColumnDataSource(self._answers([]), name="digit-answers")
        look = {"text_align": "center", "text_baseline": "middle", "text_font_size": "13px"}
        plot.text("x", -0.2, "text", text_color="colour", source=self._source, **look)
        plot.scatter([0], [-0.45], alpha=0)  # automatic ranges leave no room for text

    def show(self, answers: Ints) -> None:
        self._source.data = self._answers(answers[: len(self._labels)].tolist())

    def _answers(self, answers: list[int]) -> dict[str, Any]:
        right = [answer == label for answer, label in zip(answers, self._labels, strict=False)]
        return {
            "x": np.arange(len(answers)) + 0.5,
            "text": [f"{a} {'✓' if ok else '✗'}" for a, ok in zip(answers, right, strict=True)],
            "colour": [GREEN if ok else VERMILION for ok in right],
        }


def _picture(name: str, **options: Any) -> Any:
    ranges = {axis: models.DataRange1d(range_padding=0.01) for axis in ("x_range", "y_range")}
    bare = {"x_axis_type": None, "y_axis_type": None, "outline_line_color": None, "min_border": 2}
    options = ranges | bare | options
    return figure(name=name, tools="", toolbar_location=None, match_aspect=True, **options)


def _sheet(tiles: Floats, rows: int) -> Floats:
    """Equal images as one, in reading order."""
    height, width = tiles.shape[1:]
    return tiles.reshape(rows, -1, height, width).swapaxes(1, 2).reshape(rows * height, -1)


def _arrangement(count: int) -> tuple[int, int]:
    columns = min(count, math.ceil(math.sqrt(2 * count)))
    return -(-count // columns), columns


def _points(curve: Curve) -> Floats:
    return np.array(curve, dtype=float).reshape(-1, 2)


def _span(epochs: float) -> tuple[float, float]:
    return -0.02 * epochs, 1.02 * epochs


def _held_out(points: Floats, name: str) -> list[Any]:
    return [
        hv.Curve(points).opts(color=ORANGE, line_width=2, hooks=[_named(name)]),
        hv.Scatter(points).opts(color=ORANGE, size=6),
    ]


def _named(name: str) -> Any:
    def hook(plot: Any, _: object) -> None:
        plot.handles["source"].name = name

    return hook
