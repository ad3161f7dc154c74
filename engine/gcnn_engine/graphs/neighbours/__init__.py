"""Nearest-neighbour graphs of points."""
