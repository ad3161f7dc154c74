"""Graphs that many tests share: the awkward ones, and seeded random ones."""

import numpy as np
from scipy import sparse

import gcnn_engine as ge


def random_graph(seed, n_nodes=30, density=0.12):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.1, 2, (n_nodes, n_nodes)) * (rng.random((n_nodes, n_nodes)) < density)
    upper = np.triu(weights, 1)
    return ge.as_graph(upper + upper.T)


def star(leaves):
    hub = np.zeros(leaves, dtype=int)
    return ge.from_edges(hub, np.arange(1, leaves + 1), n_nodes=leaves + 1, undirected=True)


def _blocks(*parts):
    """A path for each size above 1 and an isolated node for each 1, side by side."""
    return ge.as_graph(sparse.block_diag([ge.path_graph(size).weights for size in parts]))


AWKWARD = {
    "isolated first": _blocks(1, 6),
    "isolated last": _blocks(6, 1),
    "many isolated": _blocks(1, 1, 3, 1, 1, 1, 4, 1, 1),
    "components": _blocks(5, 2, 8),
    "no edges": ge.as_graph(np.zeros((5, 5))),
    "one node": ge.as_graph(np.zeros((1, 1))),
    "star": star(1000),
    "self-loops": ge.as_graph(ge.ring_graph(7).weights + sparse.eye_array(7)),
    "directed": ge.as_graph(np.triu(np.arange(36.0).reshape(6, 6), 1)),
}
