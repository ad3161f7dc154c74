"""The graphs that a network's feature maps live on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.coarsening.contraction import average
from gcnn_engine.graphs.graph import Graph


@dataclass(frozen=True, eq=False)
class LayerGraph:
    """The model's graph, or one that pooling has made of it."""

    graph: Graph
    #: For each node of the model's graph, its node here. None if the pooling is not one of ours.
    owners: Ints | None
    #: Its name in prose.
    title: str = "the graph"

    @classmethod
    def of(cls, graph: Graph) -> "LayerGraph":
        return cls(graph, np.arange(graph.n_nodes))

    def pooled(self, clusters: Ints, title: str) -> "LayerGraph":
        """The level above, where the weight between two clusters is the sum over their members."""
        n = len(clusters)
        members = sparse.csr_array((np.ones(n), (np.arange(n), clusters)))
        owners = None if self.owners is None else clusters[self.owners]
        return LayerGraph(graph_of(members.T @ self.graph.weights @ members), owners, title)

    def centres(self, xy: Floats) -> Floats:
        """Each node at the centre of its members, given the drawing of the model's graph."""
        assert self.owners is not None
        return average(xy, self.owners, np.ones(len(xy), dtype=np.int64))


def graph_of(matrix: sparse.csr_array) -> Graph:
    """The undirected graph with an edge wherever ``matrix`` links two nodes."""
    sizes = abs(matrix)
    upper = sparse.triu(sizes.maximum(sizes.T), 1)
    return Graph(upper + upper.T)


def same_edges(first: Graph, second: Graph) -> bool:
    a, b = first.weights, second.weights
    return np.array_equal(a.indptr, b.indptr) and np.array_equal(a.indices, b.indices)
