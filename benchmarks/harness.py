"""What the benchmarks share: a row of results, a timer and generated graphs."""

import time
from dataclasses import dataclass
from functools import cache

import numpy as np

import gcnn_engine as ge


@dataclass
class Row:
    """One timing in seconds. Check that ours and the peer's answers agree before making it."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""


def best(function, repeats=5, budget=3.0):
    """The shortest of up to ``repeats`` calls after a warm-up; fewer if over ``budget`` s."""
    function()
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def once(function):
    """The result of one call, and its time."""
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start


@cache
def random_knn(n_nodes, k=8):
    """Uniform points in the square, in random order. k=8 gives about 4.7 edges a node."""
    return ge.knn_graph(np.random.default_rng(0).random((n_nodes, 2)), k=k)
