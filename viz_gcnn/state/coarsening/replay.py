"""The hierarchy, a place in its history, and a teacher's changes to either."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import pandas as pd
import param

import gcnn_engine as ge
from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening import Tree
from gcnn_engine.coarsening.matching import Decision
from gcnn_engine.coarsening.slices import Stretch, is_hairball
from gcnn_engine.graphs.edit import toggle_edge
from gcnn_engine.io.write import node_csv
from viz_gcnn.state.base import TabState
from viz_gcnn.state.opened import Derivation, Derived
from viz_gcnn.state.workspace import Workspace, drawn_at

MAX_EDITED_NODES = 20_000
#: How many levels above its lowest the tree shows, and how many slots wide it is.
_TREE_DEPTH, TREE_WIDTH = 4, 48
_FIGURE_LEVELS = 2
#: A graph with more nodes opens on a close-up, if that can show its edges.
_MAX_WHOLE = 1000


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A tree, and a drawing of each of its levels."""

    tree: Tree
    xy: tuple[Floats, ...]

    @classmethod
    def drawn(cls, tree: Tree, xy: Floats) -> Hierarchy:
        # Ask once for what the tree remembers, so that the page's thread never waits for it.
        tree.slot_of(0)
        for matching in tree.matchings:
            matching.decision_of(0)
        return cls(tree, tree.centres(xy))


@dataclass(frozen=True, eq=False)
class Moment:
    """One level, up to and including one decision, and what is selected."""

    hierarchy: Hierarchy
    level: int
    #: The decision just made, or None when the level is finished.
    index: int | None
    #: The decision to explain and its level: that one, or else the one that settled the selection.
    decision: Decision
    decision_level: int
    #: The selected node of level 0 and its ancestors; the selection is the one on `selected_level`.
    lineage: list[int]
    selected_level: int
    #: The node of level 0 that the tree keeps in sight: the last one selected or visited.
    anchor: int

    @property
    def tree(self) -> Tree:
        return self.hierarchy.tree

    @property
    def stretch(self) -> Stretch:
        """The part of the tree to show: round the anchor, and reaching above the present level."""
        high = min(max(self.level + 1, _TREE_DEPTH), self.tree.levels)
        return Stretch.around(self.tree, self.anchor, max(high - _TREE_DEPTH, 0), high, TREE_WIDTH)

    def members(self) -> Ints:
        """The nodes of level 0 that make up the selection, as it is seen on the present level."""
        top = max(self.level, self.selected_level)
        return self.tree.members(top, self.lineage[top])

    def lit(self, level: int) -> Ints:
        """The selection's ancestor on a level above it, or its members on a level below."""
        top = max(level, self.selected_level)
        return self.tree.members(top, self.lineage[top], level)


