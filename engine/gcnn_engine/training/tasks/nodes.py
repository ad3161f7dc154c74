"""Answering for the nodes of one graph from a few targets: the setting of Kipf and Welling."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Ints
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.foreign import detached
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.examples import example
from gcnn_engine.io.samples.matching import listed
from gcnn_engine.training.tasks.features import as_features
from gcnn_engine.training.tasks.parts import stratified
from gcnn_engine.training.tasks.rows import Rows
from gcnn_engine.training.tasks.schema import Level, Objective, Origin, Split
from gcnn_engine.training.tasks.splits import SPLITS
from gcnn_engine.training.tasks.task import Task

if TYPE_CHECKING:
    from torch import device

    from gcnn_engine.training.tasks.batches import Batches

KARATE = "Karate club, one label a class"
NO_FEATURES = "The network takes no features of the nodes, so it learns from the edges alone."


class NodeTask(Task):
    """Answer for each node of ``graph``. The network sees all ``features``, but few ``labels``.

    ``features`` is (nodes, channels), dense or sparse, and is used as given; None gives each node
    a channel of its own. ``labels`` is (nodes,) classes, or else (nodes[, outputs]) labels or
    quantities, which ``names`` names. ``train``, ``validation`` and ``test`` are positions of
    nodes, or masks. A split is one sample, whose targets are −1 or NaN at the other nodes.
    """

    level = Level.NODE

    def __init__(
        self,
        graph: Graph,
        features: Any,
        labels: ArrayLike,
        train: ArrayLike,
        validation: ArrayLike,
        test: ArrayLike | None = None,
        names: Sequence[Hashable] | None = None,
    ) -> None:
        self.graph = graph = as_graph(graph)
        inputs, given = as_features(graph, features), np.asarray(detached(labels))
        if given.shape[:1] != (graph.n_nodes,):
            raise InputError(f"There must be one label for each of the {graph.n_nodes:,} nodes.")
        parts = zip(SPLITS, (train, validation, test), strict=True)
        #: The ascending positions of each split's nodes.
        self.nodes = chosen = {s: _positions(graph, at) for s, at in parts if at is not None}
        blank = np.intersect1d(pd.isna(given).nonzero()[0], np.concatenate([*chosen.values()]))
        if len(blank):
            raise InputError(f"These nodes have no label: {listed(graph.names[blank])}.")
        if len(seen := np.intersect1d(chosen["train"], chosen.get("test", np.arange(0)))):
            raise InputError(f"These nodes both train and test: {listed(graph.names[seen])}.")
        self.rows = Rows(node_ids(graph), chosen, np.unique(pd.isna(given).nonzero()[0]))
        self.splits = {}
        encoded = self._encode([given[nodes] for nodes in chosen.values()], names)
        for (split, nodes), known in zip(chosen.items(), encoded, strict=True):
            gap = -1 if self.objective is Objective.CLASSES else np.nan
            targets = np.full((1, graph.n_nodes, *known.shape[1:]), gap, known.dtype)
            targets[0, nodes] = known
            self.splits[split] = inputs, targets

    def targets(self, split: Split) -> Any:
        return self.splits[split][1][0, self.nodes[split]]

    def batches(self, device: "device", sparse: bool) -> "dict[Split, Batches]":
        from torch import as_tensor

        from gcnn_engine.training.tasks.batches import NodeBatches, node_inputs

        features = node_inputs(self.splits["train"][0], sparse).to(device)
        on = partial(as_tensor, device=device)
        return {
            s: NodeBatches(features, on(self.targets(s)), on(at)) for s, at in self.nodes.items()
        }


class NodeClassification(NodeTask):
    """Give each node of ``graph`` one of the (nodes,) ``labels``, from its ``features``.

    ``train``, ``validation`` and ``test`` list nodes. They and ``names`` are as in `NodeTask`.

    >>> from gcnn_engine import path_graph
    >>> task = NodeClassification(path_graph(4), None, list("aabb"), [0, 3], [1, 2])
    >>> task.splits["train"][1]
    array([[ 0, -1, -1,  1]])
    """

    kind = "nodes"

    @property
    def codes(self) -> Any:
        """Each node's class, or −1."""
        return np.max([targets[0] for _, targets in self.splits.values()], axis=0)


class NodeLabelling(NodeTask):
    """Say which of several labels hold for each node. See `NodeTask`."""

    kind, objective = "nodes", Objective.LABELS


class NodeRegression(NodeTask):
    """Predict numbers for each node. See `NodeTask`."""

    kind, objective = "nodes", Objective.QUANTITIES


KINDS = {kind.objective: kind for kind in (NodeClassification, NodeLabelling, NodeRegression)}


def node_ids(graph: Graph) -> pd.Index:
    return graph.names.set_names("node") if graph.names.name is None else graph.names


def karate_task() -> NodeClassification:
    """Kipf and Welling's demonstration: four communities, and one labelled member of each.

    The communities are those of highest modularity, and the labelled member is the best connected.

    >>> karate_task().schema.sizes["train"]
    4
    """
    import networkx

    club = example("karate")
    graph = replace(club, weights=club.weights.sign())
    network = networkx.from_scipy_sparse_array(graph.weights)
    tries = (networkx.community.louvain_communities(network, seed=seed) for seed in range(20))
    best = max(tries, key=lambda groups: networkx.community.modularity(network, groups))
    labels, leaders = np.empty(graph.n_nodes, dtype=object), []
    for letter, group in zip("ABCD", sorted(map(sorted, best)), strict=True):
        labels[group] = f"group {letter}"
        leaders.append(group[graph.degrees[group].argmax()])
    others = np.delete(np.arange(graph.n_nodes), leaders)
    halves = stratified(pd.factorize(labels[others])[0], (1, 1), seed=0)
    task = NodeClassification(graph, None, labels, leaders, others[halves[0]], others[halves[1]])
    task.name, task.origin = KARATE, Origin.KARATE
    task.split_seed, task.notices = 0, (NO_FEATURES,)
    return task


def _positions(graph: Graph, nodes: ArrayLike) -> Ints:
    positions = np.asarray(detached(nodes))
    if positions.dtype.kind == "b" and positions.shape == (graph.n_nodes,):
        positions = np.flatnonzero(positions)
    whole = positions.dtype.kind in "iu" and positions.ndim == 1 and len(positions)
    if not whole or positions.min() < 0 or positions.max() >= graph.n_nodes:
        raise InputError(f"Each split must list node positions from 0 to {graph.n_nodes - 1:,}.")
    return np.unique(positions).astype(np.int64)
