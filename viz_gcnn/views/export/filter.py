"""The Filter tab as a saved page, in which K and the node can still be changed.

The page holds L̃ and each K's coefficients, and runs the recurrence itself. That is smaller than a
kernel for each K, and serves every node. The hop rings need Python, so it holds them ready made,
for the node that was selected.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import layouts, models

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import counted
from gcnn_engine.filters.locality import kernel_at
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.hops import ball
from gcnn_engine.spectra.density import spectrum
from viz_gcnn.plots import hops
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import BLUE, DIVERGING, GREY, ORANGE, SEQUENTIAL, Scale
from viz_gcnn.plots.filter import coefficient_plot, energy_plot, response_plot
from viz_gcnn.state.filter.design import DESIGN, Design, DesignState
from viz_gcnn.state.filter.kernel import KernelState
from viz_gcnn.state.settings import label_of
from viz_gcnn.state.workspace import MAX_K, Workspace
from viz_gcnn.views.export import document, script
from viz_gcnn.views.export.document import packed, words
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import mark

MAX_NODES, MAX_EDGES = 50_000, 500_000
_LEAST_TOP_K = 30
#: The settings that the page follows.
KEPT = (*DESIGN, "show")


def check_size(graph: Graph) -> None:
    document.check_fits(graph, "filter", MAX_NODES, MAX_EDGES)


def writer(state: KernelState) -> Callable[[], str]:
    """A function for a job to call, which makes the page of the filter as it is set now."""
    workspace = state.workspace
    graph, node, K = workspace.graph, workspace.node, workspace.K
    check_size(graph)
    designer = state.designer()
    choice = {name: getattr(state, name) for name in DESIGN if name != "laplacian"}
    # The signal may be the user's measurements, so it goes along only if it is on screen.
    signal = (workspace.signal, workspace.signal_values()) if state.shows_signal else None
    show = state.param.show.objects.index(state.show) if signal else 0

    def write() -> str:
        spare = DesignState(Workspace(graph), laplacian=designer().lap.kind, **choice)
        designs = []
        for spare.workspace.K in range(1, min(max(2 * K, _LEAST_TOP_K), MAX_K) + 1):
            designs.append(spare.designer()())
        label = label_of(spare.param.preset, spare.preset)
        return _page(label, designs, spare.workspace.xy, node, K, signal, show)

    return write


def _page(
    label: str,
    designs: list[Design],
    xy: Floats,
    node: int,
    K: int,
    signal: tuple[str, Floats] | None,
    show: int,
) -> str:
    design = designs[K - 1]
    lap, graph = design.lap, design.lap.graph
    kernel = kernel_at(design.filter, lap, node)
    canvas = document.draw_every_node(GraphCanvas("filter"), graph)
    canvas.set_graph(graph, xy)
    canvas.set_values(
        kernel.masked(), Scale.centred(kernel.values), "kernel", {"hops": kernel.hops()}
    )
    canvas.select(node)
    hops.HopRings(canvas)
    canvas.nodes.tags = [node]
    if not show and graph.n_nodes > 10 * len(kernel.support.nodes):
        # Not `focus`, which would drop the edges that it leaves out of sight.
        canvas.viewport.show(xy[kernel.support.nodes], 8 * canvas.spacing)

    slider = models.Slider(
        start=1, end=len(designs), value=K, show_value=False, name="K", sizing_mode="stretch_width"
    )
    shown = models.RadioButtonGroup(
        labels=["Kernel", "Signal", "Filtered"], active=show, visible=bool(signal), align="end"
    )
    scales = []
    if signal:
        spans = (Scale.spanning(signal[1], each.filter.apply(lap, signal[1])) for each in designs)
        scales = [[scale.low, scale.high, scale.palette == DIVERGING] for scale in spans]
    _, wanted, achieved = zip(*(each.curves() for each in designs), strict=True)
    caption, fit, radius = words(min_height=42, name="caption"), words(), words()
    note = words(min_height=40)
    back = models.Button(label="Back to the rings", visible=False, align="end")
    charts = {
        "response": document.chart(response_plot(*design.curves(), spectrum(lap))),
        "coefficients": document.chart(coefficient_plot(design.filter.theta)),
        "energy": document.chart(energy_plot(kernel, K - 1)),
    }
    matrix = lap.scaled
    data = {
        "starts": packed(matrix.indptr, np.int32),
        "columns": packed(matrix.indices, np.int32),
        "entries": packed(matrix.data, np.float64),
        "thetas": [packed(each.filter.theta, np.float64) for each in designs],
        "wanted": list(map(packed, wanted)),
        "achieved": list(map(packed, achieved)),
        "errors": [f"{each.error:.2g}" for each in designs],
        "signal": signal and packed(signal[1], np.float64),
        "signal_name": signal and signal[0],
        "scales": scales,
        "home": node,
        "rings": _rings(canvas, graph, node, len(designs)),
        "laplacian": f"The {lap.label}, λmax = {lap.lmax:.4g}.",
        "palettes": [list(SEQUENTIAL), list(DIVERGING)],
    }
    controls = {"slider": slider, "shown": shown, "back": back}
    texts = {"caption": caption, "note": note, "fit": fit, "radius": radius}
    drawn = {
        "nodes": canvas.nodes,
        "selected": document.part(canvas, "selected"),
        "lines": document.part(canvas, "rings"),
        "labels": document.part(canvas, "ring-labels"),
        "bar": canvas.figure.select_one(models.ColorBar),
    }
    draw = models.CustomJS(args=data | controls | texts | drawn | charts, code=script("filter"))
    slider.js_on_change("value", draw)
    shown.js_on_change("active", draw)
    document.on_click(canvas, draw)
    back.js_on_click(models.CustomJS(args={"nodes": canvas.nodes}, code=f"nodes.tags = [{node}]"))

    marks = mark("━", BLUE, "fit"), mark("╍", ORANGE, "wanted"), mark("▮", GREY, "eigenvalues")
    key = words("<b>Frequency response</b> &nbsp; " + key_of("response", "{} &nbsp;" * 3), *marks)
    left = [
        layouts.row(slider, shown, sizing_mode="stretch_width"),
        caption,
        canvas.figure,
        layouts.row(note, back, sizing_mode="stretch_width"),
    ]
    right = [key, charts["response"], fit, charts["coefficients"], radius, charts["energy"]]
    return document.html(
        f"A Chebyshev filter: {label[0].lower()}{label[1:]}",
        f"{graph.title}: {counted(graph.n_nodes, 'node')}, {counted(graph.n_edges, 'edge')}",
        layouts.row(
            document.stack(*left, share=1.7), document.stack(*right), sizing_mode="stretch_both"
        ),
        start=draw,
    )


def _rings(canvas: GraphCanvas, graph: Graph, node: int, count: int) -> list[dict[str, Any]]:
    """The rings for 0, 1, … hops, until the reach stops growing.

    Their points are counted from the node, so that float32 is enough wherever the graph lies.
    """
    found = []
    for reach in range(int(ball(graph, node, count - 1).hops[-1]) + 1):
        rings = hops.contours(ball(graph, node, reach), canvas)
        lines, labels = hops.columns(rings)
        dx, dy = (lines[axis] - at for axis, at in zip("xy", canvas.xy[node], strict=True))
        found.append({"dx": packed(dx), "dy": packed(dy), "labels": labels})
    return found
