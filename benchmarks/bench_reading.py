"""Reading a graph from CSV, and its check-up."""

import tempfile
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import gcnn_engine as ge
from benchmarks.harness import Row, once, random_knn
from gcnn_engine.checkup.report import check_up
from gcnn_engine.io.files import File
from gcnn_engine.io.write import edge_csv, node_csv


def with_networkx(edges, nodes):
    """The usual way from the same two files to a matrix and coordinates."""
    places = pd.read_csv(nodes, index_col="id")
    graph = nx.from_pandas_edgelist(pd.read_csv(edges), edge_attr="weight")
    return nx.to_scipy_sparse_array(graph, nodelist=places.index.tolist()), places.to_numpy()


def rows(device):
    check_up(ge.read_graph(File("warm.csv", edge_csv(ge.grid_graph(9)))))
    with tempfile.TemporaryDirectory() as folder:
        edges, nodes = Path(folder, "edges.csv"), Path(folder, "nodes.csv")
        for n_nodes in (10_000, 100_000, 1_000_000):
            source = random_knn(n_nodes)
            edges.write_bytes(edge_csv(source))
            nodes.write_bytes(node_csv(source))
            graph, seconds = once(lambda: ge.read_graph(edges, nodes))
            assert (graph.weights != source.weights).nnz == 0
            size = f"{n_nodes:,} nodes, {graph.n_edges:,} edges"
            row = Row(f"Read edges and coordinates from CSV, {size}", seconds)
            if n_nodes <= 100_000:
                row.peer = "pandas and networkx"
                (matrix, _), row.peer_seconds = once(lambda: with_networkx(edges, nodes))
                assert np.isclose(abs(matrix - graph.weights).max(), 0)
            yield row
            yield Row(f"Check-up, {size}", once(lambda graph=graph: check_up(graph))[1])
