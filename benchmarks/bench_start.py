"""Starting a process.

From launch to exit, with the whole process's memory. The very first start has an empty cache of
compiled kernels; it happens once for each installation.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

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
    with tempfile.TemporaryDirectory() as folder:
        yield from other_commands(Path(folder))


def other_commands(folder):
    """The better of two, so that the kernels are compiled. A comparison would reuse its runs."""
    x = np.random.default_rng(0).normal(size=(1000, 50))
    pd.DataFrame(x).add_prefix("n").assign(target=x.sum(axis=1)).to_csv(folder / "samples.csv")
    samples, edges = (folder / "samples.csv", "--epochs=20"), save(random_knn(10_000), folder)
    run, page = (f"--out={folder / 'run'}", "--overwrite"), ("-o", folder / "page.html")
    commands = {
        "`viz-gcnn train`, 20 epochs on 1,000 samples of 50 nodes": ("train", *samples, *run),
        "`viz-gcnn compare`, nine such runs": ("compare", *samples, f"--out={folder}"),
        "`viz-gcnn train digits`, 2 epochs": ("train", "digits", "--epochs=2", *run),
        "`viz-gcnn export run`, of that": ("export", "run", folder / "run", *page),
        "`viz-gcnn export filter`, 10,000 nodes": ("export", "filter", *edges, *page),
        "`viz-gcnn export coarsening`, 10,000 nodes": ("export", "coarsening", *edges, *page),
    }
    for work, arguments in commands.items():
        yield Row(work, launch(COMMAND, *arguments, repeats=1 if "compare" in arguments else 2))
