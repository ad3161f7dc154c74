"""The final scores of a run: their intervals, their baselines and the verdict."""
