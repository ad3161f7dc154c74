"""Spectral filters and the recurrences behind them."""
