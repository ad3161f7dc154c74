"""Graphs: the type, its Laplacians, and the ways to build one."""
