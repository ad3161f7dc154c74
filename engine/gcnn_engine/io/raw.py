"""What every reader produces, and the one way in which it becomes a `Graph`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.base.errors import InputError, Message, counted
from gcnn_engine.base.limits import check_size
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import knn_graph
from gcnn_engine.graphs.neighbours.points import as_cloud
from gcnn_engine.io import distances
from gcnn_engine.io.options import Options
from gcnn_engine.io.questions import Ambiguous, Assumption, Question


@dataclass(eq=False, repr=False)
class RawGraph:
    """A graph as its source gives it, before any cleaning."""

    n_nodes: int
    sources: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int32))
    targets: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int32))
    weights: Floats | None = None
    #: Says where in the file the weight of an edge stands.
    locate: Callable[[int], str] | None = None
    #: In place of edges: one row a node, to be joined to its nearest neighbours.
    points: Floats | None = None
    #: Whether ``points`` are longitude and latitude. ``geographic`` says that of ``positions``,
    #: which a node table may replace.
    geographic_points: bool = False
    undirected: bool = False
    #: A RangeIndex, or None, means that the source only numbers its nodes.
    names: pd.Index | None = None
    #: False for an edge list, whose nodes are just those that it happens to mention.
    declares_nodes: bool = True
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame)
    positions: Floats | None = None
    geographic: bool = False
    notices: list[str] = field(default_factory=list)
    #: Whether the source says that its values are weights, so that they cannot be distances.
    declares_weights: bool = False
    #: Whether the source is a dense matrix, whose zeros were left out of the edges.
    dense: bool = False

    def __post_init__(self) -> None:
        check_size(self.n_nodes, len(self.sources) // 2)

    @classmethod
    def from_matrix(cls, matrix: Any, **fields: Any) -> "RawGraph":
        """From an adjacency matrix, dense or sparse, in which the row is the source."""
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(
                f"An adjacency matrix must be square, not of shape {matrix.shape}. "
                "For a table of points, use knn_graph."
            )
        check_size(matrix.shape[0])
        if matrix.dtype.kind not in "biuf":
            raise InputError("Edge weights must be real numbers.")
        if sparse.issparse(matrix):
            entries = matrix.tocoo()
            return cls(matrix.shape[0], entries.row, entries.col, entries.data, **fields)
        check_size(len(matrix), int(np.count_nonzero(matrix)) // 2)
        rows, columns = np.nonzero(matrix)
        return cls(len(matrix), rows, columns, matrix[rows, columns], dense=True, **fields)

    def make_undirected(self, edges: Bools) -> None:
        """Make these edges undirected, whatever the others are."""
        if edges.all():
            self.undirected = True
            return
        again = np.flatnonzero(edges & (self.sources != self.targets))
        self.sources, self.targets = (
            np.concatenate([self.sources, self.targets[again]]),
            np.concatenate([self.targets, self.sources[again]]),
        )
        if self.weights is not None:
            self.weights = np.concatenate([self.weights, self.weights[again]])

    def sort_ends(self) -> None:
        """For a format that lists an undirected edge once: (1, 2) and (2, 1) then add up."""
        ends = self.sources, self.targets
        self.sources, self.targets = np.minimum(*ends), np.maximum(*ends)

    def flip_y(self) -> None:
        """For a format whose y runs down the screen. A graph's positions have y running up."""
        if self.positions is not None and not self.geographic:
            self.positions = self.positions.copy()
            self.positions[:, 1] = 0.0 - self.positions[:, 1]

    def distance_question(self, options: Options) -> Question | None:
        """The question to ask if the weights look like distances, and ``options`` do not say."""
        told = self.declares_weights or options.distances is not None or options.weight is False
        if told or self.weights is None:
            return None
        edges = self.sources, self.targets, self.weights
        evidence = distances.signs_of_distances(self.n_nodes, *edges)
        return distances.ask_about_distances(evidence) if evidence else None

    def build(self, options: Options, **fields: Any) -> Graph:
        """The cleaned graph. ``fields``, those of `Graph`, take the place of its own."""
        report("Building the graph")
        weights = None if self.points is not None else self._similarities(options)
        known: dict[str, Any] = {"names": self.names, "attributes": self.attributes}
        if self.positions is not None:
            known |= {"positions": self.positions, "geographic": self.geographic}
        if self.points is not None:
            metric = options.metric or ("great-circle" if self.geographic_points else "euclidean")
            joined = f"Joined each of {counted(self.n_nodes, 'point')} to its {options.k} nearest"
            label = "Euclidean" if metric == "euclidean" else metric
            known["notices"] = (*self.notices, f"{joined}, by {label} distance.")
            return knn_graph(self.points, options.k, metric=metric, **known | fields)
        known["notices"] = tuple(self.notices)
        known["undirected"] = self.undirected if options.directed is None else not options.directed
        known |= {"symmetrize": options.symmetrize, "bad_weights": options.bad_weights}
        try:
            edges = self.sources, self.targets, weights
            return from_edges(*edges, n_nodes=self.n_nodes, **known | fields)
        except InputError as error:
            if not error.message.remedies or weights is None:
                raise
            raise Ambiguous(self._ask_about_bad(weights, error.message, options)) from None

    def _similarities(self, options: Options) -> Floats | None:
        weights = None if options.weight is False else self.weights
        if not options.distances or not len(self.sources):
            return weights
        what = "distances" if weights is not None else "edges' lengths"
        if weights is None or (weights == 1).all():
            weights = self._lengths() if weights is None or self.positions is not None else weights
        lengths: Floats = np.array(weights, dtype=np.float64)
        if options.bad_weights == "abs" and (negative := int((lengths < 0).sum())):
            self.notices.append(f"Took the absolute value of {counted(negative, 'distance')}.")
            lengths = np.abs(lengths)
        if self.dense and what == "distances":
            lengths = self._add_zero_distances(lengths)
        weights, sigma = distances.similarities(self.n_nodes, self.sources, self.targets, lengths)
        self.notices.append(
            f"Turned the {what} into similarities exp(−d²/σ²), with σ = {sigma:.4g}, their mean."
        )
        return weights

    def _add_zero_distances(self, lengths: Floats) -> Floats:
        n = self.n_nodes
        ones, others = distances.coincident_pairs(n, self.sources, self.targets, lengths)
        self.sources, self.targets = np.append(self.sources, ones), np.append(self.targets, others)
        if len(ones):
            pairs = counted(len(ones) // 2, "pair")
            self.notices.append(f"Joined {pairs} of nodes at distance 0 most strongly.")
        if absent := n * (n - 1) - int((self.sources != self.targets).sum()):
            zeros = counted(absent, "distance")
            self.notices.append(Assumption(f"Read {zeros} of 0 in the matrix as no edge."))
        return np.append(lengths, np.zeros(len(ones)))

    def _lengths(self) -> Floats:
        if self.positions is None:
            raise InputError("There are no weights or coordinates to take distances from.")
        cloud = as_cloud(self.positions, "great-circle" if self.geographic else "euclidean")
        steps = cloud.vectors[self.sources] - cloud.vectors[self.targets]
        return cloud.distances(np.linalg.norm(steps, axis=1))

    def _ask_about_bad(self, weights: Floats, fault: Message, options: Options) -> Question:
        cause, finite = fault.cause, np.isfinite(weights)
        if self.locate:
            bad = ~finite if options.bad_weights == "abs" else ~finite | (weights < 0)
            cause = f"{cause.removesuffix('.')} (in {self.locate(int(bad.argmax()))})."
        answers = {way.action.capitalize(): way.value for way in fault.remedies}
        text = f"{cause} To go on, {' or '.join(answers).lower()}."
        return Question(text, "bad_weights", answers)
