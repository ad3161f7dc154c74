"""Small multiples as arrays: signals as thumbnails, and curves in cells."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from gcnn_engine.base.arrays import Floats, Ints
from viz_gcnn.plots.colours import DIVERGING, GREY, Scale

#: Pixels along a thumbnail, and along its cell, which has room for a caption at the top.
SIDE, CELL = 56, 74
_LEFT, _TOP = 9, 15
#: Code 0 is empty, 1 a node with no value, and the rest run from −1 to 1.
PALETTE = ("#00000000", f"{GREY}30", *DIVERGING[1:-1])
_MAX_POINTS = 20_000


def arrangement(count: int, columns: int | None = None) -> tuple[int, int]:
    """Rows and columns of a sheet that is about twice as wide as it is high."""
    columns = columns or max(min(count, math.ceil(math.sqrt(2 * count))), 4)
    return max(-(-count // columns), 1), columns


def stencil(xy: Floats, owners: Ints, around: Ints | None = None) -> Ints:
    """For each pixel of a thumbnail, the owner of the nearest point of ``xy``, or −1 if far off.

    So a pooled node fills the area of its members. ``around`` frames these owners only.
    """
    framed = xy if around is None else xy[np.isin(owners, around)]
    low, high = framed.min(axis=0), framed.max(axis=0)
    middle, half = (low + high) / 2, (high - low).max() / 2 or np.ptp(xy) / 20 or 1.0
    near = np.flatnonzero((np.abs(xy - middle) <= 1.5 * half).all(axis=1))
    near = near[:: len(near) // _MAX_POINTS + 1]
    tree = KDTree(xy[near])
    gap = float(np.median(tree.query(xy[near[:: len(near) // 500 + 1]], [2])[0]))
    gap = min(gap, float(half))
    half += gap / 2
    along = (np.arange(SIDE) + 0.5) * 2 * half / SIDE - half
    pixels = np.stack(np.meshgrid(along, along[::-1]), axis=-1) + middle
    distances, nearest = tree.query(pixels)
    return np.where(distances <= max(0.72 * gap, 2.4 * half / SIDE), owners[near[nearest]], -1)


def thumbnails(where: Ints, values: Floats, nodes: Ints | None = None) -> Ints:
    """Codes of `PALETTE` for rows of ``values`` in [−1, 1], on the stencil ``where``.

    A column belongs to each of ``nodes``, or to each node in turn.
    """
    columns = where
    if nodes is not None:
        order = np.argsort(nodes)
        columns = order[np.searchsorted(nodes, where, sorter=order) % len(nodes)]
    picked = values[:, columns]
    if nodes is not None:
        picked = np.where(nodes[columns] == where, picked, np.nan)
    codes = np.where(np.isfinite(picked), 128.5 + 126 * picked.clip(-1, 1), 1)
    return np.where(where < 0, 0, codes).astype(np.uint8)


def unit_stencil(count: int) -> Ints:
    """A stencil for values that belong to no node: squares in reading order."""
    side = math.ceil(math.sqrt(count))
    along = np.arange(SIDE) * side // SIDE
    where = along[:, None] * side + along
    return np.where(where < count, where, -1)


def scale_of(values: Floats) -> Scale:
    """Centred on zero, unless the values lie far to one side of it, as kelvins do."""
    centred, spanning = Scale.centred(values), Scale.spanning(values)
    far = spanning.high - spanning.low < centred.high / 2
    return Scale(spanning.low, spanning.high, DIVERGING) if far else centred


def scaled(values: Floats, scale: Scale | None = None) -> Floats:
    """From ``scale``, which is `scale_of` unless given, to [−1, 1]."""
    scale = scale or scale_of(values)
    return np.asarray(2 * (values - scale.low) / (scale.high - scale.low) - 1)


def rooted(kernels: Floats) -> Floats:
    """Each row in [−1, 1]. A root keeps the rings visible beside the far stronger centre."""
    sizes = np.abs(kernels)
    shares = sizes / sizes.max(axis=1, keepdims=True, initial=1e-30)
    return np.asarray(np.sign(kernels) * np.sqrt(shares))


def mosaic(tiles: Sequence[Ints] | Ints, shape: tuple[int, int]) -> Ints:
    """Thumbnails as one image, in reading order."""
    rows, columns = shape
    cells = np.zeros((rows * columns, CELL, CELL), dtype=np.uint8)
    if len(tiles):
        cells[: len(tiles), _TOP : _TOP + SIDE, _LEFT : _LEFT + SIDE] = tiles
    return cells.reshape(rows, columns, CELL, CELL).swapaxes(1, 2).reshape(rows * CELL, -1)


def in_cells(x: Floats, heights: Floats, columns: int) -> tuple[Floats, Floats]:
    """Rows of ``heights`` in [−1, 1] as one line, broken by NaN. Cells are 1 wide; y points up."""
    keep = np.unique(np.linspace(0, len(x) - 1, min(len(x), 200)).round().astype(int))
    along = np.append((x[keep] - x[0]) / (x[-1] - x[0] or 1), np.nan)
    row, column = np.divmod(np.arange(len(heights))[:, None], columns)
    ups = 0.4 * np.pad(heights[:, keep], ((0, 0), (0, 1))) - row - 0.55
    ups[:, -1] = np.nan
    return (column + 0.07 + 0.86 * along).ravel().astype("f4"), ups.ravel().astype("f4")
