"""The Filter tab as a saved page, in which K and the node can still be changed.

The page holds L̃ and each K's coefficients, and runs the recurrence itself. That is smaller than a
kernel for each K, and serves every node.
"""

from collections.abc import Callable

import numpy as np
from bokeh import layouts, models

from gcnn_engine.arrays import Floats
from gcnn_engine.errors import counted
from gcnn_engine.filters.density import spectrum
from gcnn_engine.filters.locality import kernel_at
from gcnn_engine.graphs.graph import Graph
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import BLUE, DIVERGING, GREY, ORANGE, SEQUENTIAL, Scale
from viz_gcnn.plots.filter import coefficient_plot, energy_plot, response_plot
from viz_gcnn.state.filter.design import PRESETS, Design, DesignState
from viz_gcnn.state.filter.kernel import KernelState
from viz_gcnn.state.workspace import MAX_K, Workspace
from viz_gcnn.views.export import document, script
from viz_gcnn.views.export.document import packed, words

MAX_NODES, MAX_EDGES = 50_000, 500_000
_LEAST_TOP_K = 30


def check_size(graph: Graph) -> None:
    document.check_fits(graph, "filter", MAX_NODES, MAX_EDGES)


def writer(state: KernelState) -> Callable[[], str]:
    """A function for a job to call, which makes the page of the filter as it is set now."""
    workspace = state.workspace
    graph, node, K = workspace.graph, workspace.node, workspace.K
    check_size(graph)
    designer = state.designer()
    choice = {name: getattr(state, name) for name in ("preset", "cut", "gains", "theta", "tight")}
    # The signal may be the user's measurements, so it goes along only if it is on screen.
    signal = None if state.show == "kernel" else (workspace.signal, workspace.signal_values())
    show = state.param.show.objects.index(state.show)

    def write() -> str:
        spare = DesignState(Workspace(graph), laplacian=designer().lap.kind, **choice)
        designs = []
        for spare.workspace.K in range(1, min(max(2 * K, _LEAST_TOP_K), MAX_K) + 1):
            designs.append(spare.designer()())
        label = next(label for label, name in PRESETS.items() if name == choice["preset"])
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
    story, fit, radius = words(min_height=42, name="story"), words(), words()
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
        "palettes": [list(SEQUENTIAL), list(DIVERGING)],
    }
    controls = {"slider": slider, "shown": shown, "story": story, "fit": fit, "radius": radius}
    drawn = {
        "nodes": canvas.nodes,
        "ring": document.part(canvas, "selected"),
        "bar": canvas.figure.select_one(models.ColorBar),
    }
    draw = models.CustomJS(args=data | controls | drawn | charts, code=script("filter"))
    slider.js_on_change("value", draw)
    shown.js_on_change("active", draw)
    document.on_click(canvas, draw)

    key = words(
        f'<b>Frequency response</b> &nbsp; <b style="color:{BLUE}">━</b> fit &nbsp;'
        f'<b style="color:{ORANGE}">╍</b> wanted &nbsp;<b style="color:{GREY}">▮</b> eigenvalues'
    )
    note = "Grey dots are out of reach, so exactly 0. Scroll to zoom. The {}, λmax = {:.4g}."
    left = [
        layouts.row(slider, shown, sizing_mode="stretch_width"),
        story,
        canvas.figure,
        words(note, lap.label, lap.lmax),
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
