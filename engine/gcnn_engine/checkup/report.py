"""`check_up`: the counts, the measurements and the advice for one graph."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from gcnn_engine.base.arrays import Ints
from gcnn_engine.base.errors import counted
from gcnn_engine.base.limits import host_budget
from gcnn_engine.checkup.advice import (
    FEWEST_NODES,
    Advice,
    advise_levels,
    advise_method,
    advise_terms,
    percent,
)
from gcnn_engine.checkup.reach import Reach, measure_reach
from gcnn_engine.checkup.shrinkage import Shrinkage
from gcnn_engine.coarsening import DEFAULT_METHOD, Tree, coarsen
from gcnn_engine.coarsening.hubs import stranded
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.nn.architecture import PAPER, levels_needed, parse
from gcnn_engine.nn.blueprint import estimate_memory

#: Three poolings by 4.
MOST_LEVELS = 6
_MOST_HUBS = 3
_FEWEST_STRANDED = 5


@dataclass(frozen=True)
class Hub:
    """A node that can merge with only one of its many neighbours."""

    node: int
    name: Hashable
    neighbours: int
    #: How many of them the first level of Graclus left without a partner.
    stranded: int


@dataclass(frozen=True)
class Memory:
    """What training a network on the graph would need at its peak."""

    architecture: str
    K: int
    batch_size: int
    bytes: int
    #: The largest batch that stays within the memory limit; 0 if none does.
    largest_batch: int

    def __str__(self) -> str:
        size = (
            f"{self.bytes / 2**30:,.1f} GiB"
            if self.bytes >= 2**30
            else f"{max(self.bytes / 2**20, 1):,.0f} MiB"
        )
        need = (
            f"Training {self.architecture} with K = {self.K} on batches of {self.batch_size:,} "
            f"needs about {size}"
        )
        if self.bytes <= host_budget():
            return need + "."
        remedy = (
            f"Batches of up to {self.largest_batch:,} would fit."
            if self.largest_batch
            else "No batch would fit: pool more before the dense layers, or make them smaller."
        )
        return f"{need}, over the limit of {host_budget() / 2**30:,.1f} GiB. {remedy}"


@dataclass(frozen=True, eq=False, repr=False)
class CheckUp:
    graph: Graph
    reach: Reach
    #: By method: Graclus, and two-hop matching too where Graclus stalls.
    shrinkage: dict[str, Shrinkage]
    hubs: tuple[Hub, ...]
    K: Advice[int]
    levels: Advice[int]
    method: Advice[str]
    #: The hierarchy of the recommended method.
    tree: Tree

    @property
    def warnings(self) -> list[str]:
        """What about this graph is likely to cause a surprise, a sentence each."""
        graph, said = self.graph, []
        sizes = np.bincount(graph.components)
        if isolated := int((sizes == 1).sum()):
            name = graph.names[[graph.neighbour_counts.argmin()]].tolist()[0]
            said.append(
                f"No edge reaches {counted(isolated, 'node')}, such as {name}: a filter only "
                "scales the value there, and pooling never merges it."
            )
        if (parts := len(sizes) - isolated) > 1:
            said.append(
                f"The edges form {parts:,} separate components, the largest with "
                f"{percent(sizes.max() / graph.n_nodes)} of the nodes. No filter joins them."
            )
        if self.hubs:
            named = ", ".join(f"{hub.name} ({hub.stranded:,})" for hub in self.hubs)
            said.append(
                "A hub merges with one neighbour a level, which slows Graclus. "
                f"These leave the most neighbours without a partner: {named}."
            )
        return said

    def memory(
        self, architecture: str = PAPER, *, K: int | None = None, batch_size: int = 100
    ) -> Memory:
        """For one input channel and ten classes, with the recommended method and, by default, K."""
        layers, tree = parse(architecture), self.tree
        if (needed := levels_needed(layers)) > tree.levels:
            tree = coarsen(self.graph, needed, self.method.value, tree.seed or 0)
        K = self.K.value if K is None else K
        one, two, total = (
            estimate_memory(architecture, self.graph, tree, K=K, batch_size=size)
            for size in (1, 2, batch_size)
        )
        largest = max(1 + (host_budget() - one) // (two - one), 0)
        return Memory("-".join(map(str, layers)) or "no layer", K, batch_size, total, largest)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the memory, as JSON's own types."""
        neighbours, nodes = degree_distribution(self.graph)
        advice: dict[str, Advice[Any]] = {"K": self.K, "levels": self.levels, "method": self.method}
        return count(self.graph) | {
            "notices": list(self.graph.notices),
            "warnings": self.warnings,
            "advice": {name: asdict(item) for name, item in advice.items()},
            "degrees": {"neighbours": neighbours.tolist(), "nodes": nodes.tolist()},
            "reach": {
                "K": self.reach.terms.tolist(),
                "share": self.reach.share().tolist(),
                "not_local_from": self.reach.not_local_from,
            },
            "pooling": {
                method: {"nodes": counts.nodes.tolist(), "slots": counts.slots.tolist()}
                for method, counts in self.shrinkage.items()
            },
            "hubs": [
                {"name": str(hub.name), "neighbours": hub.neighbours, "stranded": hub.stranded}
                for hub in self.hubs
            ],
        }

    def __repr__(self) -> str:
        return (
            f"<Check-up of {self.graph.title}: try K={self.K.value}, "
            f"levels={self.levels.value}, method={self.method.value!r}>"
        )


