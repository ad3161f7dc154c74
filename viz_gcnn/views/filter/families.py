"""The filter families side by side: the same node, zoom and colour scale."""

from functools import partial
from typing import Any

import panel_material_ui as pmui

from gcnn_engine.base.errors import counted
from gcnn_engine.filters.experiments import FAMILIES, Trial
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.filter import energy_plot
from viz_gcnn.state.filter.comparisons import Comparison, FilterState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.pages import clear_when_stale


class FamiliesPage:
    def __init__(self, view: View, state: FilterState) -> None:
        self.state, self.workspace = state, state.workspace
        self._panels: list[_Panel] = []
        for place in range(len(state.families)):
            link = self._panels[0].canvas if place else None
            self._panels.append(_Panel(view, place, link))
            self._panels[-1].picker.param.watch(partial(self._picked, place), "value")
        caption = (
            "Each panel is one family's kernel at the selected node, for the response above. "
            "Free gains spread over the whole graph. Smooth gains stay roughly local. "
            "A polynomial is exactly local, and needs no eigenvectors."
        )
        self.controls, self.advanced = [widgets.Text(caption, muted=True, margin=8)], list[Any]()
        self.columns = [panel.column for panel in self._panels]
        view.draw(self._draw, state.param.comparison)
        clear_when_stale(
            view,
            state.param.mode,
            "families",
            lambda: state.comparison.graph if state.comparison else None,
            self._draw,
        )

    def _picked(self, place: int, event: Any) -> None:
        families = list(self.state.families)
        families[place] = event.new
        self.state.families = families

    def _draw(self) -> None:
        comparison: Comparison | None = self.state.comparison
        for panel, family in zip(self._panels, self.state.families, strict=True):
            panel.picker.value = family
            panel.canvas.set_graph(self.workspace.graph, self.workspace.xy)
        if comparison is None or comparison.graph is not self.workspace.graph:
            for panel in self._panels:
                panel.blank("The kernel appears once it has been computed.")
            return
        kernels = [trial.kernel for trial in comparison.trials if isinstance(trial, Trial)]
        scale = Scale.centred(*(kernel.values for kernel in kernels))
        hops = max((min(len(k.energy) - 1, 2 * k.radius() + 5) for k in kernels), default=1)
        for panel, trial in zip(self._panels, comparison.trials, strict=True):
            panel.canvas.select(comparison.node)
            panel.show(trial, scale, hops)


class _Panel:
    def __init__(self, view: View, place: int, link: GraphCanvas | None) -> None:
        self.picker = pmui.Select(
            label=f"Family {place + 1}", options=list(FAMILIES), size="small", **widgets.FIELD
        )
        widgets.explained(self.picker, "How this panel's filter is parametrised.")
        self.canvas = view.canvas(f"family-{place}", link=link, toolbar_location=None)
        self._facts = widgets.Text(muted=True, height=105)
        self._energy = widgets.Chart(height=125, sizing_mode="stretch_width")
        self.column = widgets.stack(self.picker, view.pane(self.canvas), self._energy, self._facts)

    def blank(self, template: str, *values: object) -> None:
        self._energy.visible = False
        self.canvas.clear()
        self._facts.say(template, *values)

    def show(self, trial: Trial | str, scale: Scale, hops: int) -> None:
        if isinstance(trial, str):
            self.blank("<b>Declined.</b> {}", trial)
            return
        self._energy.visible = True
        kernel = trial.kernel
        self.canvas.set_values(kernel.masked(), scale, "kernel", hover={"hops": kernel.hops()})
        self._energy.show(energy_plot(kernel, hops, f"{self.canvas.figure.name}-energy"))
        self._facts.say(
            key_of(self.canvas.figure.name, "<b>{}</b>", hidden=True)
            + "95% of the energy within <b>{}</b>; nominal reach <b>{}</b>.<br>"
            "{}; {:.2g} ms a signal{}.<br>{}",
            self.picker.value,
            counted(kernel.radius(), "hop"),
            "unlimited" if kernel.reach is None else counted(kernel.reach, "hop"),
            counted(trial.parameters, "parameter"),
            1000 * trial.seconds,
            ", once the basis is found" if kernel.reach is None else "",
            "Eigenvalues repeat here, so gains set by index depend on the solver's basis."
            if trial.arbitrary
            else "",
        )
