"""Nodes and edges as pixels, for graphs too large to send to a browser one by one."""

from dataclasses import astuple, dataclass

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.jit import kernel

#: Pixels of line drawn for one picture. Past it, an even sample of the edges looks the same.
_INK = 30_000_000


@dataclass(frozen=True)
class Window:
    """The part of the drawing in sight, and its size in pixels."""

    x0: float
    y0: float
    x1: float
    y1: float
    width: int
    height: int

    def close_to(self, other: Window) -> bool:
        """Whether a picture drawn for ``other`` would do for this window."""
        pixel = (self.x1 - self.x0) / self.width
        return bool(np.allclose(astuple(self), astuple(other), rtol=0, atol=pixel / 2))

    def contains(self, xy: Floats) -> Ints:
        x, y = xy.T
        return np.flatnonzero((x >= self.x0) & (x <= self.x1) & (y >= self.y0) & (y <= self.y1))

    def pixels(self, xy: Floats) -> Floats:
        scale = (self.width / (self.x1 - self.x0), self.height / (self.y1 - self.y0))
        return np.asarray((xy - (self.x0, self.y0)) * scale, dtype=np.float32)

    def cells(self, xy: Floats, size: int) -> tuple[Ints, tuple[int, int]]:
        """Each point's place in a flattened image whose cells are ``size`` pixels wide."""
        shape = (max(self.height // size, 1), max(self.width // size, 1))
        scaled = self.pixels(xy) * (shape[1] / self.width, shape[0] / self.height)
        column, row = np.minimum(scaled.astype(np.int32), (shape[1] - 1, shape[0] - 1)).T
        return row * shape[1] + column, shape

    def placed(self, image: Floats | Ints | None) -> dict[str, list[object]]:
        """The columns that make Bokeh stretch ``image`` over the window."""
        box = {"x": self.x0, "y": self.y0, "dw": self.x1 - self.x0, "dh": self.y1 - self.y0}
        return {k: [] if image is None else [v] for k, v in (box | {"image": image}).items()}


def node_image(cells: Ints, shape: tuple[int, int], values: Floats, peaks: bool) -> Floats:
    """Each cell shows one of its values.

    With ``peaks`` it is the greatest in size, so that a narrow peak is never lost. Otherwise it is
    any of them, so that each category covers its true share of the picture.
    """
    image = np.full(shape, np.nan, dtype=np.float32)
    _fill(image.ravel(), cells, values, peaks)
    return image


def crossing(window: Window, pixels: Floats, sources: Ints, targets: Ints) -> Ints:
    """The edges whose bounding boxes meet the window."""
    x, y = pixels.T
    sides = np.zeros(len(pixels), dtype=np.uint8)
    for bit, beyond in enumerate((x < 0, x > window.width, y < 0, y > window.height)):
        sides |= beyond.view(np.uint8) << bit
    return np.flatnonzero(sides[sources] & sides[targets] == 0)


def edge_image(window: Window, pixels: Floats, sources: Ints, targets: Ints) -> Ints:
    """How much edge passes through each pixel, on a logarithmic scale from 0 to 255."""
    sample = slice(None, None, len(sources) // 1000 + 1)
    lengths = np.abs(pixels[sources[sample]] - pixels[targets[sample]]).max(axis=1)
    stride = int(np.minimum(lengths, window.width).mean() * len(sources) / _INK) + 1
    counts = np.zeros((window.height, window.width), dtype=np.float32)
    _lines(counts, pixels, sources, targets, stride)
    return np.asarray(np.log1p(counts) * (255 / np.log1p(counts.max(initial=8))), dtype=np.uint8)


@kernel
def _fill(image: Floats, cells: Ints, values: Floats, peaks: bool) -> None:
    for node in range(len(cells)):
        if not np.isnan(values[node]) and not (
            peaks and abs(image[cells[node]]) >= abs(values[node])
        ):
            image[cells[node]] = values[node]


@kernel
def _lines(counts: Floats, pixels: Floats, sources: Ints, targets: Ints, stride: int) -> None:
    height, width = counts.shape
    for edge in range(0, len(sources), stride):
        x, y = pixels[sources[edge], 0], pixels[sources[edge], 1]
        dx, dy = pixels[targets[edge], 0] - x, pixels[targets[edge], 1] - y
        first, last = 0.0, 1.0  # the share of the edge that lies in the window
        if dx:
            first = max(first, min(-x / dx, (width - x) / dx))
            last = min(last, max(-x / dx, (width - x) / dx))
        if dy:
            first = max(first, min(-y / dy, (height - y) / dy))
            last = min(last, max(-y / dy, (height - y) / dy))
        steps = int(max(abs(dx), abs(dy)) * (last - first)) + 1 if first <= last else 0
        for step in range(steps):
            along = first + (last - first) * (step + 0.5) / steps
            column, row = int(x + along * dx), int(y + along * dy)
            if 0 <= column < width and 0 <= row < height:
                counts[row, column] += 1