class ReplayState(TabState):
    transient = TabState.transient | {"editing"}

    seed = param.Integer(0, bounds=(0, None), doc="Seeds the visit order and the random signals.")
    visit = param.Dict({}, doc="For any level, the nodes to visit before all others.")
    level = param.Integer(0, bounds=(0, None), doc="The level in sight; 0 is the graph itself.")
    decision = param.Integer(
        None, bounds=(0, None), doc="The decision just made on that level; None is all of them."
    )
    selected_level = param.Integer(
        0, bounds=(0, None), doc="The selection is the selected node's ancestor on this level."
    )
    close_up = param.Boolean(False, doc="Zoom in on the node last selected or visited.")
    fast = param.Boolean(False, doc="Playing gets through a level in 25 frames, however large.")
    editing = param.Boolean(
        False,
        doc="A click joins the selected node to the clicked one, or parts them. Every tab follows.",
    )

    hierarchy = param.ClassSelector(class_=Hierarchy, doc="The result of coarsening.")
    tree = param.ClassSelector(class_=Tree, doc="Its tree.")
    moment = param.ClassSelector(class_=Moment, doc="What is in sight of it.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self._figure_depth = self._begun = False
        self._names: pd.Index | None = None
        self._suit_graph()
        shared, own = workspace.param, self.param
        workspace.param.watch(self._suit_graph, "graph")
        # The chosen nodes of level 1 and above mean nothing in another hierarchy.
        workspace.param.watch(self._forget_visits, ["graph", "method"])
        own.watch(self._forget_visits, "seed")
        own.watch(lambda event: self.go(0) if event.new else None, "editing")
        own.watch(self._hierarchy_changed, "hierarchy")
        self.follow(self.coarsen, shared.graph, shared.levels, shared.method, own.seed, own.visit)
        self.follow(self._refresh, shared.node, own.level, own.decision, own.selected_level)

    def default(self, name: str) -> Any:
        return self._opens_close if name == "close_up" else super().default(name)

    def accepts(self, name: str, value: Any) -> bool:
        return name != "level" or bool(value <= self.workspace.levels)

    def coarsen(self) -> None:
        """Make the tree for the present settings."""
        shared, seed = self.workspace, self.seed
        graph, xy, levels, method = shared.graph, shared.xy, shared.levels, shared.method
        visit, self._begun = self._visits(), True

        def work() -> Hierarchy:
            return Hierarchy.drawn(ge.coarsen(graph, levels, method, seed, visit=visit), xy)

        self.compute("hierarchy", "Coarsening", work, every_page=True)

    @property
    def current(self) -> Moment | None:
        """The `moment`, if there is one of the workspace's graph."""
        moment = self.moment
        return moment if moment and moment.tree.graphs[0] is self.workspace.graph else None

    def n_decisions(self, level: int) -> int:
        tree = self.tree
        return int(tree.matchings[level].n_decisions) if tree and level < tree.levels else 0

    def go(self, level: int, decision: int | None = None) -> None:
        """Show a level just after one of its decisions, or finished."""
        self.param.update(level=max(level, 0), decision=decision)

    def step(self, by: int = 1) -> None:
        """Move through the history. Each level has its decisions and then its finished picture."""
        if (now := self.current) is None:
            return
        level = self.level
        frame = by + (self.n_decisions(level) if self.decision is None else self.decision)
        while frame < 0 < level:
            level -= 1
            frame += self.n_decisions(level) + 1
        while frame > self.n_decisions(level) and level < now.tree.levels:
            frame -= self.n_decisions(level) + 1
            level += 1
        self.go(level, max(frame, 0))

    def select(self, level: int, node: int) -> None:
        """Select a node of any level. The workspace's node becomes one of its members."""
        if (now := self.current) is None or node < 0:
            return
        if now.tree.lineage(self.workspace.node)[level] == node:
            self.selected_level = level
        else:
            with param.parameterized.discard_events(self):  # so that the page is drawn once
                self.selected_level = level
            self.workspace.node = int(now.tree.members(level, node)[0])

    def click(self, node: int) -> None:
        """Answer a click on a node of the level in sight."""
        if not (self.editing and self.level == 0 and self.current):
            self.select(self.level, node)
        elif node != self.workspace.node:
            self.toggle_edge(self.workspace.node, node)

    def jump(self) -> None:
        """Go to the decision that matched the selection on this level, or left it single."""
        if now := self.current:
            level = min(self.level, now.tree.levels - 1)
            node = now.tree.lineage(self.workspace.node)[level]
            self.go(level, now.tree.matchings[level].decision_of(node))

    def visit_next(self) -> None:
        """Have the matcher visit the selection next; on a finished level, first."""
        if (now := self.current) is None:
            return
        level = min(self.level, now.tree.levels - 1)
        matching, node = now.tree.matchings[level], now.lineage[level]
        made = 0 if self.decision is None else self.decision + 1
        if matching.decided_at[node] < made:
            raise ge.InputError(
                f"That node was settled at decision {matching.decided_at[node] + 1:,}. "
                "Select one that is still a grey dot, or step back."
            )
        earlier = {key: nodes for key, nodes in self.visit.items() if key < level}
        order = [*matching.visited[:made].tolist(), node]
        self.param.update(visit=earlier | {level: order}, level=level, decision=made)

    def toggle_edge(self, source: int, target: int) -> None:
        """Add the edge between two nodes of the graph, or delete it. Every tab follows."""
        if self.workspace.graph.n_nodes > MAX_EDITED_NODES:
            raise ge.InputError(f"Edges can be edited on up to {MAX_EDITED_NODES:,} nodes.")
        changed = _toggled(self.workspace.graph, source, target)
        self._open_edited(changed, (*self._edits(), (source, target)))

    @property
    def edited(self) -> bool:
        return bool(self._edits())

    def undo_edit(self) -> None:
        """Make all the edits but the last one again, so that no earlier graph has to be kept."""
        opened, edits = self.workspace.opened, self._edits()[:-1]
        original = opened.before(Derivation.EDIT)
        if edits:
            graph = reduce(lambda graph, ends: _toggled(graph, *ends), edits, original.graph)
            self._open_edited(graph, edits)
        elif self.edited:
            self.workspace.open(original, replaces=opened)

    def _edits(self) -> tuple[tuple[int, int], ...]:
        derived = self.workspace.opened.made_by(Derivation.EDIT)
        return derived.settings if derived else ()

    def _open_edited(self, graph: ge.Graph, edits: tuple[tuple[int, int], ...]) -> None:
        """A run of edits is one entry among the graphs, beside the one that it began from."""
        opened = self.workspace.opened
        original = opened.before(Derivation.EDIT)
        graph = drawn_at(replace(graph, title=f"{original.graph.title}, edited"), opened.xy)
        origin = Derived(Derivation.EDIT, original, edits)
        self.workspace.open(graph, origin, opened if self.edited else None)

    def assignment(self) -> bytes:
        """Each node's slot, and its cluster on every level, as CSV under the user's names."""
        tree = self.ready("hierarchy").tree
        clusters = {f"level {k}": tree.ancestors(0, k) for k in range(1, tree.levels + 1)}
        return node_csv(tree.graphs[0], {"slot": tree.slot_of(0), **clusters})

    def _hierarchy_changed(self, _: object) -> None:
        hierarchy = self.hierarchy
        with param.parameterized.batch_call_watchers(self):
            self.tree = hierarchy and hierarchy.tree
            if hierarchy is None:
                self.moment = None
            self._refresh()
        self.workspace.tree = self.tree if self._visits() else None

    def _visits(self) -> dict[int, Any]:
        return {k: nodes for k, nodes in self.visit.items() if k < self.workspace.levels}

    def _refresh(self) -> None:
        hierarchy = self.hierarchy
        if hierarchy is None or hierarchy.tree.graphs[0] is not self.workspace.graph:
            return
        tree, before = hierarchy.tree, self.moment
        level, selected = min(self.level, tree.levels), min(self.selected_level, tree.levels)
        index = self.decision
        if index is not None and index >= self.n_decisions(level):
            index = None
        with param.parameterized.discard_events(self):
            self.param.update(level=level, decision=index, selected_level=selected)
        lineage, told = tree.lineage(self.workspace.node), min(level, tree.levels - 1)
        matching = tree.matchings[told]
        decision = matching.decision(
            matching.decision_of(lineage[told]) if index is None else index
        )
        reselected = before and (before.lineage[0], before.selected_level) != (lineage[0], selected)
        anchor = lineage[0]
        if index is not None and not reselected:
            anchor = int(tree.members(level, decision.node)[0])
        self.moment = Moment(hierarchy, level, index, decision, told, lineage, selected, anchor)

    def _forget_visits(self, *_: object) -> None:
        if self._begun and self.visit:  # until then, the settings are still being given
            with param.parameterized.discard_events(self):
                self.visit = {}
            self.workspace.tree = None

    def _suit_graph(self, *_: object) -> None:
        """Start afresh on other nodes; keep the place if only the edges have changed."""
        graph = self.workspace.graph
        names = graph.names
        if self._names is None or not names.equals(self._names):
            close_up = len(names) > _MAX_WHOLE and not is_hairball(graph, self.workspace.xy)
            self._opens_close = close_up
            self.param.update(
                level=0, decision=None, selected_level=0, close_up=close_up, editing=False
            )
        self._names = names
        self._suit_depth()

    def _suit_depth(self) -> None:
        """The paper's figure has two levels, so its example gets two unless others were chosen."""
        shared = self.workspace
        usual = shared.param.levels.default
        if shared.example == "paper" and shared.levels == usual:
            self._figure_depth, shared.levels = True, _FIGURE_LEVELS
        elif self._figure_depth and shared.example != "paper" and not self.edited:
            self._figure_depth = False
            shared.levels = usual if shared.levels == _FIGURE_LEVELS else shared.levels


def _toggled(graph: ge.Graph, source: int, target: int) -> ge.Graph:
    changed = toggle_edge(graph, source, target)
    verb = "Added" if changed.n_edges > graph.n_edges else "Deleted"
    notice = f"{verb} the edge between {graph.names[source]} and {graph.names[target]} by hand."
    return replace(changed, notices=(*graph.notices, notice))
