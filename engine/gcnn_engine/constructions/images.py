"""An image as a signal on a graph: its pixels, some of them, superpixels, or a sphere."""

import io
import os
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.base.extras import optional
from gcnn_engine.base.foreign import detached
from gcnn_engine.base.limits import MAX_NODES, check_size
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import knn_graph
from gcnn_engine.graphs.regular import grid_graph
from gcnn_engine.io.files import File, Source, load, parsing

Nodes = Literal["grid", "subsample", "superpixels", "sphere"]

MAX_PIXELS = 80_000_000
#: The sizes in Bruna et al. (2014), and the usual one for MNIST superpixels.
DEFAULT_NODES = {"subsample": 400, "superpixels": 75, "sphere": 4096}
_FORMATS = ("PNG", "JPEG", "GIF", "BMP", "WEBP", "TIFF", "PPM")
_LUMA = np.array([0.299, 0.587, 0.114])


@dataclass(frozen=True, eq=False)
class ImageSampling:
    """A graph, and the linear map that takes any image of one size onto its nodes."""

    graph: Graph
    #: (nodes, pixels).
    matrix: sparse.csr_array

    def signals(self, images: ArrayLike) -> Floats:
        """(images, pixels) or (images, rows, columns) as (images, nodes)."""
        stack = np.asarray(detached(images))
        if stack.ndim < 2 or np.prod(stack.shape[1:]) != self.matrix.shape[1]:
            raise InputError(
                f"Expected images of {self.matrix.shape[1]:,} pixels, not the shape {stack.shape}."
            )
        signals = np.asarray(stack.reshape(len(stack), -1) @ self.matrix.T)
        return signals.astype(np.result_type(stack, np.float32), order="C")


def read_image(source: Source, longest: int | None = None) -> Floats:
    """A picture as (rows, columns) or (rows, columns, 3) from 0 to 1, upright and on white.

    It is shrunk, if need be, until no side has more than ``longest`` pixels.
    """
    from PIL import Image, ImageOps, UnidentifiedImageError

    file = load(source)
    with parsing(file, "a picture"):
        try:
            opened = Image.open(io.BytesIO(file.data), formats=_FORMATS)
        except UnidentifiedImageError:
            raise InputError(f"{file.name} is not a picture ({', '.join(_FORMATS)}).") from None
        if opened.width * opened.height > MAX_PIXELS:
            raise InputError(f"{file.name} has more than the limit of {MAX_PIXELS:,} pixels.")
        box = None if longest is None else (check_integer("longest", longest, 1),) * 2
        opened.draft(None, box)  # a JPEG can be decoded small
        picture = ImageOps.exif_transpose(opened)
        if picture.mode[0] in "IF":  # 16 or 32 bits, which converting to 8 would clip
            picture = picture.convert("F")
            white = float(np.asarray(picture).max()) or 1.0
        else:
            paper = Image.new("RGBA", picture.size, "white")
            picture = Image.alpha_composite(paper, picture.convert("RGBA")).convert("RGB")
            white = 255
        if box:
            picture.thumbnail(box, Image.Resampling.BOX)
        pixels = np.asarray(picture, dtype=np.float64) / white
    return pixels[..., 0] if pixels.ndim == 3 and (pixels == pixels[..., :1]).all() else pixels


def sample_image(
    image: ArrayLike | Source,
    nodes: Nodes = "grid",
    n_nodes: int | None = None,
    *,
    k: int = 8,
    seed: int = 0,
) -> ImageSampling:
    """The graph of ``image``, with the map that puts further images of this size on it.

    ``nodes``, ``n_nodes``, ``k`` and ``seed`` choose the graph, as in `image_graph`.
    """
    check_choice("nodes", nodes, get_args(Nodes))
    pixels = read_image(image) if isinstance(image, str | os.PathLike | File) else _checked(image)
    rows, columns = pixels.shape[:2]
    rng = np.random.default_rng(check_integer("seed", seed, 0))
    if nodes == "grid":
        graph = grid_graph(rows, columns, k=k)
        matrix = sparse.eye_array(rows * columns, format="csr")
    else:
        most = MAX_NODES if nodes == "sphere" else rows * columns
        wanted = min(DEFAULT_NODES[nodes], most) if n_nodes is None else n_nodes
        count = check_integer("The number of nodes", wanted, 1, most)
        if nodes == "superpixels":
            graph, matrix = _superpixels(pixels, count)
        else:
            make = _subsample if nodes == "subsample" else _sphere
            graph, matrix = make(rows, columns, count, k, rng)
    values = matrix @ pixels.reshape(rows * columns, -1)
    signals = {"brightness": values @ _LUMA if pixels.ndim == 3 else values[:, 0]}
    if pixels.ndim == 3:
        signals |= dict(zip(("red", "green", "blue"), values.T, strict=True))
    return ImageSampling(replace(graph, attributes=signals), matrix)


