"""What the constructions panel draws: node colours and labels, pictures, and the edge weights."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.transform import transform

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import counted
from gcnn_engine.graphs.graph import Graph
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import BLUE, CATEGORIES, DIVERGING, GREY
from viz_gcnn.plots.curves import frame, hv
from viz_gcnn.plots.figures import named_source, picture

_MAX_LABELS = 3_000
_SHADES = np.linspace(0, 255, 12).round().astype(int)
# Keep, commonest first, each label that has room at the present zoom.
_THIN = """
const {x_range: xr, y_range: yr, inner_width: width, inner_height: height} = plot
const {x, y, name} = labels.data
const boxes = []
labels.data.text = Array.from(name, (text, i) => {
  const left = (x[i] - xr.start) / (xr.end - xr.start) * width
  const top = (y[i] - yr.start) / (yr.end - yr.start) * height
  const half = 3.3 * text.length + 1
  if (!(left > 0 && left < width && top > 0 && top < height)) return ''
  if (boxes.some(([l, t, h]) => Math.abs(l - left) < h + half && Math.abs(t - top) < 12)) return ''
  boxes.push([left, top, half])
  return text
})
labels.change.emit()
"""


def paint_components(canvas: GraphCanvas, graph: Graph) -> None:
    """A colour for each of the largest components, and grey for the rest."""
    sizes = np.bincount(graph.components)
    ranked = np.argsort(-sizes, kind="stable")
    labels = [f"{rank + 1}: {counted(sizes[c], 'node')}" for rank, c in enumerate(ranked[:7])]
    labels[0] = f"component {labels[0]}"
    colours = [*CATEGORIES[: len(labels)], GREY]
    codes = np.minimum(np.argsort(ranked), len(labels))[graph.components]
    if len(sizes) > len(labels):
        labels.append("smaller ones")
    canvas.set_categories(codes, labels, colours, title="component")


def shrink_nodes(canvas: GraphCanvas) -> None:
    """Let the edges show between clustered points, at a size that does not change with k."""
    graph = canvas.graph
    if graph and graph.n_nodes <= canvas.max_nodes and graph.n_edges <= canvas.max_edges:
        width = np.ptp(canvas.xy, axis=0).max() / (4 * np.sqrt(graph.n_nodes) + 30)
        canvas.viewport.configure(float(width) or 1.0, reporting=False)


def paint_colours(canvas: GraphCanvas, colours: Floats) -> None:
    """Give each node its own (red, green, blue), to the nearest of 12 shades of each."""
    shades = _SHADES[(colours.clip(0, 1) * (len(_SHADES) - 1)).round().astype(int)]
    used, codes = np.unique(shades @ [1 << 16, 1 << 8, 1], return_inverse=True)
    palette = [f"#{colour:06x}" for colour in used]
    canvas.set_categories(codes, palette, palette, title="colour")


class Labels:
    """The nodes' names on a canvas. More appear on zooming in."""

    def __init__(self, canvas: GraphCanvas) -> None:
        plot, self._canvas = canvas.figure, canvas
        self._labels = named_source(f"{plot.name}-labels", "x", "y", "name", "text")
        plot.text(
            source=self._labels,
            text_align="center",
            text_font_size="11px",
            text_color="#1d2329",
            background_fill_color="#ffffff",
            background_fill_alpha=0.75,
            y_offset=transform("x", canvas.viewport.sizes(self._labels, "-0.65 * size - 3")),
        )
        thin = models.CustomJS(args={"plot": plot, "labels": self._labels}, code=_THIN)
        self._labels.js_on_change("data", thin)
        plot.y_range.js_on_change("start", thin)
        plot.x_range.js_on_change("start", thin)

    def show(self, visible: bool) -> None:
        assert self._canvas.graph is not None
        count = _MAX_LABELS if visible else 0
        names = [str(name)[:30] for name in self._canvas.graph.names[:count]]
        x, y = self._canvas.xy[:count].T
        self._labels.data = {"x": x, "y": y, "name": names, "text": [""] * len(names)}


class Gallery:
    """Images in rows of four. Those with negative values get the diverging colours."""

    def __init__(self, name: str) -> None:
        self.figure = picture(name, padding=0, match_aspect=True, min_border=4)
        self._images = named_source(f"{name}-images", "image", "x", "y", "dw", "dh")
        self.figure.image_rgba("image", "x", "y", "dw", "dh", source=self._images)

    def show(self, images: list[Floats]) -> None:
        row, column = np.divmod(np.arange(len(images)), 4)
        self._images.data = {
            "image": [_rgba(image) for image in images],
            "x": 1.06 * column,
            "y": -1.06 * row,
            "dw": [image.shape[1] / max(image.shape[:2]) for image in images],
            "dh": [image.shape[0] / max(image.shape[:2]) for image in images],
        }


def _rgba(image: Floats) -> Any:
    if image.min() < 0:
        palette = np.array([list(bytes.fromhex(colour[1:7])) for colour in DIVERGING])
        channels = palette[((image / np.abs(image).max() + 1) * 127).astype(int)]
    else:
        channels = np.atleast_3d(image.clip(0, 1) * 255)
    rgba = np.full((*image.shape[:2], 4), 255, dtype=np.uint8)
    rgba[..., :3] = channels[::-1]
    return rgba.view(np.uint32)[..., 0]


def histograms(graph: Graph) -> tuple[Any, Any]:
    """How the edge weights, and the numbers of neighbours, are spread."""
    weights, counts = graph.edges()[2], graph.neighbour_counts
    by_weight = np.histogram(weights, 25, (0, float(weights.max(initial=1))))
    width = int(counts.max()) // 40 + 1
    by_count = np.histogram(counts, np.arange(-0.5, counts.max() + width + 1, width))
    look = {"line_width": 0, "alpha": 0.9, "axiswise": True}
    return (
        hv.Histogram(by_weight, kdims="weight", vdims="edges").opts(
            **frame("weights", color=BLUE, **look)
        ),
        hv.Histogram(by_count, kdims="neighbours", vdims="nodes").opts(
            **frame("spread", color=GREY, **look)
        ),
    )
