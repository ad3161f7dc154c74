"""Rules of thumb for K, the pooling depth and the coarsening method, each with its reason.

They look at the graph alone. The task may want something else, which only training can show.
"""

from dataclasses import dataclass
from decimal import Decimal

from gcnn_engine.base.errors import counted
from gcnn_engine.checkup.reach import Reach
from gcnn_engine.checkup.shrinkage import LEAST_REMOVED, Shrinkage
from gcnn_engine.coarsening import DEFAULT_METHOD

#: The K of the paper's deepest filters.
MOST_K = 25
MOST_REACHED = 0.25
#: Pooling should leave this many nodes, or a quarter of a graph too small for that.
FEWEST_NODES = 32
#: Two-hop matching is worth leaving the paper's method for if Graclus leaves this much more.
WORTH_SWITCHING = 1.5


@dataclass(frozen=True)
class Advice[T]:
    value: T
    reason: str


def percent(share: float) -> str:
    """
    >>> percent(0.256), percent(0.00042)
    ('26%', '0.042%')
    """
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{share:.0%}" if share >= 0.01 else f"{Decimal(f'{100 * share:.2g}'):f}%"


def advise_terms(reach: Reach) -> Advice[int]:
    """The largest K, from 2 to 25, at which the median node reaches at most a quarter."""
    if reach.counts.max() == 1:
        return Advice(1, "With no edges, every K gives the same filter as K = 1.")
    too_many = reach.first_beyond(MOST_REACHED) or MOST_K + 2
    K = min(max(too_many - 1, 2), MOST_K)
    shares = reach.component_share
    here, further = (percent(shares[min(at, len(shares) - 1)]) for at in (K - 1, K))
    whole = "the graph" if (reach.reachable == reach.n_nodes).all() else "its component"
    seen = f"With K = {K} ({counted(K - 1, 'hop')}) a typical node reaches {here} of {whole}"
    if too_many <= 2:
        return Advice(K, f"{seen}, which is a lot already, but K = 1 would ignore the edges.")
    if too_many > K + 1:
        return Advice(K, f"{seen}; more would stay local, but each term costs time and memory.")
    return Advice(K, f"{seen}; one more term would reach {further}, over a quarter.")


def advise_levels(shrinkage: Shrinkage) -> Advice[int]:
    """The deepest pooling at which every level works, and that leaves enough nodes."""
    nodes = shrinkage.nodes
    if not shrinkage.joined[0]:
        return Advice(0, "With no edges, no two nodes can be merged.")
    roomy = int((nodes[1:] >= min(FEWEST_NODES, nodes[0] / 4)).sum())
    levels = min(shrinkage.working_levels, roomy)
    if levels == len(nodes) - 1:
        why = "and no deeper pooling was tried"
    elif not shrinkage.joined[levels]:
        why = "after which each component is a single node"
    elif levels < roomy and shrinkage.removed[levels] >= LEAST_REMOVED:
        why = f"and level {levels + 1} would make most of the slots padding"
    elif levels < roomy:
        removed = percent(shrinkage.removed[levels])
        why = f"and level {levels + 1} would remove only {removed} of the joined nodes, not half"
    else:
        why = f"and level {levels + 1} would leave only {nodes[levels + 1]:,}"
    if not levels:
        return Advice(0, f"Do not pool: the graph has {counted(nodes[0], 'node')}, {why}.")
    return Advice(
        levels,
        f"Pooling {counted(levels, 'level')} deep takes {nodes[0]:,} nodes to {nodes[levels]:,} "
        f"with {percent(shrinkage.padding[levels])} padding, {why}.",
    )


def advise_method(graclus: Shrinkage, two_hop: Shrinkage | None) -> Advice[str]:
    """The paper's Graclus, unless hubs stall it and two-hop matching does clearly better."""
    if two_hop:
        levels = advise_levels(two_hop).value
        ours, theirs = two_hop.nodes[levels], graclus.nodes[levels]
        stuck = levels > 0 == advise_levels(graclus).value
        if theirs > WORTH_SWITCHING * ours or stuck:
            return Advice(
                "two-hop",
                "Two-hop matching also pairs nodes that share a neighbour, so at depth "
                f"{levels} it leaves {counted(ours, 'node')} where Graclus leaves {theirs:,}.",
            )
        return Advice(
            DEFAULT_METHOD, "Two-hop matching does little better than the paper's Graclus."
        )
    return Advice(DEFAULT_METHOD, "Graclus, the paper's method, is not held back by hubs here.")
