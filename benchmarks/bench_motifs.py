"""Motifs.

The motif graphs of wiki-Vote, which has 7,115 nodes and 103,689 arcs.
"""

import networkx as nx

import gcnn_engine as ge
from benchmarks.harness import Row, best, data_file, once


def by_products(graph, motif):
    """The matrix formulas of Benson, Gleich and Leskovec, in scipy."""
    arcs = graph.arcs.sign()
    both = arcs * arcs.T
    one = arcs - both
    if motif == "M4":
        return (both @ both) * both
    half = (one @ one) * one.T
    if motif == "M5":
        half = (one @ one + one @ one.T + one.T @ one) * one
    return half + half.T


def rows(device):
    graph = ge.read_graph(data_file("large/wiki-Vote.txt"))
    for motif in [*(f"M{number}" for number in range(1, 14)), "bi-fan"]:
        row = Row(motif, best(lambda m=motif: ge.motif_graph(graph, m), 3, budget=0.5))
        if motif in ("M1", "M4", "M5"):
            assert (by_products(graph, motif) != ge.motif_graph(graph, motif).weights).nnz == 0
            row.peer = "the paper's formulas in scipy"
            row.peer_seconds = best(lambda m=motif: by_products(graph, m), 3)
        yield row
    weighted = ge.motif_graph(graph, "M5")
    network = nx.from_scipy_sparse_array(weighted.weights)
    network = network.subgraph(ge.sweep_cut(weighted).order.tolist()).copy()
    peer = once(lambda: nx.fiedler_vector(network, normalized=True, method="lanczos", seed=0))[1]
    seconds = best(lambda: ge.sweep_cut(weighted))
    yield Row("Sweep cut of M5", seconds, "networkx, the eigenvector alone", peer)
