"""The check-up: how far filters reach on a graph, how well it pools, and what to do about it."""
