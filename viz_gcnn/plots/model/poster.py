"""Curves and filters as one SVG, which a notebook can show while its kernel is busy."""

import base64
import io
from collections.abc import Mapping

import numpy as np
from markupsafe import Markup
from PIL import Image, ImageColor

from gcnn_engine.base.arrays import Floats, Ints
from viz_gcnn.plots.colours import BLUE, GREY
from viz_gcnn.plots.model import tiles

_WIDTH, _HALF, _CHART = 900, 440, 110
_TEXT = Markup('<text x="{}" y="{}" text-anchor="{}">{}</text>')
_BOX = Markup(f'<rect x="{{}}" y="{{}}" width="{{}}" height="{{}}" fill="{GREY}" opacity="0.12"/>')


def poster(
    title: str,
    measures: Mapping[str, Floats],
    curves: tuple[Floats, Floats, Floats] | None,
    kernels: Ints | None,
) -> str:
    """``measures`` are rows of (step, value), ``curves`` are as in `Sheet.show_curves`, and
    ``kernels`` are thumbnails."""
    parts, top = [_TEXT.format(0, 14, "start", title)], 42.0
    for place, (name, points) in enumerate(measures.items()):
        width = (_WIDTH + 20) / len(measures)
        parts.append(_chart(name, points, place * width, top, width - 20))
    top += _CHART + 42 if measures else 0
    if kernels is not None:
        rows, columns = tiles.arrangement(len(kernels))
        cell, left = _HALF / columns, _WIDTH - _HALF if curves else 0
        if curves:
            parts.append(
                _TEXT.format(0, top - 6, "start", "Frequency responses; grey is the start")
            )
            for row, column in zip(*np.divmod(np.arange(len(kernels)), columns), strict=True):
                parts.append(_BOX.format(column * cell, top + row * cell, cell - 2, cell - 2))
            for heights, colour in ((curves[2], GREY), (curves[1], BLUE)):
                x, y = tiles.in_cells(curves[0], heights, columns)
                parts.append(_path(x * cell, top - y * cell, colour))
        parts.append(_TEXT.format(left, top - 6, "start", "Kernels at the selected node"))
        image = Markup('<image x="{}" y="{}" width="{}" height="{}" href="{}"/>')
        png = _png(tiles.mosaic(kernels, (rows, columns)))
        parts.append(image.format(left, top, _HALF, rows * cell, png))
        top += rows * cell
    frame = Markup(
        '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" '
        'font-family="sans-serif" font-size="13" fill="{2}">{3}</svg>'
    )
    return str(frame.format(_WIDTH, round(top), GREY, Markup().join(parts)))


def _chart(name: str, points: Floats, left: float, top: float, width: float) -> Markup:
    parts = [_TEXT.format(left, top - 6, "start", name), _BOX.format(left, top, width, _CHART)]
    if len(points):
        low, high = points.min(axis=0), points.max(axis=0)
        x, y = ((points - low) / np.where(high > low, high - low, 1)).T
        right = left + width
        parts += [
            _path(left + x * width, top + _CHART - 3 - y * (_CHART - 6), BLUE),
            _TEXT.format(right, top - 6, "end", f"range {low[1]:.3g} to {high[1]:.3g}"),
            _TEXT.format(right, top + _CHART + 14, "end", f"step {high[0]:,.0f}"),
        ]
    return Markup().join(parts)


def _path(x: Floats, y: Floats, colour: str) -> Markup:
    """NaN lifts the pen."""
    points = " ".join(map("{:.1f},{:.1f}".format, x.tolist(), y.tolist(), strict=False))
    runs = " ".join(f"M{run}" for run in map(str.strip, points.split("nan,nan")) if run)
    return Markup('<path d="{}" fill="none" stroke="{}" stroke-width="1.2"/>').format(runs, colour)


def _png(codes: Ints) -> str:
    image, file = Image.fromarray(codes), io.BytesIO()
    channels = [value for colour in tiles.PALETTE for value in _rgba(colour)]
    image.putpalette(channels, "RGBA")
    image.save(file, "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def _rgba(colour: str) -> tuple[int, ...]:
    return (*ImageColor.getrgb(colour), 255)[:4]
