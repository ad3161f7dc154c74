"""The page that sets two methods, or two seeds, side by side."""

import panel_material_ui as pmui
from markupsafe import Markup

from gcnn_engine.base.errors import counted
from gcnn_engine.coarsening.quality import reduced_signal, restored
from viz_gcnn.plots.colours import Scale
from viz_gcnn.state.coarsening.studies import KRON, CoarseningState, MethodComparison, Side
from viz_gcnn.state.settings import label_of
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.coarsening.page import CoarseningPage, row, show_level, under_picture
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import figure, table

#: Each measure's heading, its format, and the sign of a change for the better.
_MEASURES = {
    "nodes": ("nodes", ",.0f", 0),
    "shrinkage": ("shrink<br>factor", ".2f", 1),
    "singletons": ("single-<br>tons", ",.0f", -1),
    "fake": ("fake<br>slots", ",.0f", -1),
    "cut_per_cluster": ("norm.<br>cut", ".3f", -1),
    "eigenvalue_error": ("eigen.<br>error", ".3g", -1),
    "signal_error": ("signal<br>error", ".3f", -1),
}


class MethodsPage(CoarseningPage):
    key = "compare"

    def __init__(self, view: View, state: CoarseningState) -> None:
        super().__init__(view, state)
        left = view.canvas("compare-left", self._tapped)
        self._canvases = left, view.canvas("compare-right", self._tapped, link=left)
        self._titles = widgets.Text(), widgets.Text()
        self._tables = under_picture(height=144), under_picture(height=144)
        self._ask = widgets.button(
            "Find the eigenvalue errors",
            state.find_eigenvalues,
            "On a graph this large, that takes minutes.",
            **widgets.FIELD,
        )
        self._painted: tuple[object, ...] = ()
        seed = widgets.number(state.param.rival_seed, "Seed", width=84, sizing_mode=None)
        self.controls = [
            pmui.Row(
                widgets.select(state.param.rival, "Against"), seed, sizing_mode="stretch_width"
            ),
            *self.signal_controls(),
            self.window_control(),
            widgets.select(state.param.shown, "On the graph"),
            self.formula,
            self._ask,
        ]
        panels = zip(self._titles, self._canvases, self._tables, strict=True)
        key = widgets.Text(
            "Bold is the better of the two. <b>Norm. cut</b>: the share of a cluster's weight that "
            "leaves it, on average. <b>Eigen. error</b>: the mean relative error in the first "
            "10 eigenvalues. <b>Signal error</b>: after pooling and unpooling; 1 is as bad as "
            "keeping only the mean.",
            muted=True,
        )
        self.lay_out(row(*(widgets.stack(a, view.pane(b), c) for a, b, c in panels)), key)
        self.show(self._draw, state.param.comparison, state.param.window, state.param.shown)
        view.draw(self._ring, self.workspace.param.node)

    def _tapped(self, node: int) -> None:
        if self.state.shown != "graph":
            self.workspace.node = node

    def _ring(self) -> None:
        for canvas in self._canvases:
            canvas.select(self.workspace.node if canvas.graph is self.workspace.graph else [])

    def _draw(self, comparison: MethodComparison) -> None:
        pooled, sides, show = comparison.pooled, comparison.sides, self.state.shown
        level = self.window_level(pooled)
        place = (pooled, *(side.reduced for side in sides), level, show)
        if place != self._painted:
            self._painted = place
            self._paint(comparison, level, show)
        for side, other, title, text in zip(
            sides, sides[::-1], self._titles, self._tables, strict=True
        ):
            nodes = counted(side.reduced.graphs[level].n_nodes, "node")
            name = "compare-left" if side is sides[0] else "compare-right"
            key = key_of(name, "<b>{}</b>, seed {}: {} on level {}")
            title.say(key, label_of(self.state.param.rival, side.method), side.seed, nodes, level)
            text.say("{}", _table(side, other, level))
        errors = (side.quality.loc[level, "signal_error"] for side in sides)
        both = r"\text{ against }".join(map(widgets.tex, errors))
        self.formula.write(rf"\lVert x-\hat x\rVert\,/\,\lVert x-\bar x\rVert = {both}")
        self._ask.visible = not comparison.has_spectrum and not self.state.is_small
        what = {
            "error": "<b>{}</b>, minus what is left of it after pooling to level {} and unpooling.",
            "restored": "What is left of <b>{}</b> after pooling to level {} and unpooling.",
            "graph": "<b>{}</b>, on the graph of level {}.",
        }[show]
        kron = (
            " <b>Kron reduction has no pooling tree</b>, so no layer can pool with it: it "
            "keeps half of the nodes, and the others are interpolated from them."
        )
        ending = (
            kron if sides[1].method == KRON else " The two pictures share one zoom and one scale."
        )
        self.caption.say(what + ending, self.workspace.signal, level)

    def _paint(self, comparison: MethodComparison, level: int, show: str) -> None:
        signal, reduce = comparison.pooled.values[0], comparison.pooled.reduce
        if show == "graph":
            shown = [
                reduced_signal(side.reduced, signal, level, reduce) for side in comparison.sides
            ]
        else:
            shown = [restored(side.reduced, signal, level, reduce) for side in comparison.sides]
        if show == "error":
            shown = [signal - values for values in shown]
        scale = Scale.centred(*shown) if show == "error" else Scale.spanning(signal)
        drawn = level if show == "graph" else 0
        for canvas, side, values in zip(self._canvases, comparison.sides, shown, strict=True):
            show_level(canvas, side.reduced.graphs[drawn], side.xy[drawn], side.xy[0])
            canvas.set_values(values, scale, "error" if show == "error" else "signal")
        self._ring()


def _table(side: Side, other: Side, level: int) -> Markup:
    rows = []
    for place in side.quality.index:
        cells: list[object] = [place]
        for measure, (_, form, sign) in _MEASURES.items():
            own, rival = (float(each.quality.loc[place, measure]) for each in (side, other))
            better = sign * (own - rival) > 0 and figure(own, form) != figure(rival, form)
            cells.append(
                Markup("<b>{}</b>").format(figure(own, form)) if better else figure(own, form)
            )
        rows.append(cells)
    return table(
        ["level", *(Markup(heading) for heading, *_ in _MEASURES.values())], rows, lit=level
    )
