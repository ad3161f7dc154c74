"""Coarsening.

The peer needs `torch_cluster`; without it those rows show our time alone. It visits nodes in an
order of its own, so the check is that the nodes and the weight left agree to 15%.
"""

from functools import partial
from importlib.util import find_spec

import numpy as np

import gcnn_engine as ge
from benchmarks.harness import Row, best, once, power_law, random_knn
from gcnn_engine.coarsening import METHODS
from gcnn_engine.coarsening.kron import kron_reduce
from gcnn_engine.coarsening.quality import eigenvalue_error, quality
from gcnn_engine.inspection.receptive import entry_depths
from gcnn_engine.nn.architecture import PAPER


def peer(graph):
    """Four levels by torch_cluster and PyG, in float32, given the paper's scores."""
    import torch
    from torch_cluster import graclus_cluster
    from torch_geometric.nn.pool.consecutive import consecutive_cluster
    from torch_geometric.nn.pool.pool import pool_edge

    entries = graph.weights.tocoo()
    finest = torch.tensor(np.stack(entries.coords)).long(), torch.tensor(entries.data).float()

    def run():
        (edges, weights), degrees = finest, torch.tensor(graph.degrees).float()
        for _ in range(4):
            scores = weights * (1 / degrees[edges[0]] + 1 / degrees[edges[1]])
            clusters, kept = consecutive_cluster(graclus_cluster(*edges, scores, len(degrees)))
            edges, weights = pool_edge(clusters, edges, weights)
            degrees = torch.zeros(len(kept)).index_add_(0, clusters, degrees)
        return len(degrees), float(weights.sum())

    return run


def graclus(name, graph):
    coarsest = ge.coarsen(graph).graphs[-1]
    row = Row(f"Four levels of Graclus, {name}", best(partial(ge.coarsen, graph), 8), ratio=3)
    row.note = f"{graph.n_edges:,} edges, float64; {coarsest.n_nodes:,} nodes left"
    if find_spec("torch_cluster"):
        run = peer(graph)
        nodes, weight = run()
        assert abs(nodes / coarsest.n_nodes - 1) < 0.15
        assert abs(weight / coarsest.weights.sum() - 1) < 0.15
        row.peer, row.peer_seconds = "torch_cluster and PyG, float32", best(run, 3)
        row.note += f", against its {nodes:,}"
    return row


def graclus_rows():
    for n in (100_000, 1_000_000):
        yield graclus(f"{n:,} nodes", random_knn(n))
    yield graclus("a 300×300 grid", ge.grid_graph(300))
    yield graclus("100,000 nodes with hubs", power_law(100_000, 5))


def rows(device):
    yield from graclus_rows()
    for method in list(METHODS)[1:]:
        ge.coarsen(random_knn(1000), method=method)
        for n in (10_000, 100_000):
            seconds = best(partial(ge.coarsen, random_knn(n), method=method), budget=1)
            yield Row(f'Four levels of "{method}", {n:,} nodes', seconds)
    for n in (10_000, 100_000):
        seconds = once(partial(quality, ge.coarsen(random_knn(n))))[1]
        yield Row(f"Quality of four levels, with eigenvalues, {n:,} nodes", seconds)
    roads = ge.example("minnesota")
    yield Row("Four levels of Kron reduction, Minnesota", best(partial(kron_reduce, roads)))
    halve = partial(ge.coarsen, roads, method="variation", reduction=0.5)
    error = eigenvalue_error(halve(), halve().levels)
    yield Row('Halving Minnesota by "variation"', best(halve), note=f"eigenvalue error {error:.3f}")
    tree = ge.coarsen(random_knn(1_000_000))
    yield Row("Replay one decision, 1,000,000 nodes", best(partial(tree.decision, 0, 400_000)))
    seconds = best(partial(entry_depths, tree, PAPER, 25, 0))
    yield Row("Receptive fields of the paper's network, K=25, 1,000,000 nodes", seconds)
