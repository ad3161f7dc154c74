"""The tabs' pictures as HoloViews objects that stand alone, and combine with a user's own."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

import gcnn_engine as ge
from gcnn_engine.base.arrays import Floats
from gcnn_engine.coarsening import Tree
from gcnn_engine.filters.base import Filter, Response, gains_of
from gcnn_engine.filters.chebyshev import Chebyshev
from gcnn_engine.filters.locality import kernel_at
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import Laplacian
from gcnn_engine.graphs.signals import as_signal
from gcnn_engine.spectra.density import spectrum
from viz_gcnn.plots import canvas, checkup, filter, raster
from viz_gcnn.plots import spectrum as spectra
from viz_gcnn.plots.colours import BLUE, GREY, ORANGE, SELECTED, Scale
from viz_gcnn.plots.curves import hv
from viz_gcnn.plots.figures import polyline

if TYPE_CHECKING:
    from gcnn_engine.checkup.report import CheckUp
    from gcnn_engine.training.runs.saved import SavedRun

#: Named so that in a layout two drawings zoom together, but not with a chart of x against y.
_PLANE = ["graph x", "graph y"]
#: In pixels. Two drawings with their colour bars fit a notebook cell.
_SIDE = 340
_ALONE = {"responsive": False, "width": 420, "height": 280, "toolbar": "above"}


def graph_plot(
    graph: Any, signal: Any = None, *, xy: ArrayLike | None = None, label: str = "signal"
) -> Any:
    """Whatever `as_graph` takes as ``graph``, coloured by a ``signal`` of shape (nodes,).

    ``xy`` is (nodes, 2), by default ``ge.layout(graph)``. ``label`` titles the colour bar.

    >>> from gcnn_engine import path_graph
    >>> plot = graph_plot(path_graph(3), [5, 6, 7]) * hv.Text(1, 0.2, "mine")
    >>> plot.Points.I["signal"].tolist()
    [5.0, 6.0, 7.0]
    """
    graph = ge.as_graph(graph)
    if signal is None:
        return _drawing(graph, _places(graph, xy), None, label)
    values = as_signal(graph, signal)
    if values.ndim != 1:
        raise ge.InputError("The signal must have one value a node.")
    return _drawing(graph, _places(graph, xy), values, label, Scale.spanning(values))


def kernel_plot(f: Filter, lap: Laplacian, node: int, *, xy: ArrayLike | None = None) -> Any:
    """The kernel of the filter ``f`` on the Laplacian ``lap``, at the position ``node``.

    Grey dots are out of its reach, so exactly 0. ``xy`` is (nodes, 2), as for `graph_plot`.
    """
    kernel, places = kernel_at(f, lap, node), _places(lap.graph, xy)
    ring = hv.Scatter(places[[node]], *_PLANE).opts(
        size=15, fill_alpha=0, line_color=SELECTED, line_width=2
    )
    scale = Scale.centred(kernel.values)
    return _drawing(lap.graph, places, kernel.masked(), "kernel", scale, ring)


def level_plot(tree: Tree, level: int, signal: Any = None, *, xy: ArrayLike | None = None) -> Any:
    """The graph on ``level`` of ``tree``, each node at the centre of its members.

    ``signal`` is (nodes of that level,), by default their sizes. ``xy`` is (nodes of level 0, 2).
    """
    level = tree.check_level(level)
    places = tree.centres(_places(tree.graphs[0], xy))[level]
    shown, label = (tree.sizes[level], "members") if signal is None else (signal, "signal")
    return graph_plot(tree.graphs[level], shown, xy=places, label=label)


def response_plot(f: Filter, lap: Laplacian, wanted: Response | None = None) -> Any:
    """The gain of the filter ``f`` at each frequency, over the eigenvalues of ``lap``.

    ``wanted`` is a function from frequencies to gains, and is drawn dashed.
    """
    grid = np.linspace(0, lap.lmax, 301)
    gains = f.response(lap, grid)
    aim = gains if wanted is None else gains_of(wanted, grid)
    return _alone(filter.response_plot(grid, aim, gains, spectrum(lap)))


def coefficient_plot(f: Chebyshev) -> Any:
    """A bar for each coefficient θ_k of the filter ``f``."""
    return _alone(filter.coefficient_plot(f.theta))


def energy_plot(f: Filter, lap: Laplacian, node: int) -> Any:
    """The percentage of the energy at each hop, for `kernel_plot`'s ``f``, ``lap`` and ``node``."""
    kernel = kernel_at(f, lap, node)
    return _alone(filter.energy_plot(kernel, len(kernel.energy) - 1))


def eigenvalue_plot(lap: Laplacian, marked: int = 0, d: int | None = None) -> Any:
    """The eigenvalues of ``lap``, or the ``d`` lowest. That of the mode ``marked`` is ringed."""
    return _alone(spectra.eigenvalue_plot(ge.eigenbasis(lap, d).values, marked))


def density_plot(lap: Laplacian, marked: float = 0.0) -> Any:
    """A histogram of the eigenvalues of ``lap``, with a line at the frequency ``marked``."""
    return _alone(spectra.density_plot(spectrum(lap), lap.lmax, marked))


