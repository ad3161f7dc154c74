"""The page that replays the matching, decision by decision, beside the tree that it grows."""

from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui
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
from viz_gcnn.views.coarsening.keys import ArrowKeys
from viz_gcnn.views.coarsening.page import Page, row
from viz_gcnn.views.coarsening.tables import kind_mark, table

#: The frames in which "Play fast" gets through a level.
_FAST_FRAMES = 25
_SIDE = {"width": 320, "sizing_mode": "stretch_height", "styles": {"overflow": "hidden auto"}}


class MatchingPage(Page):
    mode = "matching"

    def __init__(self, view: View, state: CoarseningState) -> None:
        super().__init__(view, state)
        self._canvas = MatchingCanvas(GraphCanvas("coarsening"))
        self._tree = TreePlot("tree")
        self._card = widgets.Text(css_classes=["decision"])
        self._counts, self._caption = widgets.Text(), widgets.Text(muted=True)
        self._drawing: Any = None
        self.on_tap(self._canvas.canvas.figure, self._tapped)
        self.select_from(self._tree)
        self.controls = [*self._transport(), self._teaching()]
        self.lay_out(
            row(widgets.stack(view.pane(self._canvas.canvas)), pn.Column(self._card, **_SIDE)),
            row(
                widgets.stack(self._caption, view.pane(self._tree.figure)),
                pn.Column(self._counts, **_SIDE),
                height=175,
            ),
        )
        self.follow(self._draw, "moment", state.param.close_up)
        self.follow_later(self._explain, "moment", self._fast.param.value)

    def _transport(self) -> list[Any]:
        state = self.state
        self._levels = widgets.player("levels", interval=1300)
        self._decisions = widgets.player("decisions", interval=800)
        self._level_label, self._decision_label = widgets.heading(""), widgets.heading("")
        self._fast = _switch("Play many decisions at a time")
        self.advanced = [self._fast]
        self._syncing = False

        def moved(event: Any) -> None:
            if self._syncing:
                return
            if event.obj is self._levels:
                state.go(event.new)
            else:
                state.go(state.level, event.new)

        for player in (self._levels, self._decisions):
            player.param.watch(moved, "value")
        keys = {
            "ArrowLeft": lambda: state.step(-1),
            "ArrowRight": lambda: state.step(1),
            "ArrowDown": lambda: state.go(state.level - 1),
            "ArrowUp": lambda: state.go(state.level + 1),
        }
        document = pn.state.curdoc
        wide = {"sizing_mode": "stretch_width", "margin": (4, 0, 4, 8)}
        return [
            self._level_label,
            self._levels,
            self._decision_label,
            self._decisions,
            pn.Row(
                widgets.button("Start", lambda: state.go(state.level, 0), **wide),
                widgets.button("Back", keys["ArrowLeft"], **wide),
                widgets.button("Next", keys["ArrowRight"], **wide),
                sizing_mode="stretch_width",
                margin=(0, 8, 0, 0),
            ),
            widgets.Text("Keys: ← → a decision, ↑ ↓ a level.", muted=True),
            widgets.button("Jump to the selected node's decision", state.jump, **widgets.FIELD),
            widgets.switch(state.param.close_up, "Close-up that follows the action"),
            ArrowKeys(keys, anywhere=bool(document and document.session_context)),
        ]

    def _teaching(self) -> Any:
        state, field = self.state, widgets.FIELD | {"margin": (4, 0)}
        self._editing = _switch("Clicks add or delete edges", margin=(2, 4))
        self._editing.param.watch(lambda event: event.new and state.go(0), "value")
        self._undo = widgets.button("Undo the last edit", state.undo_edit, **field)
        self._usual = widgets.button(
            "Usual visit order", lambda: state.param.update(visit={}), **field
        )
        hint = "An edge goes from the selected node to the one clicked. Every tab follows."
        return widgets.folded(
            "Reorder visits, edit edges",
            widgets.button(
                "Visit the selected node next", lambda: self.attempt(state.visit_next), **field
            ),
            self._usual,
            self._editing,
            widgets.Text(hint, muted=True, margin=(2, 0)),
            self._undo,
        )

    def _tapped(self, x: float, y: float) -> None:
        state, node = self.state, self._canvas.nearest(x, y)
        if self._editing.value and state.level == 0 and state.ready:
            if node != self.workspace.node:
                state.toggle_edge(self.workspace.node, node)
        else:
            state.select(state.level, node)

    def _draw(self) -> None:
        moment: Moment = self.state.moment
        tree, level, index, xy = moment.tree, moment.level, moment.index, moment.hierarchy.xy
        same_drawing = self._drawing is xy[0] or np.array_equal(self._drawing, xy[0])
        self._drawing = xy[0]
        canvas, made = self._canvas, None if index is None else moment.decision
        canvas.show(tree, xy, level, index, same_drawing)
        canvas.keep_in_sight(tree.lineage(moment.anchor)[level] if self.state.close_up else None)
        canvas.show_decision(made)
        members = xy[0][moment.members()] if level else xy[0][:0]
        canvas.show_selection(moment.lit(level), members)

    def _explain(self) -> None:
        moment: Moment = self.state.moment
        tree, level, index = moment.tree, moment.level, moment.index
        made = None if index is None else moment.decision
        active = [node for node in (made.node, made.partner) if node is not None] if made else []
        stretch = moment.stretch
        self._tree.show_matching(stretch, level, index, moment.lit, active)
        self._caption.say(
            "<b>The tree</b>, slots {:,} to {:,} of {:,}. {}",
            stretch.start,
            stretch.stop - 1,
            tree.n_slots(stretch.low),
            "Slot k has the children 2k and 2k + 1."
            if shows_all_padding(tree, level)
            else "Fake children of fake nodes are drawn only here.",
        )
        self.story.say("{}", decision.sentence(moment))
        self._card.say("{}", decision.card(moment))
        self._counts.say("{}", _counts(moment))
        self._sync(moment)

    def _sync(self, moment: Moment) -> None:
        """Make the controls say where the replay is."""
        tree, total = moment.tree, self.state.n_decisions(moment.level)
        self._syncing = True
        self._levels.param.update(end=tree.levels, value=moment.level)
        self._decisions.param.update(
            end=max(total, 1),
            value=max(total, 1) if moment.index is None else moment.index,
            step=total // _FAST_FRAMES + 1 if self._fast.value else 1,
            disabled=not total,
        )
        self._syncing = False
        self._level_label.say("<b>Level {}</b> of {}", moment.level, tree.levels)
        if moment.index is not None:
            self._decision_label.say("<b>Decision {:,}</b> of {:,}", moment.index + 1, total)
        else:
            done = f"all {total:,} made" if total else "none on the coarsest level"
            self._decision_label.say("<b>Decisions</b>: {}", done)
        self._usual.disabled, self._undo.disabled = not self.state.visit, not self.state.edited
        self._editing.disabled = tree.graphs[0].n_nodes > MAX_EDITED_NODES


def _switch(label: str, margin: tuple[int, int] = (2, 12)) -> Any:
    return pmui.Switch(label=label, size="small", sizing_mode="stretch_width", margin=margin)


def _counts(moment: Moment) -> Markup:
    tree = moment.tree
    rows = []
    for level in range(tree.levels, -1, -1):
        counts = tree.counts(level)
        numbers = (counts.regular, counts.singletons, counts.fake, counts.slots)
        rows.append([level, *(f"{number:,}" for number in numbers)])
    header = ["level", *map(kind_mark, (REGULAR, SINGLETON, FAKE)), "slots"]
    return table(header, rows, lit=tree.levels - moment.level)
