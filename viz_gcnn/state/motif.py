"""The Motifs tab without its screen: a motif, the graph that it weights, and a cut of that."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.write import node_csv
from gcnn_engine.motifs.catalogue import MOTIFS, Motif
from gcnn_engine.motifs.sweep import Sweep, sweep_cut
from gcnn_engine.motifs.weights import motif_counts, motif_graph
from viz_gcnn.state.base import TabState
from viz_gcnn.state.opened import Derivation, Derived, Opened
from viz_gcnn.state.workspace import Workspace, drawn_at

SIDES = ("cluster", "the rest", "another component", "in no instance")


@dataclass(frozen=True, eq=False)
class Clustering:
    """One motif's graph and its sweep, which is None if there is no instance."""

    motif: Motif
    graph: Graph
    sweep: Sweep | None

    @classmethod
    def of(cls, graph: Graph, motif: str) -> Clustering:
        weighted = motif_graph(graph, motif)
        return cls(MOTIFS[motif], weighted, sweep_cut(weighted) if weighted.n_edges else None)

    @property
    def instances(self) -> int:
        return self.motif.instances(self.graph)

    def sides(self, size: int | None = None) -> Ints:
        """Each node's place in `SIDES`, for the cut after ``size`` nodes or else the best one."""
        sides = np.where(self.graph.neighbour_counts > 0, 2, 3)
        if self.sweep:
            sides[self.sweep.order] = 1
            sides[self.sweep.order[: size or self.sweep.size]] = 0
        return sides


@dataclass(frozen=True, eq=False)
class Clusterings:
    source: Graph
    xy: Floats
    counts: dict[str, int]
    by_edges: Clustering
    by_motif: Clustering


class MotifState(TabState):
    motif = param.Selector[str | None](
        objects=[None, *MOTIFS], doc="None takes the graph's commonest kind of triangle."
    )
    cut = param.Integer(None, bounds=(1, None), doc="Nodes before the cut; None for the best cut.")
    result = param.ClassSelector(class_=Clusterings, doc="The cuts by edges and by the motif.")

    def __init__(self, workspace: Workspace, **settings: Any) -> None:
        super().__init__(workspace, **settings)
        self._shown = self.source
        self.motif = self.motif or self._motif_in_use()
        workspace.param.watch(self._graph_changed, "graph")
        self.param.watch(self._motif_changed, "motif")
        self.follow(self._update, workspace.param.graph, self.param.motif)

    @property
    def source(self) -> Opened:
        """The graph whose motifs are shown: the open one, or the one that `use` made it from."""
        return self.workspace.opened.before(Derivation.MOTIF)

    @property
    def size(self) -> int:
        """How many nodes lie before the cut; 0 if there is nothing to cut."""
        sweep = self.result.by_motif.sweep if self.result else None
        return min(self.cut or sweep.size, len(sweep.profile)) if sweep else 0

    @property
    def cluster(self) -> list[Any]:
        """The names of the nodes before the cut."""
        if self.result is None:
            return []
        return list(self.result.source.names[self.result.by_motif.sides(self.size) == 0].tolist())

    @property
    def in_use(self) -> bool:
        """Whether the other tabs are working on a motif graph from here."""
        return self._motif_in_use() is not None

    def use(self) -> None:
        """Make the motif graph the working graph of every tab, drawn as it is here."""
        result = self.ready("result")
        origin = Derived(Derivation.MOTIF, self._shown, result.by_motif.motif.name)
        self.workspace.open(drawn_at(result.by_motif.graph, result.xy), origin)

    def restore(self) -> None:
        """Undo `use`."""
        self.workspace.open(self.source)

    def table(self) -> bytes:
        """Each node's side of both cuts, as CSV."""
        result, labels = self.ready("result"), np.array(SIDES)
        columns = {
            "by edges": labels[result.by_edges.sides()],
            f"by {result.by_motif.motif.name}": labels[result.by_motif.sides(self.size)],
        }
        return node_csv(result.source, columns)

    def _motif_in_use(self) -> str | None:
        derived = self.workspace.opened.made_by(Derivation.MOTIF)
        return derived.settings if derived else None

    def _graph_changed(self, _: object) -> None:
        before, self._shown, used = self._shown, self.source, self._motif_in_use()
        if self._shown.graph is not before.graph:
            self.withdraw("result")
            self.param.update(motif=used, cut=None)
        elif used and not (self.result and self.result.by_motif.motif.name == used):
            self.motif = used

    def _motif_changed(self, _: object) -> None:
        if self.result:  # until then, the settings are still being given
            self.cut = None

    def _update(self) -> None:
        graph, xy, chosen, last = self.source.graph, self.source.xy, self.motif, self.result

        def work() -> Clusterings:
            counts = last.counts if last else motif_counts(graph)
            by_edges = last.by_edges if last else Clustering.of(graph, "edge")
            name = chosen or _suggest(graph, counts)
            if last and last.by_motif.motif.name == name:
                return last
            by_motif = by_edges if name == "edge" else Clustering.of(graph, name)
            return Clusterings(graph, xy, counts | {name: by_motif.instances}, by_edges, by_motif)

        self.compute("result", "Counting motifs", work)


def _suggest(graph: Graph, counts: dict[str, int]) -> str:
    if not counts["triangle"]:
        return "edge"
    closed = [f"M{number}" for number in range(1, 8)]
    return max(closed, key=counts.__getitem__) if graph.directed else "triangle"
