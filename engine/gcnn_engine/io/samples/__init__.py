"""Samples from files, as plain arrays and names, and their columns matched to a graph."""
