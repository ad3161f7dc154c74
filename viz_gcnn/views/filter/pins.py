"""One filter at several nodes, and on a grid beside an ordinary 5×5 kernel."""

import panel as pn

from gcnn_engine.base.errors import counted
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.experiments import patch_plot
from viz_gcnn.state.filter.comparisons import MAX_PINS, FilterState, Pinned
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.pages import ResultPage


class PinsPage(ResultPage[FilterState]):
    key = "pins"

    def __init__(self, view: View, state: FilterState) -> None:
        super().__init__(view, state)
        self._map = view.canvas("pins", on_tap=state.pin)
        self._canvases = [
            view.canvas(f"pin-{place}", on_tap=lambda _: None, toolbar_location=None)
            for place in range(MAX_PINS)
        ]
        self._captions = [widgets.Text(min_height=40) for _ in self._canvases]
        self._patches = [
            widgets.Chart(sizing_mode="fixed", width=140, height=140) for _ in range(2)
        ]
        self._verdict = widgets.Text()
        titles = "An ordinary 5×5 kernel", "The nearest graph filter"
        pairs = zip(map(widgets.heading, titles), self._patches, strict=True)
        self._angle = widgets.slider(state.param.angle, "Direction, in degrees")
        patches = pn.Row(*(pn.Column(*pair, width=185) for pair in pairs))
        self._on_grid = pn.Column(patches, self._verdict, sizing_mode="stretch_width")
        self._elsewhere = pn.Column(
            widgets.Text(
                "The coefficients are the same in all three. The shapes differ because each node "
                "has a different neighbourhood. On a grid they are the same, as in an ordinary CNN."
            ),
            widgets.button(
                "Open the pixel grid",
                lambda: self.workspace.open("grid"),
                "Make the 28×28 grid the graph of every tab.",
            ),
            sizing_mode="stretch_width",
        )
        hint = widgets.Text(
            "Click the map to pin a node. The last three stay.", muted=True, margin=8
        )
        self.controls = [hint, self._angle]
        kernels = zip(self._captions, map(view.pane, self._canvases), strict=True)
        top = pn.Row(*(widgets.stack(*pair) for pair in kernels), sizing_mode="stretch_both")
        bottom = pn.Row(
            widgets.stack(view.pane(self._map)),
            widgets.stack(self._on_grid, self._elsewhere, share=2),
            height=235,
            sizing_mode="stretch_width",
        )
        self.columns = [widgets.stack(top, bottom)]
        self.follow(self._draw, state.param.pinned)
        view.draw(self._draw_patches, state.param.pinned, state.param.angle)

    def clear(self) -> None:
        self._map.set_graph(self.workspace.graph, self.workspace.xy)
        self._map.select([])
        for canvas, caption in zip(self._canvases, self._captions, strict=True):
            canvas.figure.visible = False
            caption.say("The kernel appears once it has been computed.")

    def _draw(self, pinned: Pinned) -> None:
        graph, xy = pinned.graph, self.workspace.xy
        self._map.set_graph(graph, xy)
        self._map.select([kernel.support.nodes[0] for kernel in pinned.kernels])
        scale = Scale.centred(*(kernel.values for kernel in pinned.kernels))
        radius = max(kernel.radius() for kernel in pinned.kernels) + 1
        for place, (canvas, caption) in enumerate(zip(self._canvases, self._captions, strict=True)):
            canvas.figure.visible = place < len(pinned.kernels)
            if place >= len(pinned.kernels):
                caption.say("Click the map to pin another node.")
                continue
            kernel = pinned.kernels[place]
            near = kernel.support.nodes[kernel.support.hops <= radius]
            canvas.set_graph(graph.subgraph(near), xy[near])
            canvas.set_values(kernel.masked()[near], scale, "kernel")
            canvas.select(0)
            caption.say(
                key_of(canvas.figure.name, "Node <b>{}</b>, with {}: the nearest {}"),
                graph.names[near[0]],
                counted(graph.neighbour_counts[near[0]], "neighbour"),
                counted(kernel.support.hops[len(near) - 1], "hop"),
            )

    def _draw_patches(self) -> None:
        on_grid = self.workspace.graph.grid_shape is not None
        self._on_grid.visible = self._angle.visible = on_grid
        self._elsewhere.visible = not on_grid
        if on_grid:
            target, nearest, captured = self.state.oriented()
            self._patches[0].show(patch_plot("ordinary-kernel", target))
            self._patches[1].show(patch_plot("nearest-kernel", nearest))
            self._verdict.say(
                "The best graph filter captures <b>{:.0%}</b> of it. A graph filter has no sense "
                "of direction, which is the paper's first reason for trailing the CNN.",
                captured,
            )