def count(graph: Graph) -> dict[str, Any]:
    """The plain facts. The total weight is that of the cleaned graph, with each edge once."""
    return {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "components": graph.n_components,
        "isolated": int((graph.neighbour_counts == 0).sum()),
        "self_loops": graph.self_loops,
        "directed": graph.directed,
        "weighted": graph.weighted,
        "total_weight": float(graph.weights.data.sum()) / 2,
    }


def describe(graph: Graph) -> str:
    """The same facts in a sentence.

    >>> from gcnn_engine import path_graph
    >>> describe(path_graph(3))
    '3 nodes, 2 edges, 1 component; undirected, unweighted.'
    """
    facts = count(graph)
    parts = [counted(facts[key], key[:-1]) for key in ("nodes", "edges", "components")]
    parts += [counted(facts["isolated"], "isolated node")] if facts["isolated"] else []
    weight = f"total weight {facts['total_weight']:,.7g}" if graph.weighted else "unweighted"
    return f"{', '.join(parts)}; {'directed' if graph.directed else 'undirected'}, {weight}."


def degree_distribution(graph: Graph) -> tuple[Ints, Ints]:
    """The numbers of neighbours that occur, and how many nodes have each."""
    nodes = np.bincount(graph.neighbour_counts)
    return np.flatnonzero(nodes), nodes[nodes > 0]


def check_up(graph: Any, seed: int = 0) -> CheckUp:
    """Recommend K, a pooling depth and a method for ``graph``, which is whatever `as_graph` takes.

    ``seed`` draws the hierarchy, and the nodes from which reach is measured.

    >>> from gcnn_engine import grid_graph
    >>> check_up(grid_graph(28)).levels.value
    4
    """
    graph = as_graph(graph)
    reach = measure_reach(graph, seed)
    tree = coarsen(graph, MOST_LEVELS, DEFAULT_METHOD, seed)
    graclus = Shrinkage.of(tree)
    shrinkage, method = {DEFAULT_METHOD: graclus}, advise_method(graclus, None)
    hubs: tuple[Hub, ...] = ()
    stall = graclus.working_levels
    if stall < MOST_LEVELS and graclus.joined[stall] >= min(graph.n_nodes / 4, FEWEST_NODES):
        hubs = _hubs(tree)
        del tree  # a hierarchy that barely shrinks is several times the size of the graph
        tree = coarsen(graph, MOST_LEVELS, "two-hop", seed)
        shrinkage["two-hop"] = Shrinkage.of(tree)
        method = advise_method(graclus, shrinkage["two-hop"])
        if method.value == DEFAULT_METHOD:
            tree = coarsen(graph, MOST_LEVELS, DEFAULT_METHOD, seed)
    levels = advise_levels(shrinkage[method.value])
    return CheckUp(graph, reach, shrinkage, hubs, advise_terms(reach), levels, method, tree)


def _hubs(tree: Tree) -> tuple[Hub, ...]:
    graph, left = tree.graphs[0], stranded(tree)
    worst = np.argsort(-left, kind="stable")[:_MOST_HUBS]
    return tuple(
        Hub(int(node), name, int(graph.neighbour_counts[node]), int(left[node]))
        for node, name in zip(worst, graph.names[worst].tolist(), strict=True)
        if left[node] >= _FEWEST_STRANDED
    )
