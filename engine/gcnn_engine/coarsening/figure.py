"""A small graph that coarsens as the one in the ChebNet paper's pooling figure does."""

import numpy as np

from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph

_EDGES = [
    (0, 1, 3),
    *[(2, 3, 3), (2, 4, 2), (3, 4, 1)],
    *[(5, 6, 3), (5, 7, 2), (6, 7, 1)],
    *[(1, 2, 1), (0, 5, 1), (2, 5, 1)],
]
_X = 4.1, 1.9, 1.8, 0, 0.8, 4.2, 6, 5.2
_Y = 3.5, 3.5, 1.6, 2.1, 0, 1.6, 2.1, 0


def paper_figure() -> Graph:
    """Eight nodes that Graclus takes to 5 and then 3, with the figure's fake slots.

    It is a pair and two triangles. Only one corner of a triangle has edges that leave it, and both
    other corners prefer that one, so every seed gives the same shape of tree.

    >>> from gcnn_engine import coarsen
    >>> coarsen(paper_figure(), levels=2).slots(0).tolist()
    [0, 1, -1, -1, 2, 3, 4, -1, 5, 6, 7, -1]
    """
    xy, title = np.column_stack([_X, _Y]), "The paper's pooling figure"
    return from_edges(*np.transpose(_EDGES), n_nodes=8, undirected=True, positions=xy, title=title)
