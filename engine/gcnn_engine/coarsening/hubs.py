"""Finding the nodes around which matching stalls."""

import numpy as np

from gcnn_engine.base.arrays import Ints
from gcnn_engine.coarsening.tree import Tree


def stranded(tree: Tree) -> Ints:
    """For each node of the graph, how many of its neighbours the first matching left single.

    A hub can take only one partner, so a high count marks it. Any two of those neighbours could
    have been paired by ``method="two-hop"``.

    >>> from gcnn_engine import coarsen, from_edges
    >>> star = from_edges([0, 0, 0, 0], [1, 2, 3, 4], n_nodes=5, undirected=True)
    >>> stranded(coarsen(star, levels=1)).tolist()
    [3, 0, 0, 0, 0]
    """
    children = tree.children(1)
    rows = tree.graphs[0].weights[children[children[:, 1] < 0, 0]]
    return np.bincount(rows.indices, minlength=tree.graphs[0].n_nodes)
