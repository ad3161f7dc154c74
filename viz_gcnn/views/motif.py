"""The Motifs tab: the same graph cut by its edges and by a motif."""

from functools import partial
from typing import Any

import panel as pn

from gcnn_engine.base.errors import counted
from viz_gcnn.plots import motif as plots
from viz_gcnn.plots.colours import GREEN, ORANGE, VERMILION
from viz_gcnn.state.motif import SIDES, Clusterings, MotifState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.components import MotifPicker
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import mark
from viz_gcnn.views.widgets import Text

_WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": (4, 8)}


class MotifView(View[MotifState]):
    """Set ``motif`` and ``cut``; read ``result``, and ``state.cluster`` for the nodes' names."""

    default_example = "motifs"

    def build(self) -> Any:
        controls = widgets.controls(widgets.heading("Motif"), self._picker(), *self._actions())
        return widgets.dashboard(controls, widgets.stack(self._graphs(), *self._profile()))

    def _picker(self) -> Any:
        picker = MotifPicker(margin=(2, 8))  # type: ignore[no-untyped-call]
        picker.on_msg(lambda event: setattr(self.state, "motif", event.data))

        def update() -> None:
            result = self.state.result
            picked = result.by_motif.motif.name if result else ""
            picker.param.update(picked=picked, counts=result.counts if result else {})

        self.draw(update, self.state.param.result)
        return picker

    def _actions(self) -> list[Any]:
        state, workspace = self.state, self.workspace
        summary, hint = Text(css_classes=["motif-summary"]), Text(muted=True)
        use = widgets.button(
            "Use the motif graph in every tab",
            state.use,
            "Filter, coarsen and train on the motif's weights.",
            variant="contained",
            **_WIDE,
        )
        restore = widgets.button(
            "Go back to the original graph", state.restore, "Undo that, in every tab.", **_WIDE
        )
        example = widgets.button(
            "Open a directed example",
            partial(workspace.open, "motifs"),
            "A small graph whose motif cluster differs from its edge cluster.",
            **_WIDE,
        )
        table = widgets.download(
            "Clusters as CSV",
            "clusters.csv",
            state.table,
            "Each node's side of both cuts.",
            **_WIDE,
        )

        def update() -> None:
            result = state.result
            use.disabled = result is None or result.by_motif.sweep is None or state.stale
            restore.visible = state.in_use
            example.visible = result is not None and not result.source.directed
            if result is None:
                summary.object = hint.object = ""
                return
            found = result.by_motif
            summary.say(
                "<b>{}</b> is {}. This graph has <b>{}</b>, and {} in none.",
                found.motif.name.capitalize(),
                found.motif.description,
                counted(found.instances, "instance"),
                counted(int((found.graph.neighbour_counts == 0).sum()), "node"),
            )
            undirected = " Most need one-way arcs, and this graph is undirected."
            hint.say(
                "Under each motif is its count in this graph.{}",
                undirected if example.visible else "",
            )

        self.draw(update, state.param.result, state.param.stale, workspace.param.graph)
        return [hint, summary, use, restore, self.when_ready(table, "result"), example]

    def _graphs(self) -> Any:
        state, workspace = self.state, self.workspace
        left = self.canvas("arcs")
        canvases = left, self.canvas("motif", link=left)
        marks = [plots.EdgeMarks(canvas) for canvas in canvases]
        captions = [Text(min_height=40, css_classes=[f"by-{name}"]) for name in ("edges", "motif")]

        def update() -> None:
            result = state.result
            if result is None:
                for caption in captions:
                    caption.say("The cuts appear once the motifs have been counted.")
                return
            sides = result.by_edges.sides(), result.by_motif.sides(state.size)
            for index, graph in enumerate((result.source, result.by_motif.graph)):
                canvas = canvases[index]
                canvas.set_graph(graph, result.xy, keep_view=canvas.xy is result.xy)
                labels = SIDES if index else (*SIDES[:3], "isolated")
                hover = {"degree": graph.degrees}
                canvas.set_categories(
                    sides[index],
                    labels,
                    plots.SIDE_COLOURS,
                    plots.side_markers(graph.n_nodes),
                    "side",
                    hover,
                )
                marks[index].show(sides[index], weighted=bool(index))
            _caption(*captions, result=result, size=state.size)
            select()

        def select() -> None:
            for canvas in canvases:
                if state.result is not None and canvas.xy is state.result.xy:
                    canvas.select([workspace.node])

        self.draw(update, state.param.result, state.param.cut)
        self.draw(select, workspace.param.node)
        pictures = [widgets.stack(self.pane(canvas)) for canvas in canvases]
        self.fade(*pictures, result="result")
        self.fade(*captions)
        columns = map(widgets.stack, captions, pictures, strict=True)
        return pn.Row(*columns, sizing_mode="stretch_both")

    def _profile(self) -> list[Any]:
        state, key = self.state, Text(muted=True)
        formula = widgets.Formula()
        profile = plots.Profile(partial(setattr, state, "cut"))
        best = widgets.button(
            "Best cut",
            partial(setattr, state, "cut", None),
            "Move the cut back to the lowest conductance.",
            width=84,
        )

        def update() -> None:
            sweep = state.result.by_motif.sweep if state.result else None
            profile.show(sweep, state.size)
            best.disabled = sweep is None or state.size == sweep.size
            if sweep is None:
                key.say(
                    "<b>Sweep profile.</b> {}", "There is nothing to cut." if state.result else ""
                )
                formula.write("")
                return
            formula.write(
                r"\phi(S) = \operatorname{cut}(S) \,/\, \min(\operatorname{vol} S, "
                rf"\operatorname{{vol}} \bar S) = {widgets.tex(sweep.profile[state.size - 1], 4)}"
                rf"\qquad |S| = {state.size}"
            )
            key.say(
                "<b>Sweep profile.</b> "
                + key_of("sweep", f"{mark('┃', VERMILION)}the cut")
                + " (drag it) &nbsp;"
                + key_of(
                    "sweep",
                    f"{mark('●', ORANGE)}the best, {{:.4g}} &nbsp;"
                    f"{mark('▮', GREEN)}Cheeger's bounds: no cut is below "
                    "λ₂/2 = {:.3g}, and the best here is within √(2λ₂) = {:.3g}.",
                )
                + " Conductance is the weight cut over the lighter side's total degree.",
                sweep.conductance,
                *sweep.bounds,
            )

        self.draw(update, state.param.result, state.param.cut)
        return [pn.Row(key, best, sizing_mode="stretch_width"), formula, self.pane(profile.figure)]


