"""The loops that visit triangles and bi-fans.

Each takes the graph as *forward* lists: every edge once, from its end of lower degree. No list is
then longer than √(2·edges), so hubs cost no more than other nodes.
"""

import numpy as np

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.jit import kernel


@kernel
def add_triangles(
    indptr: Ints,
    indices: Ints,
    codes: Ints,
    first: int,
    end: int,
    gains: Floats,
    weights: Floats,
    census: Ints,
    entry_to: Ints,
) -> None:
    """Visit the triangles i, j, k that start at the nodes ``first:end``.

    With a, b, c the codes of ij, ik and jk, each adds ``gains[a, b, c]`` to the weights of those
    three edges and 1 to ``census[a, b, c]``. ``entry_to`` is scratch space, initially −1.
    """
    for i in range(first, end):
        for ik in range(indptr[i], indptr[i + 1]):
            entry_to[indices[ik]] = ik
        for ij in range(indptr[i], indptr[i + 1]):
            j = indices[ij]
            for jk in range(indptr[j], indptr[j + 1]):
                ik = entry_to[indices[jk]]
                if ik >= indptr[i]:  # marks left by earlier nodes are smaller
                    a, b, c = codes[ij], codes[ik], codes[jk]
                    weights[ij] += gains[a, b, c, 0]
                    weights[ik] += gains[a, b, c, 1]
                    weights[jk] += gains[a, b, c, 2]
                    census[a, b, c] += 1


@kernel
def add_fans(
    indptr: Ints,
    indices: Ints,
    arc_indptr: Ints,
    arc_indices: Ints,
    sources: Ints,
    partners: Ints,
    on_pairs: Floats,
    on_arcs: Floats,
) -> None:
    """Count the bi-fans of each pair of unlinked sources, and those on each of their arcs.

    Of the m targets that a pair shares, one that is linked to t others lies in m − 1 − t of its
    bi-fans. So they are counted without being listed.
    """
    n = len(indptr) - 1
    arc_to = np.full(n, -1, dtype=np.int64)
    shared_by = np.full(n, -1, dtype=np.int64)
    linked = np.empty(n, dtype=np.int64)
    shared = np.empty(n, dtype=np.int64)
    for pair in range(len(sources)):
        a, b = sources[pair], partners[pair]
        if pair == 0 or a != sources[pair - 1]:
            for arc in range(arc_indptr[a], arc_indptr[a + 1]):
                arc_to[arc_indices[arc]] = arc
        m = 0
        for arc in range(arc_indptr[b], arc_indptr[b + 1]):
            c = arc_indices[arc]
            if arc_to[c] >= arc_indptr[a]:
                shared[m], shared_by[c], linked[c] = arc, pair, 0
                m += 1
        for place in range(m):
            c = arc_indices[shared[place]]
            for entry in range(indptr[c], indptr[c + 1]):
                if shared_by[indices[entry]] == pair:
                    linked[c] += 1
                    linked[indices[entry]] += 1
        for place in range(m):
            c = arc_indices[shared[place]]
            fans = m - 1 - linked[c]
            on_arcs[shared[place]] += fans
            on_arcs[arc_to[c]] += fans
            on_pairs[pair] += fans / 2
