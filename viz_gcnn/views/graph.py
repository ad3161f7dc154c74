"""The Graph tab: bring a graph in, see what it is like, and get advice on K and depth."""

from functools import cached_property
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui

from gcnn_engine.checkup.report import describe
from gcnn_engine.coarsening import DEFAULT_METHOD, METHODS
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.write import edge_csv, node_csv
from viz_gcnn.plots import checkup as plots
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.colours import BLUE, GREY, ORANGE
from viz_gcnn.plots.graph import colour_by, colour_by_count, colour_by_kind
from viz_gcnn.state.graph import COMPONENT, GraphState
from viz_gcnn.state.jobs import for_page
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import mark
from viz_gcnn.views.upload import question_cards, upload_controls
from viz_gcnn.views.widgets import Chart, Text, heading, stack

_SWITCH_HEIGHT = 40
_POOLING_KEY = "&nbsp; ".join(
    [
        mark("━", BLUE, "nodes\xa0left"),
        mark("╍", GREY, "if\xa0halved"),
        mark("━", ORANGE, "padding"),
    ]
)


class GraphView(View[GraphState]):
    """Upload, check-up and advice. ``view.checkup`` holds the figures behind the charts."""

    def build(self) -> Any:
        state = self.state
        holder = pn.Column(sizing_mode="stretch_width")
        sections = {False: self._check_up_section()}

        def show() -> None:
            building = state.section == "build"
            if building not in sections:
                sections[building] = self.construct.body
                holder.append(sections[building])
            for which, section in sections.items():
                section.visible = which == building
            if True in sections:
                self.construct.state.active = building and state.active

        holder.append(sections[False])
        self.draw(show, state.param.section, state.param.active)
        switch = widgets.toggle(state.param.section, sizing_mode=None, width=254, margin=(2, 8))
        return pn.Column(switch, holder, sizing_mode="stretch_width")

    def python(self) -> str:
        return self.construct.python() if self.state.section == "build" else super().python()

    @cached_property
    def construct(self) -> View:
        """The view under "Build from data"."""
        from viz_gcnn.views.construct import ConstructView

        return ConstructView(self.workspace, active=False)

    def _check_up_section(self) -> Any:
        workspace, state = self.workspace, self.state
        controls = widgets.controls(
            *upload_controls(state.upload),
            widgets.select(state.param.colour, "Colour by", margin=(14, 8, 7, 8)),
            pn.Row(
                widgets.download(
                    "Edges",
                    "edges.csv",
                    lambda: edge_csv(workspace.graph),
                    "Download the cleaned edges.",
                ),
                widgets.download(
                    "Nodes",
                    "nodes.csv",
                    lambda: node_csv(workspace.graph),
                    "Download the nodes, with coordinates and attributes.",
                ),
                sizing_mode="stretch_width",
            ),
            self._remarks(),
        )
        return widgets.dashboard(controls, self._picture(), *self._findings(), above=_SWITCH_HEIGHT)

    def _remarks(self) -> Text:
        """Everything that was changed on the way in, and what to watch out for."""
        look = {"font-size": "12.5px", "overflow-wrap": "anywhere"}
        remarks, state = Text(css_classes=["notices"], styles=look), self.state

        def update() -> None:
            asked, given = state.upload.questions, self.workspace.graph.notices
            notices = [for_page(notice) for notice in given if notice not in asked]
            notices = notices or ["Nothing was changed."]
            warnings = state.checkup.warnings if state.checkup else []
            template = _list("On the way in", len(notices)) + _list("Watch out", len(warnings))
            remarks.say(template, *notices, *warnings)

        shown = self.workspace.param.graph, state.upload.param.questions, state.param.checkup
        self.draw(update, *shown)
        return remarks

    def _picture(self) -> Any:
        workspace, state = self.workspace, self.state
        canvas, counts = self.canvas("graph"), Text(css_classes=["counts"])

        def draw() -> None:
            if not state.active:
                return
            counts.say("<b>{}</b>: {}", workspace.opened.label, describe(workspace.graph))
            canvas.set_graph(workspace.graph, workspace.xy)
            _colour(canvas, workspace.graph, state.colour)
            select()

        def select() -> None:
            if canvas.graph is workspace.graph:
                canvas.select([workspace.node])

        self.draw(draw, workspace.param.graph, state.param.colour, state.param.active)
        self.draw(select, workspace.param.node)
        return stack(question_cards(state.upload), counts, self.pane(canvas), share=1.3)

    def _findings(self) -> list[Any]:
        workspace, state = self.workspace, self.state
        reach, pooling, degrees = Chart(), Chart(), Chart()
        terms, depth = Text(css_classes=["advice-terms"]), Text(css_classes=["advice-depth"])
        why_terms, why_depth, memory = Text(muted=True), Text(muted=True), Text(muted=True)
        in_use, formula = Text(muted=True), widgets.Formula()
        look = {"variant": "contained", "sizing_mode": "stretch_width"}
        apply = widgets.button(
            "Use this advice in every tab",
            state.apply_advice,
            "Set K, the depth and the coarsening method.",
            **look,
        )
        key = Text(muted=True)
        charts = [stack(reach), stack(key, pooling), stack(degrees)]

        self.fade(*charts, result="checkup")

        def update() -> None:
            checkup = state.checkup
            if checkup is None:
                terms.say("<b>How far does a filter reach?</b>")
                depth.say("<b>How deep can it pool?</b>")
                why_terms.object = why_depth.object = ""
                formula.write("")
                return
            method, levels = checkup.method, checkup.levels
            terms.say("<b>Try K = {}</b>", checkup.K.value)
            depth.say("<b>Try depth {}: {}</b>", levels.value, METHODS[method.value].label)
            why_terms.say("{}", checkup.K.reason)
            why_depth.say(
                "{} {}", levels.reason, "" if method.value == DEFAULT_METHOD else method.reason
            )
            K = min(checkup.K.value, len(checkup.reach.terms))
            share = widgets.tex(checkup.reach.share()[K - 1], 2)
            formula.write(rf"|\{{j : \operatorname{{hops}}(i, j) \le {K - 1}\}}| \,/\, n = {share}")
            reach.show(plots.reach_plot(checkup))
            dashed = "" if method.value == DEFAULT_METHOD else " (dashed: Graclus)"
            key.say(key_of("pooling", _POOLING_KEY + "{}"), dashed)
            pooling.show(plots.pooling_plot(checkup))
            degrees.show(plots.degree_plot(checkup.graph))

        def compare() -> None:
            if state.advice_applied:
                in_use.say("The advice is in use.")
            else:
                now = workspace.K, workspace.levels, METHODS[workspace.method].label
                in_use.say("In use now: K = {}, depth {}, {}.", *now)

        shared = workspace.param
        self.draw(update, state.param.checkup)
        self.draw(compare, state.param.checkup, shared.K, shared.levels, shared.method)
        self.draw(lambda: memory.say("{}", state.memory or ""), state.param.memory)
        network = widgets.control(pmui.TextInput, state.param.architecture, "Network")
        batch = widgets.number(state.param.batch_size, "Batch size")
        sizing = heading("Memory"), network, batch, memory
        return [
            stack(terms, why_terms, formula, charts[0], heading("Degree distribution"), charts[2]),
            stack(depth, why_depth, charts[1], apply, in_use, *sizing),
        ]


def _list(title: str, length: int) -> str:
    items = f"<ul style='margin: 2px 0 8px; padding-left: 16px'>{'<li>{}</li>' * length}</ul>"
    return f"<b>{title}</b>{items}" if length else ""


def _colour(canvas: GraphCanvas, graph: Graph, choice: str) -> None:
    columns = {str(name): name for name in graph.attributes.columns}
    if choice in columns:
        colour_by(canvas, graph.attributes[columns[choice]], choice)
    elif choice == COMPONENT:
        colour_by_kind(canvas, pd.Series(graph.components + 1), "component")
    else:
        colour_by_count(canvas, graph.neighbour_counts, "neighbours")
