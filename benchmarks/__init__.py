"""Timings, each beside its peer where there is one. Run them with ``python -m benchmarks``."""
