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
        #: The graph that `use` put in the workspace. This tab goes on showing its source.
        self._opened: Graph | None = None
        self._source = workspace.graph, workspace.xy
        workspace.param.watch(self._graph_changed, "graph")
        self.follow(self._update, workspace.param.graph, self.param.motif)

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
        return self.workspace.graph is self._opened

    def use(self) -> None:
        """Make the motif graph the working graph of every tab, drawn as it is here."""
        if result := self.result:
            self._opened = drawn_at(result.by_motif.graph, result.xy)
            self.workspace.open(self._opened)

    def restore(self) -> None:
        """Undo `use`."""
        self.workspace.open(self._source[0])

    def table(self) -> bytes:
        """Each node's side of both cuts, as CSV."""
        result, labels = self.result, np.array(SIDES)
        assert result is not None
        columns = {
            "by edges": labels[result.by_edges.sides()],
            f"by {result.by_motif.motif.name}": labels[result.by_motif.sides(self.size)],
        }
        return node_csv(result.source, columns)

    def _graph_changed(self, _: object) -> None:
        if self.workspace.graph not in (self._opened, self._source[0]):
            self._source = self.workspace.graph, self.workspace.xy
            self.param.update(result=None, motif=None, cut=None)

    def _update(self) -> None:
        (graph, xy), chosen, last = self._source, self.motif, self.result

        def work() -> Clusterings:
            counts = last.counts if last else motif_counts(graph)
            by_edges = last.by_edges if last else Clustering.of(graph, "edge")
            name = chosen or _suggest(graph, counts)
            by_motif = by_edges if name == "edge" else Clustering.of(graph, name)
            return Clusterings(graph, xy, counts | {name: by_motif.instances}, by_edges, by_motif)

        def done(result: Clusterings) -> None:
            if result.source is self._source[0]:
                self.param.update(result=result, cut=None if last else self.cut)

        if last and last.by_motif.motif.name == (chosen or _suggest(graph, last.counts)):
            self.workspace.jobs.cancel("motif")
        else:
            self.workspace.jobs.run("motif", "Counting motifs", work, done)


def _suggest(graph: Graph, counts: dict[str, int]) -> str:
    if not counts["triangle"]:
        return "edge"
    closed = [f"M{number}" for number in range(1, 8)]
    return max(closed, key=counts.__getitem__) if graph.directed else "triangle"
