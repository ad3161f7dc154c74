"""The filter families side by side: the same node, zoom and colour scale."""

from functools import partial
from typing import Any

from gcnn_engine.base.errors import counted
from gcnn_engine.filters.experiments import FAMILIES, FamilyResult
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import Scale
from viz_gcnn.plots.filter import energy_plot
from viz_gcnn.state.filter.comparisons import FamilyTrials, FilterState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.pages import ResultPage


class FamiliesPage(ResultPage[FilterState]):
    key = "families"

    def __init__(self, view: View, state: FilterState) -> None:
        super().__init__(view, state)
        self._panels: list[_Panel] = []
        for place in range(len(state.families)):
            link = self._panels[0].canvas if place else None
            self._panels.append(_Panel(view, place, link))
        caption = (
            "Each panel is one family's kernel at the selected node, for the response above. "
            "Free gains spread over the whole graph. Smooth gains stay roughly local. "
            "A polynomial is exactly local, and needs no eigenvectors."
        )
        self.controls = [widgets.Text(caption, muted=True, margin=8)]
        self.columns = [panel.column for panel in self._panels]
        view.draw(self._name_families, state.param.families)
        for place, panel in enumerate(self._panels):
            panel.picker.param.watch(partial(self._picked, place), "value")
        self.follow(self._draw, state.param.comparison)

    def _picked(self, place: int, event: Any) -> None:
        families = list(self.state.families)
        families[place] = event.new
        self.state.families = families

    def _name_families(self) -> None:
        for panel, family in zip(self._panels, self.state.families, strict=True):
            panel.picker.value = family

    def clear(self) -> None:
        for panel in self._panels:
            panel.canvas.set_graph(self.workspace.graph, self.workspace.xy)
            panel.blank("The kernel appears once it has been computed.")

    def _draw(self, found: FamilyTrials) -> None:
        kernels = [trial.kernel for trial in found.trials if isinstance(trial, FamilyResult)]
        scale = Scale.centred(*(kernel.values for kernel in kernels))
        hops = max((min(len(k.energy) - 1, 2 * k.radius() + 5) for k in kernels), default=1)
        for panel, family, trial in zip(self._panels, found.families, found.trials, strict=True):
            panel.canvas.set_graph(found.graph, self.workspace.xy)
            panel.canvas.select(found.node)
            panel.show(family, trial, scale, hops)


class _Panel:
    def __init__(self, view: View, place: int, link: GraphCanvas | None) -> None:
        options = {each.label: key for key, each in FAMILIES.items()}
        explanation = "How this panel's filter is parametrised."
        self.picker = widgets.picker(f"Family {place + 1}", options, explanation)
        self.canvas = view.canvas(f"family-{place}", link=link, toolbar_location=None)
        self._facts = widgets.Text(muted=True, min_height=105)
        self._energy = widgets.Chart(height=125, sizing_mode="stretch_width")
        self.column = widgets.stack(self.picker, view.pane(self.canvas), self._energy, self._facts)

    def blank(self, template: str, *values: object) -> None:
        self._energy.visible = False
        self.canvas.clear()
        self._facts.say(template, *values)

    def show(self, family: str, trial: FamilyResult | str, scale: Scale, hops: int) -> None:
        if isinstance(trial, str):
            self.blank("<b>Declined.</b> {}", trial)
            return
        kernel = trial.kernel
        self.canvas.set_values(kernel.masked(), scale, "kernel", hover={"hops": kernel.hops()})
        self._energy.show(energy_plot(kernel, hops, f"{self.canvas.figure.name}-energy"))
        self._facts.say(
            key_of(self.canvas.figure.name, "<b>{}</b>", hidden=True)
            + "95% of the energy within <b>{}</b>; nominal reach <b>{}</b>.<br>"
            "{}; {:.2g} ms a signal{}.<br>{}",
            FAMILIES[family].label,
            counted(kernel.radius(), "hop"),
            "unlimited" if kernel.reach is None else counted(kernel.reach, "hop"),
            counted(trial.parameters, "parameter"),
            1000 * trial.seconds,
            ", once the basis is found" if kernel.reach is None else "",
            "Eigenvalues repeat here, so gains set by index depend on the solver's basis."
            if trial.arbitrary
            else "",
        )
