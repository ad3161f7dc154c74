import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gcnn_engine as ge
from tests.graphs import AWKWARD, random_graph

DENSE = random_graph(1).weights.toarray()


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.ndarray.tolist,
        sparse.csr_matrix,
        sparse.coo_array,
        sparse.lil_array,
        sparse.dok_array,
        nx.from_numpy_array,
        pd.DataFrame,
        lambda dense: nx.to_pandas_adjacency(nx.from_numpy_array(dense)),
    ],
)
def test_every_form_of_a_matrix_gives_its_weights(convert):
    graph = ge.as_graph(convert(DENSE))
    np.testing.assert_array_equal(graph.weights.toarray(), DENSE)
    assert graph.names.tolist() == list(range(len(DENSE)))
    assert not graph.directed


def test_the_source_is_left_as_it_was():
    matrix = sparse.csr_array([[5.0, -1], [2, 0]])
    source = nx.Graph([(0, 1)])
    nx.set_node_attributes(source, {0: (0, 0), 1: (1, 1)}, "pos")
    assert ge.as_graph(matrix, bad_weights="abs", distances=True).n_edges == 1
    assert ge.as_graph(source).positions.tolist() == [[0, 0], [1, 1]]
    assert matrix.toarray().tolist() == [[5, -1], [2, 0]]
    assert source.nodes[1] == {"pos": (1, 1)}


