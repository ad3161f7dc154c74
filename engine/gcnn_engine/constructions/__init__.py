"""Graphs built from data: points, features, images and texts, and a random control."""
