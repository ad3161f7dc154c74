"""Checking a saved network's graph, and moving a network onto another hierarchy in place."""

import gc
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.coarsening import Tree, tree_from_parents
from gcnn_engine.graphs.graph import Graph, per_graph
from gcnn_engine.nn.base import Structured

OTHER_GRAPH = (
    "These weights were trained on another graph, or on its nodes in another order. Build the "
    "network on the graph that they were saved with."
)
_OTHER_HIERARCHY = (
    "These weights were trained on another coarsening hierarchy, and {}. Load them into a new "
    "network, or build this one with the tree or the seed that they were saved with."
)
#: Parameters, hooks, the training flag and whatever else torch keeps in a module.
_TORCH_STATE = frozenset(vars(Module()))


@per_graph
def fingerprint(graph: Graph) -> Floats:
    """PᵀWP for a fixed random (nodes, 3) matrix P. Unlike a hash, it survives rounding in W."""
    probes = np.random.RandomState(0).uniform(-1, 1, (graph.n_nodes, 3))  # a stream numpy froze
    return np.asarray(probes.T @ (graph.weights @ probes))


def check_fingerprint(graph: Graph, saved: Tensor) -> None:
    """Refuse a ``saved`` (3, 3) `fingerprint` that is not that of ``graph``."""
    own, other = fingerprint(graph), saved.cpu().double().numpy()
    if own.shape != other.shape or not np.linalg.norm(own - other) <= 1e-6 * np.linalg.norm(own):
        raise InputError(OTHER_GRAPH)


def saved_tree(graph: Graph, hierarchy: Tensor) -> Tree:
    """The tree on ``graph`` whose parents, level after level, are the 1-D ``hierarchy``."""
    rest, n, parents = hierarchy.cpu().numpy(), graph.n_nodes, []
    while len(rest) and n > 0:
        parents.append(rest[:n])
        rest, n = rest[n:], int(rest[:n].max()) + 1
    return tree_from_parents(graph, parents)


def check_pairs(tree: Tree) -> None:
    """Refuse a ``tree`` that no matching of its graph made.

    Partners are neighbours, or else leftovers that share one. No two leftovers are neighbours.
    """
    pairs, weights = tree.children(1), tree.graphs[0].weights
    left, right = pairs[pairs[:, 1] >= 0].T
    apart = weights[left][:, right].diagonal() == 0
    left, right, leftovers = left[apart], right[apart], np.r_[left[apart], right[apart]]
    if weights[leftovers][:, leftovers].nnz or not (weights[left] * weights[right]).sum(1).all():
        raise InputError(OTHER_GRAPH)


def structured_parts(layers: Module) -> list[Module]:
    """The modules in ``layers`` that a hierarchy may shape."""
    owners = (layer for layer in layers.modules() if isinstance(layer, Structured))
    return [part for owner in owners for part in owner.modules()]


def take_structure(layers: Module, built: list[Module], other: Module) -> None:
    """Give ``layers`` the graphs and shapes of ``other``, or refuse and change nothing.

    ``built`` is what `structured_parts` first found in ``layers``. Every module and parameter stays
    the same object, so hooks and optimisers keep working.
    """
    pairs = list(zip(built, structured_parts(other), strict=True))
    weights = [[dict(part.named_parameters(recurse=False)) for part in pair] for pair in pairs]
    if structured_parts(layers) != built or any(old.keys() != new.keys() for old, new in weights):
        raise InputError(_OTHER_HIERARCHY.format("this network's layers have been replaced"))
    both = ((old[name], new[name]) for old, new in weights for name in old)
    resized = {old: new for old, new in both if old.shape != new.shape}
    if resized and _has_optimiser_state(set(resized)):
        raise InputError(_OTHER_HIERARCHY.format("an optimiser has state of the present shapes"))
    for weight, new_weight in resized.items():
        values, weight.grad = new_weight.data.to(weight), None
        # Autograd remembers a weight's shape until its type changes.
        weight.data = weight.new_empty(0, dtype=torch.float16)
        weight.data = values
    for old, new in pairs:
        for name in list(vars(old)):
            if isinstance(getattr(type(old), name, None), cached_property):
                delattr(old, name)
        for name, value in vars(new).items():
            if name not in _TORCH_STATE and not isinstance(value, str):  # a choice, such as route
                setattr(old, name, value)
        for name, buffer in new.named_buffers(recurse=False):
            setattr(old, name, buffer.to(old.get_buffer(name)))


def _has_optimiser_state(weights: set[torch.nn.Parameter]) -> bool:
    """A fused optimiser would write past the end of its averages if their weight grew.

    torch keeps no link from a weight to its optimisers, so they are found among the live objects.
    """
    gc.collect()
    found = (each for each in gc.get_objects() if issubclass(type(each), torch.optim.Optimizer))
    return any(getattr(each, "state", {}).get(weight) for each in found for weight in weights)
