"""Predictions as a table: for the rows that a run learnt from, or for a file of new ones."""
