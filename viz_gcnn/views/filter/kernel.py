"""The Filter tab's first page: one filter, seen from one node."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from gcnn_engine.base.errors import counted
from viz_gcnn.plots import hops
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.filter import coefficient_plot, energy_plot
from viz_gcnn.plots.handles import Handles
from viz_gcnn.state.filter.kernel import KernelPicture, KernelState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.filter.design import ResponseChart
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.pages import ResultPage


class KernelPage(ResultPage[KernelState]):
    key = "kernel"

    def __init__(self, view: View, state: KernelState) -> None:
        super().__init__(view, state)
        self.canvas = view.canvas("filter")
        self._rings = hops.HopRings(self.canvas)
        self._ringed: tuple[object, ...] = ()
        self._caption, self._key = widgets.Text(min_height=40), widgets.Text(muted=True)
        self._formula = widgets.Formula()
        self._response = ResponseChart(view, state, "response")
        self._theta = Handles("coefficient-handles", view.pushing(state.move_coefficient))
        self._coefficients = widgets.Chart(height=135, sizing_mode="stretch_width")
        self._energy = widgets.Chart(height=135, sizing_mode="stretch_width")
        self._radius = widgets.Text(margin=(6, 8, 0, 8))
        self._typed = pmui.TextInput(label="Coefficients θ₀, θ₁, …", size="small", **widgets.FIELD)
        self._typed.param.watch(self._coefficients_typed, "value")
        widgets.explained(
            self._typed, "Type numbers with commas between them; K becomes their count."
        )
        self._listed = ""

        self.controls = self._controls()
        self.advanced = [self._typed]
        self.columns = [
            widgets.stack(
                self._caption, self._formula, view.pane(self.canvas), self._key, share=1.7
            ),
            widgets.stack(
                *self._response.parts,
                widgets.Text("<b>Coefficients</b> (drag to edit)", margin=(6, 8, 0, 8)),
                self._coefficients,
                self._radius,
                self._energy,
            ),
        ]
        self.follow(self._draw_graph, state.param.picture, state.param.on_rings)
        self.follow(self._draw_charts, state.param.picture, state.param.eigenvalues, later=True)

    def clear(self) -> None:
        self.canvas.set_graph(self.workspace.graph, self.workspace.xy)
        self.canvas.clear()
        self._response.clear()
        self._formula.write("")
        self._key.say("")
        self._rings.show({})
        self._ringed = ()
        self._caption.say("The picture appears once the filter has been applied to this graph.")
        self._radius.say("<b>Energy per hop</b>")
        self._energy.visible = self._coefficients.visible = False

    def _controls(self) -> list[Any]:
        state, workspace = self.state, self.workspace
        explanation = "Add the terms one by one; each reaches one hop further."
        player = widgets.player("recurrence", "Term", explanation)
        formula = widgets.Text(muted=True)
        signal = widgets.select(workspace.param.signal, "Signal")

        def follow() -> None:
            last = workspace.K - 1
            k = last if state.term is None else min(state.term, last)
            player.param.update(end=max(last, 1), value=k, disabled=not last)
            signal.visible = state.show != "kernel"
            rule = ("x", "L̃x")[k] if k < 2 else "2L̃ T<sub>{1}</sub>x − T<sub>{2}</sub>x"
            formula.say("Term {0}: T<sub>{0}</sub>x = " + rule, k, k - 1, k - 2)

        def played(event: Any) -> None:
            state.term = None if event.new >= workspace.K - 1 else event.new

        follow()
        self.view.draw_later(follow, workspace.param.K, state.param.term, state.param.show)
        player.param.watch(played, "value")
        zoom_in, zoom_out = self.view.pushing(self._zoom), self.view.pushing(self.canvas.focus)
        table = "CSV", "filter.csv", state.table, "Download what is shown, a row a node."
        return [
            widgets.heading(state.param.term.label),
            player,
            formula,
            widgets.switch(state.param.alone, state.param.alone.label),
            widgets.heading("On the graph"),
            widgets.toggle(state.param.show),
            signal,
            widgets.switch(state.param.on_rings, state.param.on_rings.label),
            pn.Row(
                widgets.button("Zoom in", zoom_in, "Frame the nodes that the kernel reaches."),
                widgets.button("Zoom out", zoom_out, "Frame the whole graph."),
                self.view.when_ready(widgets.download(*table, margin=(5, 8)), "picture"),
                sizing_mode="stretch_width",
            ),
        ]

    def _draw_graph(self, picture: KernelPicture) -> None:
        canvas, graph = self.canvas, picture.graph
        kernel, is_new = picture.kernel, canvas.graph is not graph or not self._ringed
        extent = len(picture.reach.nodes) if self.state.on_rings else picture.term
        place = (graph, picture.node, extent, self.state.on_rings, picture.after is None)
        if place != self._ringed:
            self._ringed = place
            if self.state.on_rings:
                xy, rings = hops.by_hops(picture.reach, self.workspace.xy)
                canvas.set_graph(graph, xy)
            else:
                canvas.set_graph(graph, self.workspace.xy)
                marked = picture.after is None
                rings = hops.contours(kernel.support, canvas) if marked else {}
            self._rings.show(rings)
            canvas.select(picture.node)
        if picture.before is None or picture.after is None:
            scale = Scale.centred(kernel.values)
            canvas.set_values(kernel.masked(), scale, "kernel", hover={"hops": kernel.hops()})
            if is_new and not self.state.on_rings and graph.n_nodes > 10 * len(picture.reach.nodes):
                self._zoom()  # it would be a speck
        else:
            shown = picture.before if self.state.show == "signal" else picture.after
            canvas.set_values(shown, Scale.spanning(picture.before, picture.after), "signal")
        self._write_caption(picture)

    def _write_caption(self, picture: KernelPicture) -> None:
        lap, k = picture.design.lap, picture.term
        what = picture.part.capitalize() or "The filter"
        how = f"{lap.label.capitalize().replace('lap', 'Lap')}, λmax = {lap.lmax:.4g}."
        if picture.after is not None:
            filtered = f"filtered by {picture.part}" if picture.part else "filtered"
            done = "before filtering" if self.state.show == "signal" else filtered
            text = "<b>{}</b>, {}. Each filtered value is a weighted sum of the values within {}."
            self._caption.say(text, picture.signal, done, counted(k, "hop"))
            self._key.say(key_of("filter", "Before and after share one colour scale. {}"), how)
            return
        reached = len(picture.kernel.support.nodes)
        spent = picture.kernel.support.hops[-1] < k
        self._caption.say(
            "{}, applied to an impulse at node <b>{}</b>: it reaches <b>{}</b>, which is {} the "
            "{}. {}",
            what,
            lap.graph.names[picture.node],
            counted(k, "hop"),
            "all of" if reached == lap.n_nodes else f"{reached:,} of",
            counted(lap.n_nodes, "node"),
            f"No more lie beyond {counted(picture.kernel.support.hops[-1], 'hop')}: for a local "
            "filter, lower K."
            if spent and reached > 1
            else "Click another node to move it.",
        )
        key = "Pale discs are small values; grey dots are out of reach, so exactly 0. "
        self._key.say(key_of("filter", key + "Green rings count hops. {}"), how)

    def _draw_charts(self, picture: KernelPicture) -> None:
        theta, kernel = picture.design.filter.theta, picture.kernel
        self._response.show(picture.design, self.state.eigenvalues_of(picture.design.lap))
        self._formula.write(_series(picture))
        self._theta.place(range(len(theta)), theta)
        self._coefficients.show(self._theta.on(coefficient_plot(theta, picture.term)))
        self._energy.show(energy_plot(kernel, len(theta) - 1))
        self._radius.say(
            key_of("energy", "<b>Energy per hop</b>: 95% within {}"),
            counted(kernel.radius(), "hop"),
        )
        self._listed = self._typed.value = ", ".join(f"{value:.4g}" for value in theta)

    def _zoom(self) -> None:
        picture = self.state.picture
        if picture and picture.graph is self.canvas.graph:
            self.canvas.focus(picture.reach.nodes)

    def _coefficients_typed(self, event: Any) -> None:
        if event.new != self._listed:
            self.state.attempt(lambda: self.state.type_coefficients(event.new))


def _series(picture: KernelPicture) -> str:
    k, theta = picture.term, picture.design.filter.theta
    scaled = rf"\quad \tilde L = 2L/{widgets.tex(picture.design.lap.lmax)} - I"
    if picture.alone:
        return rf"y = T_{{{k}}}(\tilde L)\,x,{scaled}"
    terms = [
        rf"{widgets.tex(theta[i], 2)}\," + (f"T_{i}x" if i else "x") for i in range(min(k + 1, 3))
    ]
    written = " + ".join([*terms, r"\dots"] if k >= 3 else terms).replace("+ -", "- ")
    return rf"y = \sum_{{k=0}}^{{{k}}} \theta_k T_k(\tilde L)\,x = {written},{scaled}"
