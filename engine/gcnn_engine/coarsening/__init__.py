"""Coarsening: match nodes in pairs, level after level, and pool along the binary tree they form."""

from gcnn_engine.coarsening.hierarchy import MAX_LEVELS, coarsen, tree_from_parents
from gcnn_engine.coarsening.methods import METHODS
from gcnn_engine.coarsening.tree import Tree

__all__ = ["MAX_LEVELS", "METHODS", "Tree", "coarsen", "tree_from_parents"]
