"""`coarsen`: match and merge, level after level."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Ints
from gcnn_engine.base.errors import (
    InputError,
    Message,
    Remedy,
    check_choice,
    check_integer,
    counted,
)
from gcnn_engine.base.limits import check_memory
from gcnn_engine.base.progress import report
from gcnn_engine.coarsening.contraction import CoarseLevel, contract
from gcnn_engine.coarsening.matching import Matching, match
from gcnn_engine.coarsening.methods import DEFAULT_METHOD, METHODS
from gcnn_engine.coarsening.tree import Tree
from gcnn_engine.graphs.coerce import ensure_graph
from gcnn_engine.graphs.graph import Graph

#: More than halving the largest graph to one node takes, and few enough for 64-bit slot numbers.
MAX_LEVELS = 32


def coarsen(
    graph: Graph,
    levels: int | None = None,
    method: str = DEFAULT_METHOD,
    seed: int = 0,
    *,
    reduction: float | None = None,
    visit: Mapping[int, Sequence[int]] | None = None,
) -> Tree:
    """Merge the nodes of ``graph`` in pairs ``levels`` times (4 unless given), into a tree.

    Graclus pairs a free node i with the free neighbour j of highest W_ij (1/d_i + 1/d_j), where d
    counts the weight inside a node too. ``method`` names an entry of `METHODS`, and ``seed``
    draws its random choices.

    ``reduction``, in place of ``levels``, is the share of the nodes to remove; the last level stops
    as soon as that is reached. ``visit`` maps a level to the nodes to visit first on it.

    >>> from gcnn_engine import path_graph
    >>> tree = coarsen(path_graph(5), levels=2, visit={0: [0, 2]})
    >>> tree.parents[0].tolist(), tree.parents[1].tolist()
    ([0, 0, 1, 1, 2], [0, 1, 1])
    >>> tree.slots(0).tolist()
    [0, 1, -1, -1, 2, 3, 4, -1]
    """
    graph = ensure_graph(graph)
    if method == "kron" and method not in METHODS:
        raise InputError(
            "Kron reduction selects nodes, so it has no pooling tree: see kron_reduce."
        )
    check_choice("method", method, METHODS)
    if not isinstance(visit, Mapping | None):
        raise InputError("visit maps a level to the nodes to visit first, as in {0: [3, 1]}.")
    depth, target = _goal(graph, levels, reduction)
    plan = METHODS[method].start(np.random.default_rng(check_integer("The seed", seed, 0)))
    chosen = {check_integer("A level", k, 0, depth - 1): v for k, v in (visit or {}).items()}
    stack = [CoarseLevel.finest(graph)]
    parents: list[Ints] = []
    matchings: list[Matching] = []
    while len(parents) < depth:
        fine = stack[-1].graph
        if reduction is not None and (fine.n_nodes <= target or not fine.n_edges):
            break
        report(f"Coarsening to level {len(stack)}", None if reduction else len(parents) / depth)
        _check_room(stack)
        scores, order = plan(stack[-1], parents[-1] if parents else None)
        if first := [fine.check_node(node) for node in chosen.get(len(parents), ())]:
            order = np.concatenate([first, order])
        matching = match(
            fine.weights, scores, order, fine.n_nodes - target, METHODS[method].two_hop
        )
        above, coarse = contract(stack[-1], matching.partners)
        stack.append(coarse)
        parents.append(above)
        matchings.append(matching)
    notices = _shortfall(stack[-1].graph, target) if reduction else ()
    return Tree(tuple(stack), tuple(parents), tuple(matchings), method, int(seed), notices)


def tree_from_parents(graph: Graph, parents: Iterable[ArrayLike]) -> Tree:
    """The tree on ``graph`` with these ``parents``, (nodes,) a level. It cannot be replayed."""
    stack = [CoarseLevel.finest(graph)]
    checked: list[Ints] = []
    for given in map(np.asarray, parents):
        check_integer("The number of levels", len(stack), 0, MAX_LEVELS)
        _check_room(stack)
        nodes = np.arange(stack[-1].graph.n_nodes, dtype=np.int32)
        wrong = InputError(f"The parents of level {len(checked)} are not a pairing of this graph.")
        if given.shape != nodes.shape:
            raise wrong
        by_parent = np.argsort(given, kind="stable")
        paired = np.flatnonzero(np.diff(given[by_parent]) == 0)
        partners = nodes.copy()
        left, right = by_parent[paired], by_parent[paired + 1]
        partners[left], partners[right] = right, left
        if (partners[partners] != nodes).any():
            raise wrong
        above, coarse = contract(stack[-1], partners)
        if (above != given).any():
            raise wrong
        stack.append(coarse)
        checked.append(above)
    return Tree(tuple(stack), tuple(checked))


def _goal(graph: Graph, levels: int | None, reduction: float | None) -> tuple[int, int]:
    """The most levels to make, and the number of nodes at which to stop."""
    if reduction is None:
        return check_integer("levels", 4 if levels is None else levels, 0, MAX_LEVELS), 0
    if levels is not None:
        raise InputError("Give levels or reduction, not both.")
    if not isinstance(reduction, Real) or not 0 <= reduction < 1:
        raise InputError(f"reduction is a share of the nodes, from 0 to below 1, not {reduction}.")
    return MAX_LEVELS, max(1, math.ceil(round((1 - reduction) * graph.n_nodes, 6)))


def _check_room(stack: Sequence[CoarseLevel]) -> None:
    """Refuse one more level if the hierarchy would pass the memory limit: hubs barely shrink."""
    sizes = [40 * level.graph.n_edges + 80 * level.graph.n_nodes for level in stack]
    remedy = "Ask for fewer levels, or use the method two-hop."
    check_memory(sum(sizes[1:]) + sizes[-1], counted(len(stack), "level"), remedy)


def _shortfall(coarsest: Graph, target: int) -> tuple[str, ...]:
    if coarsest.n_nodes <= target:
        return ()
    stop = f"Stopped at {counted(coarsest.n_nodes, 'node')}, short of {target:,}"
    if not coarsest.n_edges:
        return (f"{stop}: each component is already a single node.",)
    faster = Remedy("shrink faster around hubs", "method", "two-hop")
    return (Message(f"{stop}: {MAX_LEVELS} levels are the limit.", faster),)
