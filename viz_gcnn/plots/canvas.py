"""The graph canvas that every tab draws on."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from bokeh import events, models
from bokeh.plotting import figure
from bokeh.transform import transform
from numpy.typing import ArrayLike, NDArray

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.graphs.graph import Graph
from viz_gcnn.plots import raster
from viz_gcnn.plots.colours import CATEGORIES, GREY, SELECTED, Scale
from viz_gcnn.plots.figures import FONT, named_source, plain_numbers, polyline
from viz_gcnn.plots.viewport import Viewport

#: With more nodes or edges than this in sight, they are drawn as an image.
MAX_VECTOR_NODES = 20_000
MAX_VECTOR_EDGES = 25_000
_MAX_LEGEND = 12
_FAINT = f"{GREY}99"
# On a zero-centred scale, small values are smaller discs too, so that they hide no large ones.
_SIZE = """Number.isNaN(x) ? Math.max(size / 4, 1.8) : scale.low != -scale.high ? size + 2
    : (size + 2) * (0.65 + 0.65 * Math.sqrt(Math.min(Math.abs(x) / scale.high, 1)))"""
_WRAPPED = """:host .bk-grid {
  display: flex; flex-wrap: wrap; justify-content: center; gap: 0 9px; line-height: 14px;
  width: auto; min-width: 0;
}"""
_NUMBER = "return Number.isNaN(value) ? '–' : String(Number(value.toPrecision(4)))"


class GraphCanvas:
    """One persistent Bokeh ``figure``. Recolouring sends four bytes a node and nothing else.

    A large graph is drawn as an image, and real nodes and edges come back on zooming in. Draw
    anything else on ``figure``, in the coordinates of ``xy``.
    """

    def __init__(
        self,
        name: str,
        on_tap: Callable[[int], None] | None = None,
        link: GraphCanvas | None = None,
        **options: Any,
    ) -> None:
        """``on_tap`` gets the clicked node. ``link`` is a canvas whose zoom this one shares."""
        self.pan, zoom = models.PanTool(), models.WheelZoomTool(zoom_on_axis=False)
        plot: Any = figure(
            name=name,
            x_range=link.figure.x_range if link else models.Range1d(),
            y_range=link.figure.y_range if link else models.Range1d(),
            x_axis_type=None,
            y_axis_type=None,
            tools=[self.pan, zoom, "reset"],
            active_scroll=zoom,
            outline_line_color=None,
            min_border=2,
            min_border_left=10,  # so that the numbers of two colour bars do not meet
            styles=FONT,
            **{"sizing_mode": "stretch_both", "toolbar_location": "right"} | options,
        )
        self.figure: Any = plot
        plot.toolbar.update(logo=None, autohide=True)
        self.viewport = Viewport(plot, self._moved)
        self.max_nodes, self.max_edges = MAX_VECTOR_NODES, MAX_VECTOR_EDGES
        self.graph: Graph | None = None
        self.xy: Floats = np.empty((0, 2))
        #: The nodes that are drawn one by one, in the order of the rows of ``nodes``.
        self.shown: Ints = np.empty(0, dtype=np.int64)
        self.nodes = named_source(f"{name}-nodes", "x", "y", "name", "v")
        self.edges = named_source(f"{name}-edges", "x", "y")
        self._ring = named_source(f"{name}-selected", "x", "y")
        self._edge_image, self._outline_image, self._node_image = (
            named_source(f"{name}-{part}", "image", "x", "y", "dw", "dh")
            for part in ("edge-image", "outline-image", "node-image")
        )
        self._mapper = models.LinearColorMapper(palette=[GREY], nan_color=_FAINT)
        self._image_mapper = models.LinearColorMapper(palette=[GREY], nan_color="#00000000")
        self._columns: dict[str, NDArray[Any]] = {}
        self._window = raster.Window(0, 0, 1, 1, 1, 1)
        self._cells: tuple[Ints, Ints, tuple[int, int]] | None = None
        self.spacing = 1.0
        self._on_tap, self._peaks = on_tap, False
        self._add_glyphs()
        self._add_guides()
        if on_tap:
            plot.on_event(events.Tap, self._tapped)

    def set_graph(self, graph: Graph, xy: Floats, keep_view: bool = False) -> None:
        """Draw ``graph`` with its nodes at ``xy``, uncoloured. The same pair again is free."""
        if graph is self.graph and xy is self.xy:
            return
        keep_view = keep_view and self.graph is not None
        self.graph, self.xy = graph, xy
        self._ends = graph.edges()[:2]
        self._columns = {"v": np.full(graph.n_nodes, np.nan, dtype=np.float32)}
        self._large = graph.n_nodes > self.max_nodes or graph.n_edges > self.max_edges
        self.spacing = _spacing(xy, *self._ends)
        self.viewport.configure(0.62 * self.spacing, reporting=self._large)
        if not keep_view:
            self._window = self.viewport.show(xy, self.spacing)
        self.select([])
        self._draw()

    def set_values(
        self,
        values: ArrayLike,
        scale: Scale | None = None,
        title: str = "value",
        hover: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Colour the nodes. NaN draws a small grey dot; ``hover`` adds rows to the tooltip."""
        values = np.asarray(values, dtype=np.float64)
        scale = scale or Scale.spanning(values)
        self._legend.visible, self._bar.visible = False, True
        self._bar.title = title
        self._peaks = scale.low == -scale.high
        self._paint(values, scale, (title, "@v{number}"), hover, None)

    def set_categories(
        self,
        codes: ArrayLike,
        labels: Sequence[str],
        colours: Sequence[str] = CATEGORIES,
        markers: Sequence[str] | None = None,
        title: str = "kind",
        hover: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        """Give node i the colour and Bokeh marker of ``labels[codes[i]]``; −1 is a grey dot."""
        codes = np.asarray(codes)
        palette = tuple(colours[code % len(colours)] for code in range(max(len(labels), 1)))
        listed = labels if len(labels) <= _MAX_LEGEND else []
        self._keys.data = _legend_rows(listed, palette, markers)
        self._legend.visible, self._bar.visible = bool(listed), False
        self._peaks = False
        self._label.args = {"labels": list(labels)}
        scale = Scale(-0.5, len(palette) - 0.5, palette)
        self._paint(
            np.where(codes < 0, np.nan, codes), scale, (title, "@{v}{label}"), hover, markers
        )

    def clear(self) -> None:
        """Take all colour off the nodes."""
        self.set_categories(np.full(len(self.xy), -1), [])

    def select(self, nodes: ArrayLike) -> None:
        """Ring these nodes."""
        x, y = self.xy[np.atleast_1d(np.asarray(nodes, dtype=np.int64))[:MAX_VECTOR_NODES]].T
        self._ring.data = {"x": x, "y": y}

    def focus(self, nodes: ArrayLike | None = None) -> None:
        """Zoom to these nodes, or out to the whole graph."""
        xy = self.xy if nodes is None else self.xy[np.atleast_1d(nodes)]
        self._moved(self.viewport.show(xy, 8 * self.spacing if nodes is not None else self.spacing))

    def reveal(self, node: int) -> None:
        """Bring ``node`` into sight."""
        self._moved(self.viewport.include(self.xy[node]))

    def nearest(self, x: float, y: float) -> int:
        """The node nearest to a point of the drawing."""
        return int((np.square(self.xy[:, 0] - x) + np.square(self.xy[:, 1] - y)).argmin())

    def _add_glyphs(self) -> None:
        plot = self.figure
        box = {"image": "image", "x": "x", "y": "y", "dw": "dw", "dh": "dh"}
        haze = [f"{GREY}{round(150 * (level / 255) ** 0.8):02x}" for level in range(256)]
        for source, mapper in (
            (self._edge_image, models.LinearColorMapper(palette=haze, low=0, high=255)),
            (self._outline_image, models.LinearColorMapper(palette=haze[::70][:3], low=0, high=2)),
            (self._node_image, self._image_mapper),
        ):
            plot.image(**box, source=source, color_mapper=mapper)
        self.edge_renderer = plot.line("x", "y", source=self.edges, color=GREY, alpha=0.55)
        dots = self.viewport.sizes(self.nodes, _SIZE)
        dots.args = {**dots.args, "scale": self._mapper}
        self._markers = models.CustomJSTransform(
            args={"markers": []}, v_func="return Array.from(xs, x => markers[x] ?? 'circle')"
        )
        outline = models.CustomJSTransform(
            v_func="return Float32Array.from(xs, x => Number.isNaN(x) ? 0 : 0.8)"
        )
        self.node_renderer = plot.scatter(
            "x",
            "y",
            source=self.nodes,
            size=transform("v", dots),
            fill_color=transform("v", self._mapper),
            line_color="#5f666e",
            line_width=0.7,
            line_alpha=transform("v", outline),
        )
        plot.scatter(
            "x",
            "y",
            source=self._ring,
            size=transform("x", self.viewport.sizes(self._ring, "size + 11")),
            fill_color=None,
            line_color=SELECTED,
            line_width=2.2,
            level="annotation",
        )

    def _add_guides(self) -> None:
        plot = self.figure
        self._label = models.CustomJSHover(args={"labels": []}, code="return labels[value] ?? '–'")
        self._number = models.CustomJSHover(code=_NUMBER)
        self._hover = models.HoverTool(renderers=[self.node_renderer], visible=False, limit=1)
        plot.add_tools(self._hover)
        self._bar = models.ColorBar(
            color_mapper=self._mapper,
            height=9,
            padding=4,
            visible=False,
            title_standoff=3,
            formatter=plain_numbers(),
        )
        plot.add_layout(self._bar, "below")
        self._keys = named_source(f"{plot.name}-legend", "label", "colour", "marker")
        self._keys.data = _legend_rows([], CATEGORIES, None)
        keys = plot.scatter(np.nan, np.nan, source=self._keys, color="colour", marker="marker")
        self._legend = models.Legend(
            items=[models.LegendItem(label={"field": "label"}, renderers=[keys])],
            stylesheets=[_WRAPPED],
            glyph_width=12,
            glyph_height=14,
            label_height=14,
            label_width=0,
            label_text_font_size="11.5px",
            label_standoff=3,
            location="center",
            padding=2,
            margin=2,
            visible=False,
        )
        plot.add_layout(self._legend, "below")

    def _paint(
        self,
        values: Floats,
        scale: Scale,
        row: tuple[str, str],
        hover: Mapping[str, ArrayLike] | None,
        markers: Sequence[str] | None,
    ) -> None:
        for mapper in (self._mapper, self._image_mapper):
            mapper.update(palette=scale.palette, low=scale.low, high=scale.high)
        self._markers.args = {"markers": list(markers or [])}
        self.node_renderer.glyph.marker = transform("v", self._markers) if markers else "circle"
        largest = np.finfo(np.float32).max
        columns = {"v": np.clip(values, -largest, largest).astype(np.float32)}
        tooltips = [("node", "@name")]
        formatters = {"@v": self._number, "@{v}": self._label}
        for place, (label, column) in enumerate((hover or {}).items()):
            columns[f"h{place}"] = array = np.asarray(column)
            tooltips.append((label, f"@h{place}" + ("{number}" if array.dtype.kind == "f" else "")))
            formatters[f"@h{place}"] = self._number
        self._hover.update(tooltips=[*tooltips, row], formatters=formatters)
        changed = {k: v for k, v in columns.items() if not _same(v, self._columns.get(k))}
        self._columns = columns
        if changed:
            self.nodes.data.update({key: column[self.shown] for key, column in changed.items()})
            self._draw_node_image()

    def _draw(self) -> None:
        assert self.graph is not None
        window, xy, (sources, targets) = self._window, self.xy, self._ends
        nodes: Ints = np.arange(len(xy))
        haze = None
        if self._large:
            nodes = window.contains(xy) if len(xy) > self.max_nodes else nodes
            pixels = window.pixels(xy)
            in_sight = raster.crossing(window, pixels, sources, targets)
            sources, targets = sources[in_sight], targets[in_sight]
            if len(in_sight) > self.max_edges:
                haze = raster.edge_image(window, pixels, sources, targets)
                sources = targets = sources[:0]
        self._edge_image.data = window.placed(haze)
        self.edges.data = polyline(xy[sources], xy[targets])
        self.edge_renderer.glyph.line_alpha = float(
            np.clip(60 / (len(sources) + 1) ** 0.55, 0.15, 0.6)
        )

        self._cells, outline = None, None
        if len(nodes) > self.max_nodes:
            size = int(
                np.clip(np.ceil(self.spacing * window.width / (window.x1 - window.x0)), 2, 7)
            )
            cells, shape = window.cells(xy[nodes], size)
            self._cells, nodes = (nodes, cells, shape), nodes[:0]
            outline = np.zeros(shape, dtype=np.uint8)
            outline.ravel()[cells] = 1
        self._outline_image.data = window.placed(outline)
        self.shown = nodes
        self.nodes.data = {
            "x": xy[nodes, 0],
            "y": xy[nodes, 1],
            "name": [str(name) for name in self.graph.names[nodes]],
            **{key: column[nodes] for key, column in self._columns.items()},
        }
        self._draw_node_image()

    def _draw_node_image(self) -> None:
        if self._cells:
            nodes, cells, shape = self._cells
            image = raster.node_image(cells, shape, self._columns["v"][nodes], self._peaks)
            self._node_image.data = self._window.placed(image)
        elif self._node_image.data["image"]:
            self._node_image.data = self._window.placed(None)

    def _moved(self, window: raster.Window) -> None:
        moved, self._window = not window.close_to(self._window), window
        if moved and self.graph is not None and self._large:
            self._draw()

    def _tapped(self, event: events.Event) -> None:
        if self.graph is not None and self._on_tap and isinstance(event, events.Tap):
            self._on_tap(self.nearest(event.x or 0.0, event.y or 0.0))


def _legend_rows(
    labels: Sequence[str], colours: Sequence[str], markers: Sequence[str] | None
) -> dict[str, list[str]]:
    """Always as many rows, since Bokeh may paint a legend before its glyph has the new data.

    The spare rows repeat the first, and a legend lists each label once.
    """
    rows = [row if row < len(labels) else 0 for row in range(_MAX_LEGEND)]
    return {
        "label": [labels[row] if labels else "" for row in rows],
        "colour": [colours[row] for row in rows],
        "marker": [markers[row] if markers else "circle" for row in rows],
    }


def _same(new: NDArray[Any], old: NDArray[Any] | None) -> bool:
    return old is not None and np.array_equal(new, old, equal_nan=new.dtype == old.dtype == "f")


def _spacing(xy: Floats, sources: Ints, targets: Ints) -> float:
    """The typical distance between a node and the next, in the drawing's units."""
    extent = np.ptp(xy, axis=0)
    even = max(np.sqrt(extent.prod() / len(xy)), extent.max() / len(xy)) or 1.0
    sample = slice(None, None, len(sources) // 5000 + 1)
    lengths = np.linalg.norm(xy[sources[sample]] - xy[targets[sample]], axis=1)
    return float(min(even, 1.3 * lengths.mean()) if lengths.any() else even)
