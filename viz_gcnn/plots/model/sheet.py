"""Figures made of cells that can be clicked: a sheet of small multiples, a confusion matrix."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from bokeh import events, models
from bokeh.palettes import interp_palette

from gcnn_engine.base.arrays import Floats, Ints
from viz_gcnn.plots.colours import BLUE, GREEN, GREY, SELECTED, VERMILION
from viz_gcnn.plots.figures import fitted, named_source, on_resize, picture, shortened
from viz_gcnn.plots.model import tiles

#: With more classes than this, there is no room for their names or counts.
_MAX_LABELLED = 24
# A caption is sized and shortened to its cell. A part of a number would mislead, so it is left out.
_CELL = """
const {x, y} = corners.data, cell = Math.min(width / x[1], -height / y[1]) || 0
const size = Math.min(Math.max(0.21 * cell, 7.5), 10), most = Math.floor((cell - 2) / size / 0.58)
"""
# One size for all: Bokeh may paint new rows before it has a column of sizes for them.
_SIZE = _CELL + "glyph.setv({text_font_size: {value: `${size}px`}}, {sync: false})"
_CAPTIONS = f"""{_CELL}return Array.from(xs, text => text.length <= most ? text
  : most > 2 && isNaN(text) ? text.slice(0, most - 1) + '…' : '')"""
_IMAGE = ("image", "dw", "dh")


class _Cells:
    """Cell (row, column) spans x from column to column + 1, and y from −row − 1 to −row."""

    def __init__(
        self, name: str, on_tap: Callable[[int, int], None] | None, **options: Any
    ) -> None:
        self.figure = picture(name, **options)
        self.figure.grid.visible = False
        self._image = named_source(f"{name}-image", *_IMAGE)
        self._mark = named_source(f"{name}-mark", "x", "y")
        self._shape = 0, 0
        look = {"fill_color": None, "line_color": SELECTED, "line_width": 2.2}
        self.figure.rect("x", "y", 0.96, 0.96, source=self._mark, level="annotation", **look)

        def tapped(event: Any) -> None:
            row, column = int(-event.y // 1), int(event.x // 1)
            if on_tap and 0 <= row < self._shape[0] and 0 <= column < self._shape[1]:
                on_tap(row, column)

        if on_tap:  # a saved page cannot call Python
            self.figure.on_event(events.Tap, tapped)

    def _draw_images(self, palette: Sequence[str]) -> None:
        mapper = models.LinearColorMapper(palette=palette, low=-0.5, high=len(palette) - 0.5)
        place = {"anchor": "bottom_left", "origin": "top_left", "color_mapper": mapper}
        self.figure.image("image", 0, "y", "dw", "dh", source=self._image, **place)
        self._show_image(None)

    def _show_image(self, image: Ints | None) -> None:
        rows, columns = self._shape
        data = {"image": image, "y": -rows, "dw": columns, "dh": rows}
        if image is not None or self._image.data["image"] or "y" not in self._image.data:
            self._image.data = {key: [] if image is None else [v] for key, v in data.items()}

    def _show_mark(self, cell: tuple[int, int] | None) -> None:
        _set(self._mark, x=[cell[1] + 0.5] if cell else [], y=[-cell[0] - 0.5] if cell else [])


class Sheet(_Cells):
    """Square cells with captions, each holding a thumbnail or a curve."""

    def __init__(
        self, name: str, on_tap: Callable[[int], None] | None = None, **options: Any
    ) -> None:
        def tapped(row: int, column: int) -> None:
            if on_tap and (index := row * self._shape[1] + column) < len(self._boxes.data["x"]):
                on_tap(index)

        super().__init__(name, tapped if on_tap else None, match_aspect=True, **options)
        plot = self.figure
        self._boxes = named_source(f"{name}-cells", "x", "y", "caption")
        self._corners = named_source(f"{name}-corners", "x", "y")
        self._lines = [
            named_source(f"{name}-{part}", "x", "y") for part in ("zero", "first", "now")
        ]
        extent = plot.scatter("x", "y", source=self._corners, alpha=0)
        plot.x_range.renderers = plot.y_range.renderers = [extent]
        centre = {"source": self._boxes, "color": GREY}
        plot.quad("x", "right", "y", "bottom", alpha=0.1, line_width=0, **centre)
        self._draw_images(tiles.PALETTE)
        looks = ((GREY, 0.4, 1), (GREY, 1, 1), (BLUE, 1, 1.5))
        for source, (colour, alpha, width) in zip(self._lines, looks, strict=True):
            plot.line("x", "y", source=source, color=colour, alpha=alpha, line_width=width)
        corner = {"text_baseline": "top", "x_offset": 3, "y_offset": 0}
        captions = fitted(plot, self._boxes, "caption", _CAPTIONS, corners=self._corners)
        glyph = plot.text("x", "y", captions, text_font_size="7.5px", **corner, **centre).glyph
        resize = on_resize(plot, _SIZE, corners=self._corners, glyph=glyph)
        self._corners.js_on_change("data", resize)
        self._arrange([], None, None)

    def show_tiles(
        self,
        images: Sequence[Ints] | Ints,
        captions: Sequence[object],
        chosen: int | None = None,
        columns: int | None = None,
    ) -> None:
        self._arrange(captions, chosen, columns)
        self._show_image(tiles.mosaic(images, self._shape))
        for source in self._lines:
            _set(source, x=[], y=[])

    def show_curves(
        self,
        x: Floats,
        now: Floats,
        first: Floats,
        captions: Sequence[object],
        chosen: int | None = None,
    ) -> None:
        """A row of ``now`` in each cell, in front of that of ``first``. Both lie in [−1, 1]."""
        self._arrange(captions, chosen, None)
        self._show_image(None)
        curves = (x[[0, -1]], np.zeros((len(now), 2))), (x, first), (x, now)
        for source, curve in zip(self._lines, curves, strict=True):
            across, up = tiles.in_cells(*curve, self._shape[1])
            _set(source, x=across, y=up)

    def _arrange(self, captions: Sequence[object], chosen: int | None, columns: int | None) -> None:
        self._shape = rows, columns = tiles.arrangement(len(captions), columns)
        row, column = np.divmod(np.arange(len(captions)), columns)
        _set(self._corners, x=[0, columns], y=[0, -rows])
        sides = {
            "x": column + 0.02,
            "right": column + 0.98,
            "y": -row - 0.02,
            "bottom": -row - 0.98,
        }
        _set(self._boxes, **sides, caption=[shortened(each, 12) for each in captions])
        self._show_mark(None if chosen is None else divmod(chosen, columns))


class Matrix(_Cells):
    """Right answers are green and wrong ones red, each kind on its own root scale."""

    def __init__(self, name: str, on_tap: Callable[[int, int], None]) -> None:
        ranges = {"x_range": models.Range1d(0, 1), "y_range": models.Range1d(-1, 0)}
        super().__init__(name, on_tap, x_axis_type="linear", y_axis_type="linear", **ranges)
        plot = self.figure
        # Opaque and pale, so that dark figures read on them in both themes.
        shades = [
            s for c in (VERMILION, GREEN) for s in interp_palette(("#f4f4f4", c), 130)[15:115]
        ]
        self._draw_images([f"{GREY}14", *shades])
        self._counts = named_source(f"{name}-counts", "x", "y", "text")
        plot.text(
            "x",
            "y",
            "text",
            source=self._counts,
            anchor="center",
            text_font_size="11px",
            text_color="#20252b",
        )
        self._names = models.CustomJSTickFormatter(
            args={"labels": []}, code="return labels[Math.floor(Math.abs(tick))] ?? ''"
        )
        plot.xaxis.axis_label, plot.yaxis.axis_label = "the network's answer", "the truth"
        for axis in (*plot.xaxis, *plot.yaxis):
            axis.update(formatter=self._names, ticker=models.FixedTicker(), major_tick_out=0)
            axis.update(major_tick_in=0, axis_line_alpha=0, axis_label_text_font_style="normal")

    def show(self, counts: Ints, labels: Sequence[str], cell: tuple[int, int]) -> None:
        size, plot = len(counts), self.figure
        self._shape = size, size
        right = np.eye(size, dtype=bool)
        peaks = np.where(right, counts[right].max(initial=1), counts[~right].max(initial=1))
        codes = np.where(counts > 0, 1 + 100 * right + 99 * np.sqrt(counts / peaks), 0)
        self._show_image(codes.astype(np.uint8))
        row, column = np.nonzero(counts * (size <= _MAX_LABELLED))
        _set(self._counts, x=column + 0.5, y=-row - 0.5, text=list(map(str, counts[row, column])))
        names = [shortened(label, 18) for label in labels]
        ticks = (np.arange(0, size, -(-size // _MAX_LABELLED)) + 0.5).tolist()
        self._names.args = {"labels": names}
        plot.x_range.end, plot.y_range.start = size, -size
        plot.xaxis[0].ticker.ticks, plot.yaxis[0].ticker.ticks = ticks, [-tick for tick in ticks]
        plot.xaxis.major_label_orientation = 0.7 if max(map(len, names)) * len(ticks) > 55 else 0
        self._show_mark(cell)


def _set(source: models.ColumnDataSource, **columns: Any) -> None:
    """Send only the columns that have changed."""

    def same(key: str) -> bool:
        old, new = np.asarray(source.data.get(key, [None])), np.asarray(columns[key])
        return np.array_equal(old, new, equal_nan=old.dtype.kind == new.dtype.kind == "f")

    changed = {key: column for key, column in columns.items() if not same(key)}
    if len(changed) == len(columns):
        source.data = columns
    elif changed:
        source.data.update(changed)