def test_a_graph_passes_through_unless_options_change_it():
    graph = AWKWARD["directed"]
    assert ge.as_graph(graph) is graph
    halved = ge.as_graph(graph, symmetrize="mean")
    np.testing.assert_array_equal(halved.weights.toarray(), graph.weights.toarray() / 2)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.ones((2, 3)), "must be square"),
        ([(0, 1, 5), (1, 2, 3)], '"source", "target", "weight"'),
        (np.full((5, 2), 0.5), "knn_graph"),
        ([(0, 1), (1, 2)], 'kind="edges" or kind="matrix"'),
        (np.array([[0, 1, -1], [1, 2, 0]]), "node positions"),
        (np.array([[0, 1, 10**12], [1, 2, 0]]), "limit"),
        ({(0, 1)}, "list of pairs"),
        ([[0, 1], [1]], "one length"),
        (np.array([[0, 1j], [1j, 0]]), "real numbers"),
        (np.array([[0, np.nan], [1, 0]]), "NaN"),
        (nx.Graph([(0, 1, {"weight": np.nan}), (1, 2, {})]), "NaN"),
        (nx.Graph([(0, 1, {"weight": "heavy"})]), "'heavy'"),
        (sparse.coo_array((10**12, 10**12)), "limit"),
        (nx.Graph(), "no nodes"),
        (pd.DataFrame(), "empty"),
        ("edges.csv", "read_graph"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(ge.InputError, match=message):
        ge.as_graph(source)


@pytest.mark.parametrize(
    "pairs", [[(5, 1), (1, 3), (3, 8)], [("b", "a"), ("a", "c")], [["a", 1]], [(4, 2)]]
)
def test_a_list_of_pairs_is_an_edge_list(pairs):
    graph, expected = ge.as_graph(pairs), nx.Graph([tuple(map(str, pair)) for pair in pairs])
    found = nx.to_numpy_array(expected, nodelist=list(graph.names.astype(str)))
    np.testing.assert_array_equal(graph.weights.toarray(), found)
    assert graph.n_edges == len(pairs)
    assert "as an edge" in graph.notices[0]


def test_an_edge_index_holds_positions():
    torch, index = pytest.importorskip("torch"), np.array([[0, 1, 4], [1, 2, 2]])
    for source in (index, torch.tensor(index)):
        graph = ge.as_graph(source)
        assert graph.n_nodes == 5
        np.testing.assert_array_equal(graph.edges()[:2], [[0, 1, 2], [1, 2, 4]])
    assert ge.as_graph(index.T).names.tolist() == [0, 1, 2, 4]


def test_four_numbers_are_read_as_asked():
    assert ge.as_graph([(0, 1), (1, 2)], kind="edges").n_nodes == 3
    assert ge.as_graph([(0, 1), (1, 2)], kind="matrix").n_nodes == 2
    assert ge.as_graph([[0, 3], [3, 0]]).degrees.tolist() == [3, 3]


def test_a_grid_stays_a_grid_when_it_gets_a_node_table():
    graph = ge.as_graph(ge.grid_graph(3), nodes=pd.DataFrame({"heat": np.arange(9) / 2}))
    assert (graph.grid_shape, graph.title) == ((3, 3), "3×3 grid")
    assert graph.attributes["heat"].sum() == 18


def test_networkx_names_attributes_and_parallel_edges():
    source = nx.MultiGraph()
    source.add_nodes_from([((0, 1), {"team": "a", "heat": 2.5}), ("7", {"team": "b"}), (7, {})])
    source.add_edges_from(
        [((0, 1), "7", {"weight": 2}), ("7", (0, 1), {"weight": 3}), ("7", 7, {})]
    )
    graph = ge.as_graph(source)
    assert graph.names.tolist() == [(0, 1), "7", 7]
    np.testing.assert_array_equal(graph.weights.toarray(), nx.to_numpy_array(source))
    assert graph.attributes["team"].tolist()[:2] == ["a", "b"]
    np.testing.assert_array_equal(graph.attributes["heat"], [2.5, np.nan, np.nan])
    assert ge.as_graph(nx.DiGraph([(0, 1)])).arcs.toarray().tolist() == [[0, 1], [0, 0]]
    assert ge.as_graph(nx.empty_graph(3)).n_nodes == 3


def test_dataframes_of_edges_nodes_and_points():
    edges = pd.DataFrame({"Weight": [2.0, 3], "Source": ["1", "2"], "Target": ["2", "3"]}, [9, 4])
    nodes = pd.DataFrame({"heat": [30.0, 20, 10]}, index=["3", "2", "1"])
    graph = ge.as_graph(edges, nodes=nodes)
    assert graph.weights.toarray().tolist() == [[0, 3, 0], [3, 0, 2], [0, 2, 0]]
    assert graph.attributes["heat"].to_dict() == {"3": 30, "2": 20, "1": 10}
    points = pd.DataFrame({"x": [0.0, 1, 5], "y": 0.0}, index=list("abc"))
    assert ge.as_graph(points, k=1).neighbour_counts.tolist() == [1, 2, 1]
    assert ge.as_graph(points).names.tolist() == ["a", "b", "c"]


def test_a_labelled_matrix_is_aligned_by_name():
    names = [f"n{at}" for at in range(len(DENSE))]
    graph = ge.as_graph(pd.DataFrame(DENSE, names, names).iloc[:, ::-1])
    assert graph.names.tolist() == names
    np.testing.assert_array_equal(graph.weights.toarray(), DENSE)


def test_pytorch_geometric():
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric")
    index, weights = pyg.utils.dense_to_sparse(torch.tensor(DENSE))
    n = len(DENSE)
    fields = {"x": torch.rand(n, 1), "y": torch.arange(n), "pos": torch.rand(n, 3)}
    for key in ("edge_weight", "edge_attr"):
        graph = ge.as_graph(pyg.data.Data(edge_index=index, **fields, **{key: weights}))
        np.testing.assert_array_equal(graph.weights.toarray(), DENSE)
    np.testing.assert_array_equal(graph.positions, fields["pos"])
    np.testing.assert_array_equal(graph.attributes["x"], fields["x"][:, 0])
    assert graph.attributes["y"].tolist() == list(range(n))
    assert ge.as_graph(pyg.data.Data(edge_index=index[:, :1], num_nodes=99)).n_nodes == 99
    for tensor in (torch.tensor(DENSE), torch.tensor(DENSE).to_sparse()):
        np.testing.assert_array_equal(ge.as_graph(tensor).weights.toarray(), DENSE)


def test_pygsp():
    source = pytest.importorskip("pygsp").graphs.Sensor(40, seed=0)
    source.set_signal(np.arange(40.0), "heat")
    graph = ge.as_graph(source)
    np.testing.assert_allclose(
        ge.laplacian(graph, "combinatorial").matrix.toarray(), source.L.toarray()
    )
    np.testing.assert_array_equal(graph.positions, source.coords)
    assert graph.attributes["heat"].tolist() == list(range(40))


@pytest.mark.slow
def test_no_other_graph_library_is_imported():
    code = "import sys, gcnn_engine as ge; ge.as_graph([[0]]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "torch_geometric", "pygsp", "networkx"} & set(loaded)
