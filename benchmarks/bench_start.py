"""Starting a process.

From launch to exit, with the whole process's memory. The very first start has an empty cache of
compiled kernels; it happens once for each installation.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Row, Seconds, need, random_knn, save
from benchmarks.memory import LINUX

COMMAND = Path(sys.executable).with_name("viz-gcnn")
# A child's peak memory starts at its parent's, so a small process does the launching.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
PROGRAMS = {
    "filter a signal": (
        "ge.Chebyshev([1] * 25).apply(ge.laplacian(ge.grid_graph(28)), [1.0] * 784)"
    ),
    "one pass of the paper's network, both ways": (
        "import torch\n"
        "ge.nn.build(ge.nn.PAPER, ge.grid_graph(28))(torch.ones(100, 784, 1)).sum().backward()"
    ),
}


def launch(*command, repeats=1, **environment):
    def run():
        line = [sys.executable, "-c", _LAUNCHER, *command]
        seconds, peak = subprocess.check_output(line, env=os.environ | environment).split()
        return Seconds(float(seconds), int(peak) * (1024 if LINUX else 1))

    return min(run() for _ in range(repeats))


def python(code, **options):
    return launch(sys.executable, "-c", code, **options)


def rows(device):
    need("pyarrow", "viz_gcnn")
    yield Row("`import gcnn_engine`", python("import gcnn_engine", repeats=3))
    yield Row("`viz-gcnn --help`", launch(COMMAND, "--help", repeats=3), within=0.5)
    for work, code in PROGRAMS.items():
        with tempfile.TemporaryDirectory() as cache:
            for when in ("the very first start", "a later start"):
                seconds = python(f"import gcnn_engine as ge\n{code}", NUMBA_CACHE_DIR=cache)
                yield Row(f"Import and {work}, {when}", seconds)
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryDirectory() as folder:
        for n, when in ((10_000, ", the very first start"), (10_000, ""), (100_000, "")):
            seconds = launch(COMMAND, "check", *save(random_knn(n), folder), NUMBA_CACHE_DIR=cache)
            yield Row(f"`viz-gcnn check`, {n:,} nodes from CSV{when}", seconds)
