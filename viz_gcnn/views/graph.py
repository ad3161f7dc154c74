"""The Graph tab: bring a graph in, see what it is like, and get advice on K and depth."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui

from gcnn_engine.checkup.report import describe
from gcnn_engine.io.write import edge_csv, node_csv
from viz_gcnn.plots import checkup as plots
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import CATEGORIES, SEQUENTIAL, Scale
from viz_gcnn.state.graph import BUILD, COMPONENT, NEIGHBOURS, GraphState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.upload import question_cards, upload_controls
from viz_gcnn.views.widgets import FIELD, Chart, Text, heading, stack

_SWITCH_HEIGHT = 40


class GraphView(View):
    """Upload, check-up and advice. ``view.checkup`` holds the figures behind the charts."""

    state_type = GraphState

    def build(self) -> Any:
        state = self.state
        holder = pn.Column(sizing_mode="stretch_width")
        sections = {False: self._check_up_section()}

        def show() -> None:
            building = state.section == BUILD
            if building not in sections:
                sections[building] = self._construct.body
                holder.append(sections[building])
            for which, section in sections.items():
                section.visible = which == building
            if True in sections:
                self._construct.state.active = building and state.active

        holder.append(sections[False])
        self.draw(show, state.param.section, state.param.active)
        switch = widgets.toggle(state.param.section, sizing_mode="fixed", width=254, margin=(2, 8))
        return pn.Column(switch, holder, sizing_mode="stretch_width")

    @cached_property
    def _construct(self) -> View:
        from viz_gcnn.views.construct import ConstructView

        return ConstructView(self.workspace)

    def _check_up_section(self) -> Any:
        workspace, state = self.workspace, self.state
        controls = widgets.controls(
            *upload_controls(state.upload),
            widgets.select(state.param.colour, "Colour by", margin=(14, 8, 7, 8)),
            pn.Row(
                widgets.download("Edges", "edges.csv", lambda: edge_csv(workspace.graph)),
                widgets.download("Nodes", "nodes.csv", lambda: node_csv(workspace.graph)),
                sizing_mode="stretch_width",
            ),
            self._remarks(),
        )
        return widgets.dashboard(controls, self._picture(), *self._findings(), above=_SWITCH_HEIGHT)

    def _remarks(self) -> Text:
        """Everything that was changed on the way in."""
        remarks = Text(
            css_classes=["notices"], styles={"font-size": "12.5px", "overflow-wrap": "anywhere"}
        )
        upload = self.state.upload

        def update() -> None:
            asked = set(map(str, upload.questions))
            notices = [notice for notice in self.workspace.graph.notices if notice not in asked]
            notices = notices or ["Nothing was changed."]
            remarks.say("<b>On the way in</b>" + _list(len(notices)), *notices)

        self.draw(update, self.workspace.param.graph, upload.param.questions)
        return remarks

    def _picture(self) -> Any:
        workspace, state = self.workspace, self.state
        canvas, counts = self.canvas("graph"), Text(css_classes=["counts"])
        warnings = Text(muted=True, css_classes=["warnings"])

        def draw() -> None:
            if not state.active:
                return
            counts.say("<b>{}</b>: {}", workspace.graph.title, describe(workspace.graph))
            canvas.set_graph(workspace.graph, workspace.xy)
            _colour(canvas, state.colour)
            select()

        def select() -> None:
            if canvas.graph is workspace.graph:
                canvas.select([workspace.node])

        def warn() -> None:
            said = state.checkup.warnings if state.checkup else []
            warnings.say(_list(len(said)), *said)

        self.draw(draw, workspace.param.graph, state.param.colour, state.param.active)
        self.draw(select, workspace.param.node)
        self.draw(warn, state.param.checkup)
        return stack(question_cards(state.upload), counts, self.pane(canvas), warnings, share=1.45)

    def _findings(self) -> list[Any]:
        workspace, state = self.workspace, self.state
        reach, pooling, degrees = Chart(), Chart(), Chart()
        terms, depth = Text(css_classes=["advice-terms"]), Text(css_classes=["advice-depth"])
        why_terms, why_depth, memory = Text(muted=True), Text(muted=True), Text(muted=True)
        apply = widgets.button("", self._apply, variant="contained", sizing_mode="stretch_width")
        charts = [stack(chart) for chart in (reach, pooling, degrees)]

        def update() -> None:
            checkup = state.checkup
            for chart in charts:
                # What is drawn belongs to the last graph until the new check-up comes.
                chart.styles = chart.styles | {"opacity": "1" if checkup else "0.15"}
            if checkup is None:
                terms.say("<b>How far does a filter reach?</b>")
                depth.say("<b>How deep can it pool?</b>")
                why_terms.object = why_depth.object = ""
                return
            method, levels = checkup.method, checkup.levels
            terms.say("<b>Try K = {}</b>", checkup.K.value)
            depth.say(
                "<b>Try depth {}, with {}</b>", levels.value, method.value.replace("gra", "Gra")
            )
            why_terms.say("{}", checkup.K.reason)
            why_depth.say(
                "{} {}", levels.reason, "" if method.value == "graclus" else method.reason
            )
            reach.show(plots.reach_plot(checkup))
            pooling.show(plots.pooling_plot(checkup))
            degrees.show(plots.degree_plot(checkup.graph))

        def offer() -> None:
            applied = state.checkup is not None and state.advice_applied
            label = "The advice is in use" if applied else "Use this advice in every tab"
            apply.param.update(
                label=label if state.checkup else "Examine the graph", disabled=applied
            )

        shared = workspace.param
        self.draw(update, state.param.checkup)
        self.draw(offer, state.param.checkup, shared.K, shared.levels, shared.method)
        self.draw(lambda: memory.say("{}", state.memory), state.param.memory)
        field = FIELD | {"size": "small", "description": ""}
        network = pmui.TextInput.from_param(state.param.architecture, label="Network", **field)
        batch = pmui.IntInput.from_param(state.param.batch_size, label="Batch size", **field)
        return [
            stack(terms, why_terms, charts[0], heading("Degree distribution"), charts[2]),
            stack(depth, why_depth, charts[1], apply, heading("Memory"), network, batch, memory),
        ]

    def _apply(self) -> None:
        if self.state.checkup is None:  # it was cancelled
            self.state.examine()
        else:
            self.state.apply_advice()


def _list(items: int) -> str:
    return f"<ul style='margin: 2px 0; padding-left: 16px'>{'<li>{}</li>' * items}</ul>"


def _colour(canvas: GraphCanvas, choice: str) -> None:
    graph = canvas.graph
    assert graph is not None
    columns = {str(name): name for name in graph.attributes.columns}
    if choice in columns:
        values = graph.attributes[columns[choice]]
    elif choice == COMPONENT:
        values = pd.Series(graph.components + 1)
    else:
        counts = graph.neighbour_counts
        # A few hubs would otherwise leave every other node one colour.
        top = max(float(np.quantile(counts, 0.99)), counts.min() + 1)
        canvas.set_values(counts, Scale(float(counts.min()), top, SEQUENTIAL), NEIGHBOURS.lower())
        return
    few = values.dtype.kind != "f" and values.nunique() <= len(CATEGORIES)
    if values.dtype.kind in "iuf" and not few and choice in columns:
        canvas.set_values(values.to_numpy(np.float64, na_value=np.nan), title=choice)
        return
    # The commonest kinds get a colour each, and the rest stay grey.
    kinds = values.value_counts().index[: len(CATEGORIES)]
    kinds = kinds.sort_values() if few and values.dtype.kind in "iub" else kinds
    labels = [str(kind)[:24] for kind in kinds]
    hover = None if few else {choice: values.astype(str).to_numpy()}
    canvas.set_categories(
        kinds.get_indexer(values), labels, title=choice if few else "colour", hover=hover
    )