def degree_plot(graph: Any) -> Any:
    """How many nodes of ``graph`` have each number of neighbours, on logarithmic axes."""
    return _alone(checkup.degree_plot(ge.as_graph(graph)), xlim=(0.8, np.nan))


def reach_plot(report: CheckUp) -> Any:
    """The percentage of the graph that K terms reach, from the ``report`` of `check_up`."""
    return _alone(checkup.reach_plot(report))


def pooling_plot(report: CheckUp) -> Any:
    """The nodes left and the padding at each depth, from the ``report`` of `check_up`."""
    return _alone(checkup.pooling_plot(report))


def loss_plot(run: SavedRun) -> Any:
    """The training and validation losses of a saved ``run`` by epoch, on a logarithmic axis."""
    history, axes = run.history, ("epoch", "loss")
    layers = [
        hv.Curve(list(history.losses), *axes, label="training").opts(color=BLUE),
        hv.Curve(list(history.validation_losses), *axes, label="validation").opts(color=ORANGE),
    ]
    return _alone(
        hv.Overlay(layers), logy=True, ylabel=run.schema.objective.loss_name, show_grid=True
    )


def score_plot(run: SavedRun) -> Any:
    """The validation score of a saved ``run`` by epoch: an accuracy from 0 to 1, say, or R²."""
    name = f"validation {run.schema.metric.label}"
    curve = hv.Curve(list(run.history.scores), "epoch", name).opts(color=ORANGE)
    return _alone(curve, show_grid=True)


def _alone(plot: Any, **options: Any) -> Any:
    """``plot`` with a size and tools of its own, and axes that make room for what is laid over it.

    ``*`` drops the options of an overlay and takes those of its layers, so each layer gets them.
    """
    given = plot.opts.get("plot", defaults=False).kwargs
    loose = {"xlim": (np.nan, np.nan), "ylim": (np.nan, np.nan), "padding": 0.05}
    look = given | _ALONE | loose | {"default_tools": ["pan", "wheel_zoom", "save", "reset"]}
    look |= options
    return plot.map(lambda layer: layer.opts(**look), hv.Element).opts(**look)


def _places(graph: Graph, xy: ArrayLike | None) -> Floats:
    places = ge.layout(graph) if xy is None else np.asarray(xy, dtype=np.float64)
    if places.shape != (graph.n_nodes, 2) or not np.isfinite(places).all():
        raise ge.InputError(f"xy must be {graph.n_nodes:,} rows of two finite numbers.")
    return places


def _drawing(
    graph: Graph,
    xy: Floats,
    values: Floats | None,
    label: str,
    scale: Scale | None = None,
    *over: Any,
) -> Any:
    """As on a canvas, too many edges or nodes become an image."""
    low, high = xy.min(axis=0), xy.max(axis=0)
    half, middle = 0.54 * (high - low).max() or 1.0, (low + high) / 2
    window = raster.Window(*(middle - half), *(middle + half), 2 * _SIDE, 2 * _SIDE)  # type: ignore[call-arg]
    box = {"bounds": (window.x0, window.y0, window.x1, window.y1), "kdims": _PLANE}
    sources, targets, _ = graph.edges()
    if len(sources) > canvas.MAX_VECTOR_EDGES:
        haze = raster.edge_image(window, window.pixels(xy), sources, targets)
        shades = [f"{GREY}{level * 150 // 255:02x}" for level in range(256)]
        edges = hv.Image(haze[::-1], vdims="edges", **box).opts(cmap=shades, clim=(0, 255))
    else:
        line = polyline(xy[sources], xy[targets])
        edges = hv.Curve((line["x"], line["y"]), *_PLANE).opts(color=GREY, alpha=0.5, line_width=1)

    colours = {}
    if scale:
        limits = {"clim": (scale.low, scale.high), "cmap": list(scale.palette)}
        colours = limits | {"colorbar": True, "clabel": label}
    values = np.zeros(len(xy)) if values is None else values
    peaks = scale is not None and scale.low == -scale.high
    if len(xy) > canvas.MAX_VECTOR_NODES:
        image = raster.node_image(*window.cells(xy, 3), values, peaks)
        nodes = [hv.Image(image[::-1], vdims=label, **box).opts(**colours or {"cmap": [BLUE]})]
    else:
        size, known = float(np.clip(0.55 * _SIDE / len(xy) ** 0.5, 3, 12)), ~np.isnan(values)
        table = (*xy[known].T, values[known], graph.names[known].map(str))
        look = {"color": label if scale else BLUE, "line_color": "#5f666e", "line_width": 0.4}
        nodes = [
            hv.Scatter(xy[~known], *_PLANE).opts(color=GREY, size=2),
            hv.Points(table, _PLANE, [label, "node"]).opts(
                size=size, tools=["hover"], **look | colours
            ),
        ]
    bare = {"xaxis": None, "yaxis": None, "show_frame": False}
    # The outer size, because a fixed frame is clipped once something is laid over the plot.
    square = {"width": _SIDE + (100 if scale else 10), "height": _SIDE + 25}
    limits = {"xlim": (window.x0, window.x1), "ylim": (window.y0, window.y1)}
    return _alone(hv.Overlay([edges, *nodes, *over]), **bare | square | limits)
