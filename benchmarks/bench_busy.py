"""What a click computes, with the other cores busy.

Medians, from Python. The browser's own figures under load are with [redrawing](#redrawing).
"""

from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

import gcnn_engine as ge
from benchmarks.harness import best, other_cores_busy, random_knn, under_load
from gcnn_engine.training import Trainer, karate_task, suggested


def rows(device):
    actions = {}
    for n in (10_000, 100_000):
        graph = random_knn(n)
        lap, series, x = ge.laplacian(graph), ge.Chebyshev(np.ones(25)), np.ones(n)
        actions |= {
            f"Kernel at one node, K=25, {n:,} nodes": partial(series.localize, lap, 0),
            f"Filtering one signal, K=25, {n:,} nodes": partial(series.apply, lap, x),
            f"Four levels of Graclus, {n:,} nodes": partial(ge.coarsen, graph),
        }
    karate = karate_task()
    settings = replace(suggested(karate), epochs=50, device=str(device))
    actions["50 epochs on the karate club"] = lambda: Trainer(karate, settings).fit()
    for work, action in actions.items():
        idle = best(action, 50, budget=0.2, pick=median)
        with other_cores_busy():
            busy = best(action, 50, budget=0.2, pick=median)
        yield under_load(work, float(idle), float(busy))
