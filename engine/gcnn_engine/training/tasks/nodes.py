"""Answering for the nodes of one graph from a few targets: the setting of Kipf and Welling."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.base.limits import check_memory
from gcnn_engine.constructions.signals import measurements
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.examples import example
from gcnn_engine.io.formats.vocabulary import find, plain
from gcnn_engine.io.samples.matching import as_samples, listed
from gcnn_engine.training.tasks.rows import Rows
from gcnn_engine.training.tasks.schema import Level, Objective, Origin, Scaling, Split
from gcnn_engine.training.tasks.splits import SHARES, SPLITS, choose_split, stratified
from gcnn_engine.training.tasks.task import Task

if TYPE_CHECKING:
    from torch import device

    from gcnn_engine.training.tasks.batches import Batches

KARATE = "Karate club, one label a class"
MAX_CLASSES = 1_000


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
        ids = graph.names.set_names("node") if graph.names.name is None else graph.names
        self.rows = Rows(ids, chosen, np.unique(pd.isna(given).nonzero()[0]))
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

        from gcnn_engine.training.tasks.batches import NodeBatches, compressed

        features = as_tensor(self.splits["train"][0])
        features = (compressed(features) if sparse else features).to(device)
        on = partial(as_tensor, device=device)
        return {
            s: NodeBatches(features, on(self.targets(s)), on(at)) for s, at in self.nodes.items()
        }


class NodeClassification(NodeTask):
    """Give each node a class. See `NodeTask`.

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


def as_features(graph: Graph, features: Any) -> Floats:
    """Node features as one float32 sample, of shape (1, nodes, channels)."""
    if features is None:
        features = sparse.eye_array(graph.n_nodes)
    if sparse.issparse(features := detached(features)):
        size = 4 * features.shape[0] * features.shape[1]
        check_memory(size, "These node features", "Give the nodes a few numeric attributes.")
        features = features.astype(np.float32).toarray()
    return as_samples(graph, np.asarray(features)[None])


def attribute_matrix(table: pd.DataFrame, names: Sequence[str]) -> Floats:
    """These columns of a table with a row a node, which must be numbers with no gap."""
    table = table.rename(columns=str)
    if missing := [name for name in names if name not in table]:
        raise InputError(f"The nodes have no attribute {listed(missing)}.")
    values = table[list(names)].apply(pd.to_numeric, errors="coerce")
    values = values.to_numpy(np.float64, na_value=np.nan)
    if (bad := ~np.isfinite(values)).any():
        raise InputError(
            f"The attribute {listed(np.array(names)[bad.any(axis=0)])} has no number for "
            f"{listed(table.index[bad.any(axis=1)])}. Fill in the gaps, or leave it out."
        )
    return np.asarray(values)


def node_task(
    graph: Graph,
    label: str,
    features: Sequence[str] | None = None,
    *,
    ignore: Sequence[str] = (),
    per_class: int | None = None,
    shares: Sequence[float] = SHARES,
    seed: int = 0,
) -> NodeClassification:
    """Predict the attribute ``label`` of the nodes of ``graph``, which may be empty for most nodes.

    ``features`` names the attributes to learn from: by default all the other numeric ones, but
    for those to ``ignore``. With none, the network has only the edges to go by. ``per_class``
    labels of each class train, and the rest are held out; otherwise ``shares`` divides them.
    ``seed`` draws the split.
    """
    graph = as_graph(graph)
    table = graph.attributes.rename(columns=str)
    label, *ignore = (_attribute(table, name) for name in (label, *ignore))
    if features is None:
        features = [name for name in measurements(graph) if name not in (label, *ignore)]
    if label in features:
        raise InputError(f"{label!r} is the answer, so it cannot also be a feature.")
    labels = table[label].where(table[label].astype(str).str.strip() != "")
    codes, classes = pd.factorize(labels, sort=True)
    known = np.flatnonzero(codes >= 0)
    if len(classes) > min(MAX_CLASSES, max(10, len(known) // 2)):
        raise InputError(
            f"{label!r} has {len(classes):,} different values on {counted(len(known), 'node')}, "
            "so it is not a class. Choose an attribute whose values repeat."
        )
    if len(classes) < 2:
        raise InputError(f"{label!r} must have at least two different values to learn from.")
    if per_class is None:
        parts = choose_split(codes[known], seed, shares)
    else:
        parts = _few_labels(codes[known], check_integer("per_class", per_class, 1), seed)
    train, validation, test = (known[part] for part in parts)
    notices = [f"The features are {listed(features)}." if features else _NO_FEATURES]
    if not len(validation):
        train, validation, test = known, known, known[:0]
        notices.append(
            "There are too few labels to hold any out: scores are on the training nodes."
        )
    values = attribute_matrix(table, features) if features else None
    scaling = None if values is None else Scaling.of_signals(values)
    inputs = scaling.apply(values) if scaling and values is not None else None
    if labels.dtype.kind == "f" and (labels.dropna() % 1 == 0).all():  # gaps made them floats
        labels = labels.fillna(0).astype(np.int64)
    task = NodeClassification(graph, inputs, labels, train, validation, test if len(test) else None)
    task.name, task.split_seed = f"{graph.title}: {label}", seed
    task.features, task.scaling, task.notices = tuple(features), scaling, tuple(notices)
    return task


_NO_FEATURES = "The nodes have no features, so the network learns from the edges alone."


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
    task.split_seed, task.notices = 0, (_NO_FEATURES,)
    return task


def _attribute(table: pd.DataFrame, name: str) -> str:
    at = table.columns.get_loc(name) if name in table else find(table.columns, [plain(name)])
    if at is None:
        held = f"They have {listed(table.columns)}." if len(table.columns) else "Add a node table."
        raise InputError(f"The nodes have no attribute {name!r}. {held}")
    return str(table.columns[at])


def _few_labels(codes: Ints, per_class: int, seed: int) -> list[Ints]:
    order = np.random.default_rng(check_integer("The seed", seed, 0)).permutation(len(codes))
    taught = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy() < per_class
    rest = np.sort(order[~taught])
    return [np.sort(order[taught]), *(rest[half] for half in stratified(codes[rest], (1, 1), seed))]


def _positions(graph: Graph, nodes: ArrayLike) -> Ints:
    positions = np.asarray(detached(nodes))
    if positions.dtype.kind == "b" and positions.shape == (graph.n_nodes,):
        positions = np.flatnonzero(positions)
    whole = positions.dtype.kind in "iu" and positions.ndim == 1 and len(positions)
    if not whole or positions.min() < 0 or positions.max() >= graph.n_nodes:
        raise InputError(f"Each split must list node positions from 0 to {graph.n_nodes - 1:,}.")
    return np.unique(positions).astype(np.int64)
