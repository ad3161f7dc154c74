"""What each level of pooling really removes, against the halving that the padded tree assumes."""

from dataclasses import dataclass

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening import Tree

#: A level works if it removes this share of the nodes that have a neighbour. Half is the most.
LEAST_REMOVED = 1 / 3
MOST_PADDING = 0.5


@dataclass(frozen=True, eq=False)
class Shrinkage:
    """Counts for the depths 0, 1, 2, … of one coarsening method."""

    nodes: Ints
    #: The nodes that have a neighbour. No method can merge the others.
    joined: Ints

    @classmethod
    def of(cls, tree: Tree) -> "Shrinkage":
        """The counts of a hierarchy. A star loses one node a level.

        >>> from gcnn_engine import coarsen, from_edges
        >>> star = from_edges([0] * 7, range(1, 8), n_nodes=8)
        >>> shrinkage = Shrinkage.of(coarsen(star, levels=2))
        >>> shrinkage.nodes.tolist(), shrinkage.slots.tolist(), shrinkage.working_levels
        ([8, 7, 6], [8, 14, 24], 0)
        """
        nodes = [graph.n_nodes for graph in tree.graphs]
        joined = [np.count_nonzero(graph.neighbour_counts) for graph in tree.graphs]
        return cls(np.array(nodes), np.array(joined))

    @property
    def depths(self) -> Ints:
        return np.arange(len(self.nodes))

    @property
    def slots(self) -> Ints:
        """The size of the padded input: every coarsest node stands over 2^depth slots."""
        return self.nodes << self.depths

    @property
    def padding(self) -> Floats:
        """The share of those slots that hold fake nodes."""
        return np.asarray(1 - self.nodes[0] / self.slots)

    @property
    def removed(self) -> Floats:
        """The share that each level, from the first, removes of the nodes with a neighbour."""
        return np.asarray(-np.diff(self.nodes) / np.maximum(self.joined[:-1], 1))

    @property
    def working_levels(self) -> int:
        """The number of levels before the first that stalls, or makes most slots padding."""
        works = (self.removed >= LEAST_REMOVED) & (self.padding[1:] <= MOST_PADDING)
        return int(np.append(works, False).argmin())
