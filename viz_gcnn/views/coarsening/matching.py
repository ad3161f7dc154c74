"""The page that replays the matching, decision by decision, beside the tree that it grows."""

from typing import Any

import panel as pn
from markupsafe import Markup

from gcnn_engine.coarsening.slices import FAKE, REGULAR, SINGLETON
from viz_gcnn.plots.canvas import GraphCanvas
from viz_gcnn.plots.coarsening.matching import MatchingCanvas, shows_all_padding
from viz_gcnn.plots.coarsening.tree import TreePlot
from viz_gcnn.state.coarsening.replay import MAX_EDITED_NODES, Moment
from viz_gcnn.state.coarsening.studies import CoarseningState
from viz_gcnn.views import widgets
from viz_gcnn.views.base import View
from viz_gcnn.views.coarsening import decision
from viz_gcnn.views.coarsening.page import CoarseningPage, row
from viz_gcnn.views.coarsening.transport import Transport
from viz_gcnn.views.legend import key_of
from viz_gcnn.views.tables import kind_mark, table

_SIDE = {
    "sizing_mode": "stretch_both",
    "styles": {"flex": "0 0 clamp(260px, 28vw, 320px)", "overflow": "hidden auto"},
}


class MatchingPage(CoarseningPage):
    key = "matching"

    def __init__(self, view: View, state: CoarseningState) -> None:
        super().__init__(view, state)
        self._canvas = MatchingCanvas(GraphCanvas("coarsening"))
        self._tree = TreePlot("tree")
        self._close_up, self._scores = widgets.Text(), widgets.Text()
        self._counts, self._tree_caption = widgets.Text(), widgets.Text(muted=True)
        self.on_tap(self._canvas.canvas.figure, self._tapped)
        self.select_from(self._tree)
        self._transport = Transport(state)
        close_up = widgets.switch(state.param.close_up, "Close-up that follows")
        self.controls = [*self._transport.controls, close_up, self._teaching()]
        self.advanced = [widgets.switch(state.param.fast, "Play many decisions at once")]
        self.lay_out(
            row(
                widgets.stack(view.pane(self._canvas.canvas)),
                pn.Column(self._close_up, self.formula, self._scores, **_SIDE),
            ),
            row(
                widgets.stack(self._tree_caption, view.pane(self._tree.figure)),
                pn.Column(self._counts, **_SIDE),
                height=175,
            ),
        )
        self.show(self._draw, state.param.moment, state.param.close_up)
        self.follow(self._explain, state.param.moment, state.param.fast, later=True)

    def _teaching(self) -> Any:
        state, field = self.state, widgets.FIELD | {"margin": (4, 0)}
        visit = widgets.button(
            "Visit the selected node next",
            lambda: state.attempt(state.visit_next),
            "The matcher takes it next; on a finished level, first. The rest is matched afresh.",
            **field,
        )
        self._usual = widgets.button(
            "Usual visit order",
            lambda: state.param.update(visit={}),
            "Forget the visits that you chose.",
            **field,
        )
        self._editing = widgets.switch(state.param.editing, "Clicks add or delete edges", margin=2)
        self._undo = widgets.button(
            "Undo the last edit", state.undo_edit, "Put the edge back as it was.", **field
        )
        how = widgets.Text("Each runs from the ringed node to the one you click.", muted=True)
        return widgets.folded(
            "Reorder visits, edit edges", visit, self._usual, self._editing, how, self._undo
        )

    def _tapped(self, x: float, y: float) -> None:
        self.state.click(self._canvas.nearest(x, y))

    def _draw(self, moment: Moment) -> None:
        tree, level, index, xy = moment.tree, moment.level, moment.index, moment.hierarchy.xy
        canvas, made = self._canvas, None if index is None else moment.decision
        close_to = tree.lineage(moment.anchor)[level] if self.state.close_up else None
        canvas.show(tree, xy, level, index, close_to)
        canvas.show_decision(made)
        members = xy[0][moment.members()] if level else xy[0][:0]
        canvas.show_selection(moment.lit(level), members)

    def _explain(self, moment: Moment) -> None:
        tree, level, index = moment.tree, moment.level, moment.index
        made = None if index is None else moment.decision
        active = [node for node in (made.node, made.partner) if node is not None] if made else []
        stretch = moment.stretch
        self._tree.show_matching(stretch, level, index, moment.lit, active)
        self._tree_caption.say(
            "<b>The tree</b>, slots {:,} to {:,} of {:,}. {}",
            stretch.start,
            stretch.stop - 1,
            tree.n_slots(stretch.low),
            "Slot k has the children 2k and 2k + 1."
            if shows_all_padding(tree, level)
            else "Fake children of fake nodes are drawn only here.",
        )
        self.caption.say("{}", decision.sentence(moment))
        self._close_up.say("{}", decision.close_up(moment))
        self.formula.write(decision.formula(moment))
        self._scores.say("{}", decision.scores(moment))
        self._counts.say("{}", _counts(moment))
        self._transport.show(moment)
        self._usual.disabled, self._undo.disabled = not self.state.visit, not self.state.edited
        self._editing.disabled = tree.graphs[0].n_nodes > MAX_EDITED_NODES


def _counts(moment: Moment) -> Markup:
    tree = moment.tree
    rows = []
    for level in range(tree.levels, -1, -1):
        counts = tree.counts(level)
        numbers = (counts.regular, counts.singletons, counts.fake, counts.slots)
        rows.append([level, *(f"{number:,}" for number in numbers)])
    kinds = (key_of("tree", kind_mark(kind)) for kind in (REGULAR, SINGLETON, FAKE))
    header = ["level", *kinds, "slots"]
    return table(header, rows, lit=tree.levels - moment.level)
