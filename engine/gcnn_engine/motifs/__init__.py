"""Motif-weighted graphs, and the sweep cut that clusters them."""
