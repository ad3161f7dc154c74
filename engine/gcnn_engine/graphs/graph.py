"""The graph type that every other part of the engine takes."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property, wraps
from itertools import chain
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from gcnn_engine.base.arrays import Floats, Ints, ReadOnlyCsr, read_only
from gcnn_engine.base.errors import InputError, check_integer, counted
from gcnn_engine.base.foreign import as_floats, detached
from gcnn_engine.graphs.weights import checked_arcs, checked_weights, trusted


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """An undirected weighted graph, with whatever is known about its nodes.

    Get one from `as_graph`, `from_edges` or a construction: those clean their input, whereas this
    constructor refuses what is not clean. It keeps read-only copies of the arrays that it is given.
    Vary one with `dataclasses.replace`.
    """

    #: Symmetric float64 CSR matrix with sorted indices, positive entries and an empty diagonal.
    weights: sparse.csr_array
    #: One distinct name a node; 0, 1, 2, … unless given.
    names: pd.Index = field(default=None)
    #: (nodes, 2) or (nodes, 3) coordinates, if the graph came with any.
    positions: Floats | None = None
    #: One row a node, indexed by name.
    attributes: pd.DataFrame = field(default=None)
    #: What was changed on the way in, a sentence each.
    notices: tuple[str, ...] = ()
    #: The arcs (row to column), kept only when some arc has no reverse.
    arcs: sparse.csr_array | None = None
    #: How many nodes had a self-loop before it was dropped.
    self_loops: int = 0
    #: Whether the positions are (longitude, latitude) in degrees.
    geographic: bool = False
    #: (rows, columns) when the nodes are the pixels of an image in reading order.
    grid_shape: tuple[int, int] | None = None
    title: str = "Graph"

    def __post_init__(self) -> None:
        object.__setattr__(self, "weights", checked_weights(self.weights))
        n = self.n_nodes
        if self.arcs is not None:
            if not isinstance(self.arcs, ReadOnlyCsr):
                object.__setattr__(self, "arcs", checked_arcs(self.arcs))
            if self.arcs.shape != (n, n):
                raise InputError(f"The arcs have shape {self.arcs.shape} for {n:,} nodes.")
        names = _checked_names(self.names, n)
        object.__setattr__(self, "names", names)
        given = detached(self.attributes)
        if isinstance(given, dict):
            given = {name: detached(column) for name, column in given.items()}
        table = pd.DataFrame(given)
        if len(table.columns) and len(table) != n:
            raise InputError(f"The attributes have {counted(len(table), 'row')} for {n:,} nodes.")
        table = table.set_axis(names) if len(table.columns) else pd.DataFrame(index=names)
        object.__setattr__(self, "attributes", table)
        if self.positions is not None:
            positions = read_only(as_floats(self.positions).copy())
            if positions.shape not in ((n, 2), (n, 3)) or not np.isfinite(positions).all():
                raise InputError(f"Positions must be {n:,} rows of 2 or 3 finite numbers.")
            object.__setattr__(self, "positions", positions)

    @property
    def n_nodes(self) -> int:
        return int(self.weights.shape[0])

    @property
    def n_edges(self) -> int:
        """The number of edges, each counted once."""
        return int(self.weights.nnz) // 2

    @property
    def directed(self) -> bool:
        return self.arcs is not None

    @cached_property
    def weighted(self) -> bool:
        """Whether some edge has a weight other than 1."""
        return bool((self.weights.data != 1).any())

    @cached_property
    def degrees(self) -> Floats:
        """Each node's total edge weight."""
        return read_only(np.asarray(self.weights.sum(axis=1)))

    @cached_property
    def neighbour_counts(self) -> Ints:
        return read_only(np.asarray(np.diff(self.weights.indptr)))

    @cached_property
    def components(self) -> Ints:
        """Each node's connected component, numbered from 0."""
        # On a symmetric matrix the strong components are the same, and need no transpose.
        _, labels = csgraph.connected_components(self.weights, connection="strong")
        return read_only(np.asarray(labels))

    @property
    def n_components(self) -> int:
        return int(self.components.max()) + 1

    def edges(self) -> tuple[Ints, Ints, Floats]:
        """Each edge once: its lower node, its higher node and its weight."""
        rows = np.repeat(np.arange(self.n_nodes, dtype=np.int32), self.neighbour_counts)
        upper = rows < self.weights.indices
        return rows[upper], self.weights.indices[upper], self.weights.data[upper]

    def subgraph(self, nodes: Ints) -> "Graph":
        """The ``nodes`` (positions), in this order, with the edges among them, undirected."""
        return Graph(
            trusted(self.weights[nodes][:, nodes]),
            self.names[nodes],
            None if self.positions is None else self.positions[nodes],
            self.attributes.iloc[nodes],
            geographic=self.geographic,
            title=self.title,
        )

    def has_weights_of(self, other: "Graph") -> bool:
        """Whether ``other`` has the same edges and weights, whatever its nodes are called."""
        if other is self:
            return True
        return self.n_nodes == other.n_nodes and not (self.weights != other.weights).nnz

    def largest_component(self) -> Ints:
        return np.flatnonzero(self.components == np.bincount(self.components).argmax())

    def index(self, name: Hashable) -> int:
        """The position of the node with this name. Text also finds a number: "7" finds node 7."""
        if name in self.names:
            return int(self.names.get_loc(name))
        matches = np.flatnonzero(self.names.astype(str) == str(name))
        if len(matches) != 1:
            raise InputError(f"No node is named {name!r}.")
        return int(matches[0])

    def find(self, text: str) -> int:
        """The node that someone typing ``text`` means: by name, else in any case, else in part.

        Failing those, an attribute of text that tells all the nodes apart counts as their names.
        """
        with suppress(InputError):
            return self.index(text)
        aliases = (
            pd.Index(values)
            for _, values in self.attributes.items()
            if values.dtype.kind not in "biuf" and values.is_unique
        )
        for names in chain([self.names], aliases):
            folded, wanted = names.astype(str).str.casefold(), text.strip().casefold()
            matches = np.flatnonzero(folded == wanted)
            if not len(matches):
                matches = np.flatnonzero(folded.str.contains(wanted, regex=False, na=False))
            if len(matches):
                break
        if len(matches) == 1:
            return int(matches[0])
        if not len(matches):
            raise InputError(f"No node's name contains {text!r}.")
        some = ", ".join(map(str, names[matches[:5]]))
        raise InputError(
            f"{len(matches):,} nodes match {text!r}, such as {some}. Type one in full."
        )

    def check_node(self, node: object) -> int:
        """``node`` as a position in this graph, or an error that says how to get one."""
        if isinstance(node, str):
            raise InputError(f"Nodes are addressed by position: pass graph.index({node!r}).")
        return check_integer("The node", node, 0, self.n_nodes - 1)

    @cached_property
    def _memo(self) -> dict[Hashable, Any]:
        return {}

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies leave behind whatever can be computed again."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self))

    def __repr__(self) -> str:
        return f"<{self.title}: {counted(self.n_nodes, 'node')}, {counted(self.n_edges, 'edge')}>"


def per_graph[F: Callable[..., Any]](function: F) -> F:
    """Remember a function's results, read-only, for as long as its graph lives.

    It takes a `Graph`, or a `Laplacian` whose lmax does not matter, and then hashable values.
    """

    @wraps(function)
    def remembered(owner: Any, *arguments: Hashable) -> Any:
        key = (function, *arguments)
        if key not in owner._memo:
            owner._memo[key] = read_only(function(owner, *arguments))
        return owner._memo[key]

    return cast(F, remembered)


def _checked_names(given: object, n_nodes: int) -> pd.Index:
    if given is None:
        return pd.RangeIndex(n_nodes)
    names = given if isinstance(given, pd.Index) else pd.Index(given, tupleize_cols=False)
    if len(names) != n_nodes:
        raise InputError(f"There are {counted(len(names), 'name')} for {n_nodes:,} nodes.")
    if not names.is_unique:
        repeated = names[names.duplicated()].unique()
        raise InputError(
            f"{counted(len(repeated), 'name')} (such as {repeated.tolist()[0]!r}) "
            "would belong to more than one node. Give every node its own name."
        )
    return names