def image_graph(
    image: ArrayLike | Source,
    nodes: Nodes = "grid",
    n_nodes: int | None = None,
    *,
    k: int = 8,
    seed: int = 0,
) -> Graph:
    """A graph whose attributes hold ``image``, a file or (rows, columns[, 3]), and its brightness.

    ``nodes="grid"`` joins each pixel to its ``k`` nearest, and ``"subsample"`` does so for
    ``n_nodes`` pixels drawn with ``seed``. ``"superpixels"`` joins about ``n_nodes`` SLIC regions
    where they touch, each with its mean colour. ``"sphere"`` lays the picture over the top of
    ``n_nodes`` random points of the unit sphere.

    >>> image_graph(np.eye(28), "subsample").n_nodes
    400
    """
    return sample_image(image, nodes, n_nodes, k=k, seed=seed).graph


def _checked(image: ArrayLike) -> Floats:
    pixels = np.asarray(detached(image))
    shaped = pixels.size and (pixels.ndim == 2 or pixels.shape[2:] == (3,))
    if not shaped or pixels.dtype.kind not in "biuf" or not np.isfinite(pixels).all():
        raise InputError(
            "An image must be finite numbers of shape (rows, columns) or (rows, columns, 3); "
            f"this has the shape {pixels.shape}."
        )
    return pixels.astype(np.float64)


def _centres(pixels: Ints, rows: int, columns: int) -> Floats:
    row, column = np.divmod(pixels, columns)
    return np.column_stack([column, rows - 1.0 - row])


def _subsample(
    rows: int, columns: int, count: int, k: int, rng: np.random.Generator
) -> tuple[Graph, sparse.csr_array]:
    kept = np.sort(rng.choice(rows * columns, count, replace=False))
    title = f"{count:,} of {rows * columns:,} pixels"
    graph = knn_graph(_centres(kept, rows, columns), k, names=kept, title=title)
    return graph, sparse.eye_array(rows * columns, format="csr")[kept]


def _superpixels(pixels: Floats, count: int) -> tuple[Graph, sparse.csr_array]:
    slic = optional("skimage.segmentation", "Finding superpixels").slic
    check_size(pixels.shape[0] * pixels.shape[1])
    report("Finding superpixels")
    # Colours are compared in Lab, whose lightness runs to 100; grey levels run to 1.
    grey = {"compactness": 0.3, "channel_axis": None}
    options = {"compactness": 15} if pixels.ndim == 3 else grey
    labels = np.unique(slic(pixels, count, **options), return_inverse=True)[1]
    labels = labels.reshape(pixels.shape[:2])
    flat, sizes = labels.ravel(), np.bincount(labels.ravel())
    matrix = sparse.csr_array((1 / sizes[flat], (flat, np.arange(flat.size))))
    one = np.concatenate([labels[:, :-1].ravel(), labels[:-1].ravel()])
    other = np.concatenate([labels[:, 1:].ravel(), labels[1:].ravel()])
    graph = from_edges(
        one[one != other],
        other[one != other],
        n_nodes=len(sizes),
        undirected=True,
        positions=matrix @ _centres(np.arange(flat.size), len(pixels), pixels.shape[1]),
        title=f"{len(sizes):,} superpixels",
    )
    return replace(graph, notices=()), matrix


def _sphere(
    rows: int, columns: int, count: int, k: int, rng: np.random.Generator
) -> tuple[Graph, sparse.csr_array]:
    """Seen from above, the picture just spans the sphere. Values are interpolated bilinearly."""
    points = rng.standard_normal((count, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    radius = max(rows, columns) / 2
    row, column = (rows - 1) / 2 - radius * points[:, 1], (columns - 1) / 2 + radius * points[:, 0]
    matrix = sparse.csr_array((count, rows * columns))
    for down, right in np.ndindex(2, 2):
        r, c = np.floor(row).astype(int) + down, np.floor(column).astype(int) + right
        lit = np.flatnonzero((points[:, 2] > 0) & (r >= 0) & (r < rows) & (c >= 0) & (c < columns))
        share = (1 - np.abs(row - r)) * (1 - np.abs(column - c))
        matrix += sparse.csr_array((share[lit], (lit, (r * columns + c)[lit])), shape=matrix.shape)
    return knn_graph(points, k, title=f"Sphere of {count:,} points"), matrix
