"""Readers, writers and data sets."""
