"""Graphs from points."""

import numpy as np
from sklearn.neighbors import kneighbors_graph

import gcnn_engine as ge
from benchmarks.harness import Row, best, once
from gcnn_engine.constructions.approximate import approximate_neighbours
from gcnn_engine.graphs.neighbours.knn import nearest_neighbours
from gcnn_engine.io.examples import digits


def with_sklearn(points, k):
    graph = kneighbors_graph(points, k, mode="distance", n_jobs=-1)
    graph.data = np.exp(-((graph.data / graph.max(axis=1).mean()) ** 2))
    return graph.maximum(graph.T)


def rows(device):
    rng = np.random.default_rng(0)
    cases = {
        "10k 2-D points": rng.random((10_000, 2)),
        "1M 2-D points": rng.random((1_000_000, 2)),
        "8,000 digits (784-D)": digits().train_images.astype(float),
    }
    for name, points in cases.items():
        ge.knn_graph(points[:100]), with_sklearn(points[:100], 8)
        repeats = 5 if points.size < 100_000 else 1
        ours = min((once(lambda p=points: ge.knn_graph(p)) for _ in range(repeats)), key=second)
        peer = min((once(lambda p=points: with_sklearn(p, 8)) for _ in range(repeats)), key=second)
        assert abs(ours[0].weights.sum() / peer[0].sum() - 1) < 1e-4
        yield Row(f"Exact 8-NN graph, {name}", ours[1], "scikit-learn, all cores", peer[1])

    found = nearest_neighbours(cases["10k 2-D points"], 32)
    yield Row("Another k or σ, 10k points", best(lambda: found.graph(12, 0.02)))
    points = np.tanh(rng.normal(size=(100_000, 12)) @ rng.normal(size=(12, 100)) / 3)
    found, seconds = once(lambda: approximate_neighbours(points))
    exact = once(lambda: nearest_neighbours(points))[1]
    note = f"recall {found.recall:.1%}; generated points on a 12-D surface"
    yield Row("Approximate 8-NN, 100k 100-D points", seconds, "our exact search", exact, note)


def second(pair):
    return pair[1]
