"""What the benchmarks share: a row of results, timers and generated graphs."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

import gcnn_engine as ge
from benchmarks import memory


class Unavailable(Exception):
    """This machine lacks what a benchmark needs, which the message names."""


class Seconds(float):
    """A time that also carries the ``peak`` bytes of the work that was timed, if known."""

    def __new__(cls, seconds, peak=None):
        self = super().__new__(cls, seconds)
        self.peak = peak
        return self


@dataclass
class Row:
    """One timing in seconds. Check that ours and the peer's answers agree before making it."""

    work: str
    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    note: str = ""
    #: The targets: the least ratio to the peer, the most seconds, and the most bytes.
    ratio: float | None = None
    within: float | None = None
    under: float | None = None


def once(function):
    """The result of one call, and its time and memory."""
    peak = memory.watch()
    start = time.perf_counter()
    result = function()
    return result, Seconds(time.perf_counter() - start, peak())


def best(function, repeats=5, budget=3.0, pick=min):
    """The shortest of up to ``repeats`` calls after a warm-up; fewer if over ``budget`` s."""
    function()
    # Watching the memory empties the allocator, which slows that one call down.
    times = [once(function)[1]]
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return Seconds(pick(times), times[0].peak)


def finished(function, device):
    """``function``, made to return only when the device has done the work."""
    import torch

    def call():
        function()
        if device != "cpu":
            torch.cuda.synchronize(device)

    return call


@contextmanager
def other_cores_busy():
    """Keep all the cores but one spinning, as a browser or a training run would."""
    spin = [sys.executable, "-c", "import os\np = os.getppid()\nwhile os.getppid() == p: pass"]
    spinners = [subprocess.Popen(spin) for _ in range(max(cores() - 1, 1))]
    try:
        time.sleep(0.1)
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def under_load(work, idle, busy):
    """The row of an interaction that may be three times slower while the other cores are busy."""
    return Row(f"{work}, other cores busy", busy, "the same, idle", idle, ratio=1 / 3)


def cores():
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def need(*packages):
    for package in packages:
        if not find_spec(package):
            raise Unavailable(f"the package `{package}`")


def data_file(name):
    """A file or folder among the public data sets. Benchmarks download nothing."""
    folder = os.environ.get("VIZ_GCNN_DATA")
    if not folder or not Path(folder, name).exists():
        raise Unavailable(f"`{name}` in the folder that `VIZ_GCNN_DATA` names")
    return Path(folder, name)


@cache
def random_knn(n_nodes, k=8):
    """Uniform points in the square, in random order. k=8 gives about 4.7 edges a node."""
    return ge.knn_graph(np.random.default_rng(0).random((n_nodes, 2)), k=k)


def power_law(n_nodes, links):
    """Preferential attachment, with ``links`` edges from each new node."""
    import networkx

    network = networkx.barabasi_albert_graph(n_nodes, links, seed=0)
    return ge.as_graph(networkx.to_scipy_sparse_array(network))


def save(graph, folder):
    """Write a graph as a user would bring it, and give the arguments that name it."""
    from gcnn_engine.io.write import edge_csv, node_csv

    Path(folder, "edges.csv").write_bytes(edge_csv(graph))
    Path(folder, "nodes.csv").write_bytes(node_csv(graph))
    return f"{folder}/edges.csv", f"--nodes={folder}/nodes.csv"
