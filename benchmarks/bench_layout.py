"""Layout of graphs without coordinates."""

import networkx as nx

import gcnn_engine as ge
from benchmarks.harness import Row, best, once, power_law, random_knn


def rows(device):
    network = nx.powerlaw_cluster_graph(1_000, 3, 0.3, seed=0)
    graph = ge.as_graph(nx.to_scipy_sparse_array(network))
    peer = once(lambda: nx.spring_layout(network, seed=0))[1]
    yield Row("Power law, 1k nodes", best(lambda: ge.layout(graph)), "networkx spring_layout", peer)
    limits = {10_000: 2, 100_000: 10}
    for n in limits:
        graph = power_law(n, 5)
        yield Row(
            f"Power law, {n:,} nodes", once(lambda g=graph: ge.layout(g))[1], within=limits.get(n)
        )
    for n in (10_000, 100_000, 1_000_000):
        graph = ge.Graph(random_knn(n).weights)
        yield Row(
            f"8-NN graph, {n:,} nodes", once(lambda g=graph: ge.layout(g))[1], within=limits.get(n)
        )
