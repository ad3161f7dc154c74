"""The one greedy matcher that every method uses, and the replay of its decisions.

Nodes are visited in a given order. One that is still free takes its best free neighbour, or stays
single if it has none. A method chooses only the order and the `Scores`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.base.errors import check_integer
from gcnn_engine.base.intrinsics import prefetch
from gcnn_engine.base.jit import kernel

#: "pair": it took a neighbour. "two-hop": it took a leftover that shares a neighbour with it.
#: "taken": every neighbour was spoken for. "isolated": it has no neighbour.
DecisionKind = Literal["pair", "two-hop", "taken", "isolated"]
NEVER = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Scores:
    """The edge from i to j scores ``affinity[edge] * (share[i] + share[j])``; the highest wins.

    Graclus has the weights as affinities and 1/d as shares, so its scores are never stored.
    """

    #: One number for each stored entry of the weight matrix, not negative.
    affinity: Floats
    #: One number a node, not negative.
    share: Floats

    @classmethod
    def normalised_cut(cls, weights: sparse.csr_array, degrees: Floats) -> "Scores":
        """W_ij (1/d_i + 1/d_j): the share of the ends' weight that merging takes off the cut."""
        return cls(weights.data, 1 / np.maximum(degrees, np.finfo(float).tiny))

    @classmethod
    def plain(cls, weights: sparse.csr_array, affinity: Floats) -> "Scores":
        """The ``affinity`` of each entry, as it is."""
        return cls(affinity, np.full(weights.shape[0], 0.5))


@dataclass(frozen=True, eq=False)
class Decision:
    """What the matcher saw at one visit, and what it did."""

    index: int
    node: int
    outcome: DecisionKind
    #: The node it was paired with, or None.
    partner: int | None
    #: All its neighbours: the free ones (the candidates) first, each group from the best score.
    neighbours: Ints
    free: Bools
    weights: Floats
    scores: Floats
    #: The neighbour that a two-hop pair shares.
    via: int | None = None

    @property
    def candidates(self) -> Ints:
        return self.neighbours[self.free]


@dataclass(frozen=True, eq=False)
class Matching:
    """One level's pairs, with enough of their history to replay any decision on its own.

    A neighbour was free at decision t exactly when its ``decided_at`` is t or more, so a replay
    reads one row of the graph.
    """

    weights: sparse.csr_array
    scores: Scores
    #: The node visited at each decision.
    visited: Ints
    #: Each node's partner; a singleton is its own.
    partners: Ints
    #: The decision at which each node stopped being free; `n_decisions` if it was never reached.
    decided_at: Ints

    @property
    def n_decisions(self) -> int:
        return len(self.visited)

    @cached_property
    def paired_at(self) -> Ints:
        """The decision that paired each node (in a two-hop pair, the later one), or `NEVER`."""
        later = np.maximum(self.decided_at, self.decided_at[self.partners])
        return np.where(self.partners == np.arange(len(later)), NEVER, later)

    def decision_of(self, node: int) -> int:
        """The decision that paired ``node`` or, failing that, left it single."""
        paired = int(self.paired_at[node])
        return int(self.decided_at[node]) if paired == NEVER else paired

    def decision(self, index: int) -> Decision:
        """Replay one decision, counted from 0."""
        index = check_integer("The decision", index, 0, self.n_decisions - 1)
        node = int(self.visited[index])
        row = self._row(node)
        neighbours, share = self.weights.indices[row], self.scores.share
        scores = self.scores.affinity[row] * (share[node] + share[neighbours])
        free = self.decided_at[neighbours] >= index
        ranks = np.lexsort((-scores, ~free))
        seen = neighbours[ranks], free[ranks], self.weights.data[row][ranks], scores[ranks]
        partner = int(self.partners[node])
        if free.any():
            return Decision(index, node, "pair", partner, *seen)
        if self.decided_at[partner] < index:
            shared = np.isin(neighbours, self.weights.indices[self._row(partner)])
            via = int(neighbours[shared][scores[shared].argmax()])
            return Decision(index, node, "two-hop", partner, *seen, via)
        return Decision(index, node, "taken" if len(neighbours) else "isolated", None, *seen)

    def _row(self, node: int) -> slice:
        return slice(self.weights.indptr[node], self.weights.indptr[node + 1])


def ascending(values: Floats) -> Ints:
    """The order of non-negative ``values``. Those that agree to 7 digits keep their given order.

    Such floats sort as their bits do, so the index can ride in the lowest bits through a plain
    sort, which is several times faster than a stable argsort.
    """
    low = 2**27 - 1
    keys = (values.view(np.int64) + low // 2) & ~low | np.arange(len(values))
    keys.sort()
    return (keys & low).astype(np.int32)


def match(
    weights: sparse.csr_array, scores: Scores, order: Ints, most_pairs: int, two_hop: bool = False
) -> Matching:
    """Visit the nodes in ``order``, until all are decided or ``most_pairs`` pairs are made.

    A tie goes to the neighbour that comes first in the graph. With ``two_hop``, a node whose
    neighbours are all taken pairs with an earlier such leftover, if they share a neighbour.
    """
    parts = weights.indptr, weights.indices, scores.affinity, scores.share
    order = order.astype(np.int32, copy=False)
    return Matching(weights, scores, *_match(*parts, order, most_pairs, two_hop))


@kernel
def _match(
    indptr: Ints,
    indices: Ints,
    affinity: Floats,
    shares: Floats,
    order: Ints,
    most_pairs: int,
    two_hop: bool,
) -> tuple[Ints, Ints, Ints]:
    n = len(shares)
    # A taken node's share becomes −∞, so one look at a neighbour says both "free?" and "how good?".
    share = shares.copy()
    visited = np.empty(n, dtype=np.int32)
    partners = np.arange(n, dtype=np.int32)
    decided_at = np.full(n, n, dtype=np.int32)
    waiting = np.full(n if two_hop else 0, -1, dtype=np.int32)  # a leftover beside each node
    count = pairs = 0
    for turn, node in enumerate(order):
        if pairs == most_pairs:
            break
        if turn + 24 < len(order):
            prefetch(indptr, order[turn + 24])
            prefetch(share, order[turn + 24])
            ahead = indptr[order[turn + 12]]
            for entry in range(ahead, ahead + 15, 7):
                prefetch(indices, entry)
                prefetch(affinity, entry)
        own = share[node]
        if own < 0:
            continue
        # Unsigned indices spare numba's check for negative ones.
        start, stop = np.uint32(indptr[node]), np.uint32(indptr[node + 1])
        best, top = -1, -1.0
        for entry in range(start, stop):
            neighbour = indices[entry]
            score = affinity[entry] * (own + share[np.uint32(neighbour)])
            if score > top:
                best, top = neighbour, score
        if best >= 0:
            share[best], decided_at[best] = -np.inf, count
        elif two_hop:
            for entry in range(start, stop):
                other = waiting[indices[entry]]
                score = affinity[entry] * (own + shares[indices[entry]])
                if other >= 0 and partners[other] == other and score > top:
                    best, top = other, score
            if best < 0:
                for entry in range(start, stop):
                    waiting[indices[entry]] = node
        if best >= 0:
            partners[node], partners[best] = best, node
            pairs += 1
        share[node], decided_at[node], visited[count] = -np.inf, count, node
        count += 1
    for node in range(n):
        decided_at[node] = min(decided_at[node], count)
    return visited[:count].copy(), partners, decided_at
