"""The hierarchy of graphs, read as the paper's balanced binary tree.

Every node has two children: a matched pair, or a singleton and a fake node. A fake node has two
fake children. Numbered from left to right, slot k has the children 2k and 2k + 1, so pooling the
graph is pooling a line. Padding doubles with each level, so only `Tree.slots` ever builds it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.limits import check_memory
from gcnn_engine.coarsening.contraction import CoarseLevel, average
from gcnn_engine.coarsening.matching import Decision, Matching
from gcnn_engine.graphs.graph import Graph


@dataclass(frozen=True)
class Counts:
    """What fills one level's slots. A singleton found no partner, so its sibling is a fake node."""

    regular: int
    singletons: int
    fake: int

    @property
    def nodes(self) -> int:
        return self.regular + self.singletons

    @property
    def slots(self) -> int:
        return self.nodes + self.fake


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """The result of `coarsen`. Level 0 is the graph itself and level `levels` the coarsest."""

    stack: tuple[CoarseLevel, ...]
    #: For each node of a level, its node at the next.
    parents: tuple[Ints, ...]
    #: How each level was matched; empty for a tree made from its parents alone.
    matchings: tuple[Matching, ...] = ()
    method: str | None = None
    seed: int | None = None
    #: Why a requested reduction was not reached.
    notices: tuple[str, ...] = ()

    @property
    def levels(self) -> int:
        return len(self.parents)

    @cached_property
    def graphs(self) -> tuple[Graph, ...]:
        """Each level's graph, of real nodes only."""
        return tuple(level.graph for level in self.stack)

    @property
    def inner(self) -> tuple[Floats, ...]:
        """The weight inside each node of each level. With the edges' weight it has a fixed sum."""
        return tuple(level.inner for level in self.stack)

    @property
    def sizes(self) -> tuple[Ints, ...]:
        """How many of the graph's nodes each node of each level stands for."""
        return tuple(level.sizes for level in self.stack)

    def check_level(self, level: object, low: int = 0) -> int:
        """``level`` as an int, provided that it is from ``low`` to the coarsest."""
        return check_integer("The level", level, low, self.levels)

    def n_slots(self, level: int) -> int:
        """The number of real and fake nodes on a level."""
        return self.graphs[-1].n_nodes << (self.levels - self.check_level(level))

    def counts(self, level: int) -> Counts:
        """The regular, singleton and fake nodes of a level, counted without building any."""
        slots, nodes = self.n_slots(level), self.graphs[level].n_nodes
        singletons = 2 * self.graphs[level + 1].n_nodes - nodes if level < self.levels else 0
        return Counts(nodes - singletons, singletons, slots - nodes)

    def children(self, level: int) -> Ints:
        """(nodes, 2): each node's children on the level below; −1 for a fake one."""
        return self._children[self.check_level(level, low=1) - 1]

    def slot_of(self, level: int) -> Ints:
        """The slot of each real node of a level."""
        return self._slots_of[self.check_level(level)]

    def order(self, level: int) -> Ints:
        """The real nodes of a level from left to right: `slots` without the fake nodes."""
        return self._orders[self.check_level(level)]

    def slots(self, level: int, start: int = 0, stop: int | None = None) -> Ints:
        """The paper's padded order: a node for each slot, or −1 for a fake node.

        ``start`` and ``stop`` ask for part of it, at a cost that depends on that part alone.
        """
        total = self.n_slots(level)
        start = check_integer("start", start, 0, total)
        stop = total if stop is None else check_integer("stop", stop, start, total)
        remedy = "Use fewer levels, or tree.order and tree.slot_of, which leave the padding out."
        check_memory(16 * (stop - start), f"Listing {stop - start:,} slots", remedy)
        if level == self.levels or start == stop:
            return np.arange(start, stop)
        above = self.slots(level + 1, start // 2, (stop + 1) // 2)
        below = self.children(level + 1)[above]
        below[above < 0] = -1
        return below.ravel()[start % 2 :][: stop - start].astype(np.int64)

    def ancestors(self, level: int, above: int | None = None) -> Ints:
        """For each node of ``level``, its node on the level ``above`` (the coarsest by default)."""
        level = self.check_level(level)
        nodes: Ints = np.arange(self.graphs[level].n_nodes, dtype=np.int32)
        above = self.levels if above is None else self.check_level(above, level)
        for parents in self.parents[level:above]:
            nodes = parents[nodes]
        return nodes

    def lineage(self, node: int, level: int = 0) -> list[int]:
        """A node of ``level``, then its parent, and so on up to the coarsest level."""
        line = [self.graphs[self.check_level(level)].check_node(node)]
        for parents in self.parents[level:]:
            line.append(int(parents[line[-1]]))
        return line

    def members(self, level: int, node: int, below: int = 0) -> Ints:
        """The nodes of the level ``below`` that make up a ``node`` of ``level``, left to right."""
        nodes = np.array([self.graphs[self.check_level(level)].check_node(node)])
        for step in range(level, check_integer("The level below", below, 0, level), -1):
            nodes = self.children(step)[nodes].ravel()
            nodes = nodes[nodes >= 0]
        return nodes

    def centres(self, xy: Floats) -> tuple[Floats, ...]:
        """A drawing of each level from the (nodes, 2) ``xy``: each node at its members' centre."""
        drawings = [xy]
        for parents, sizes in zip(self.parents, self.sizes, strict=False):
            drawings.append(average(drawings[-1], parents, sizes))
        return tuple(drawings)

    def decision(self, level: int, index: int) -> Decision:
        """Replay decision ``index`` of the matching that merged ``level`` into the next."""
        if not self.matchings:
            raise InputError("This tree has no decisions to replay.")
        return self.matchings[check_integer("The level", level, 0, self.levels - 1)].decision(index)

    @cached_property
    def _children(self) -> tuple[Ints, ...]:
        tables = []
        for parents, coarse in zip(self.parents, self.graphs[1:], strict=True):
            # Parents are numbered by first child, so a first child is where a new maximum appears.
            second = np.diff(np.maximum.accumulate(parents), prepend=-1) == 0
            table = np.full((coarse.n_nodes, 2), -1, dtype=np.int32)
            table[parents, second.view(np.int8)] = np.arange(len(parents))
            tables.append(table)
        return tuple(tables)

    @cached_property
    def _slots_of(self) -> tuple[Ints, ...]:
        slots = [np.arange(self.graphs[-1].n_nodes)]
        for parents, children in zip(self.parents[::-1], self._children[::-1], strict=True):
            second = children[parents, 1] == np.arange(len(parents))
            slots.append(2 * slots[-1][parents] + second)
        return tuple(slots[::-1])

    @cached_property
    def _orders(self) -> tuple[Ints, ...]:
        orders: list[Ints] = [np.arange(self.graphs[-1].n_nodes, dtype=np.int32)]
        for children in self._children[::-1]:
            nodes = children[orders[-1]].ravel()
            orders.append(nodes[nodes >= 0])
        return tuple(orders[::-1])

    def __repr__(self) -> str:
        sizes = " → ".join(f"{graph.n_nodes:,}" for graph in self.graphs)
        return f"<Tree: {sizes} nodes, {self.counts(0).fake:,} fake at level 0>"