def _caption(left: Text, right: Text, *, result: Clusterings, size: int) -> None:
    plain, found = result.by_edges.sweep, result.by_motif
    cluster = "The cluster has <b>{}</b>, with conductance <b>{:.4g}</b>"
    title = key_of("arcs", "<b>The original {}</b>, cut to break few of them.") + "<br>"
    broken = f"{mark('━', VERMILION)}broken by the cut"
    title += key_of("arcs motif", broken, hidden=True)
    noun = "arcs" if result.source.directed else "edges"
    if plain is None:
        left.say("This graph has no edges.")
    else:
        left.say(title + cluster + ".", noun, counted(plain.size, "node"), plain.conductance)
    if plain is None or found.sweep is None:
        right.say("<b>No instance of {}</b>, so no edges. Pick another motif.", found.motif.name)
        return
    both = (result.by_edges.sides() == 0) & (found.sides(size) == 0)
    how = "thicker edges lie in more instances"
    if 2 * (largest := len(found.sweep.order)) < result.source.n_nodes:
        how = f"only the largest piece ({largest:,} nodes) is cut"
    right.say(
        key_of("motif", "<b>Weighted by {}</b>: {}.")
        + "<br>"
        + cluster
        + ". In both clusters: {:,}.",
        found.motif.name,
        how,
        counted(size, "node"),
        found.sweep.profile[size - 1],
        both.sum(),
    )
