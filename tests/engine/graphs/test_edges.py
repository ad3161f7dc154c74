import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gcnn_engine as ge

NODE = st.integers(0, 5)


@given(
    st.lists(st.tuples(NODE, NODE, st.integers(0, 3)), max_size=25),
    st.sampled_from(["max", "mean", "sum"]),
)
def test_cleaning_follows_the_conventions(records, how):
    arcs = np.zeros((6, 6))
    for source, target, weight in records:
        arcs[source, target] += weight
    loops = np.count_nonzero(arcs.diagonal())
    np.fill_diagonal(arcs, 0)
    directed = not np.array_equal(arcs, arcs.T)
    joined = {"max": np.maximum(arcs, arcs.T), "mean": (arcs + arcs.T) / 2, "sum": arcs + arcs.T}

    graph = ge.from_edges(*np.reshape(records, (-1, 3)).T.astype(int), n_nodes=6, symmetrize=how)

    assert np.array_equal(graph.weights.toarray(), joined[how] if directed else arcs)
    assert graph.weights.data.all()
    assert graph.weights.has_canonical_format
    assert (graph.directed, graph.self_loops) == (directed, loops)
    assert any("symmetric" in notice for notice in graph.notices) == directed
    if directed:
        assert np.array_equal(graph.arcs.toarray(), arcs)


def test_repeated_unweighted_edges_count_once():
    graph = ge.from_edges([0, 0, 1], [1, 1, 0], n_nodes=2)
    assert graph.weights.data.tolist() == [1, 1]
    assert graph.notices == ("Merged 1 repeated edge: each counts once.",)


@pytest.mark.parametrize("bad", [-2.0, np.nan, np.inf])
def test_bad_weights_are_refused_with_a_count_an_example_and_a_remedy(bad):
    edges = [0, 1], [1, 2], [1.0, bad]
    with pytest.raises(ge.InputError, match=r"1 edge .* from b to c.*drop"):
        ge.from_edges(*edges, n_nodes=3, names=list("abc"))
    assert ge.from_edges(*edges, n_nodes=3, bad_weights="drop").n_edges == 1


def test_absolute_values():
    assert ge.from_edges([0], [1], [-2], n_nodes=2, bad_weights="abs").weights[1, 0] == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_nodes": 10**12}, "the limit is"),
        ({"n_nodes": 1}, "from 0 to 0"),
        ({"n_nodes": 2, "names": ["a", "a"]}, "its own name"),
        ({"n_nodes": 2, "positions": [[0, np.nan], [1, 1]]}, "finite"),
        ({"n_nodes": 2, "attributes": {"x": [1]}}, "1 row for 2 nodes"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(ge.InputError, match=message):
        ge.from_edges([0], [1], **options)


def test_finding_nodes():
    graph = ge.from_edges([0], [1], n_nodes=4, names=["Ann", "Anna", "007", 7])
    assert [graph.index(name) for name in ("007", 7, "7")] == [2, 3, 3]
    assert [graph.find(text) for text in ("ann", " NNA", "00")] == [0, 1, 2]
    with pytest.raises(ge.InputError, match="2 nodes match 'an', such as Ann, Anna"):
        graph.find("an")
    with pytest.raises(ge.InputError, match="No node"):
        graph.index("Bob")


def test_finding_nodes_by_an_attribute_that_tells_them_apart():
    towns = {"kind": ["port", "port", "inland"], "town": ["Brest", None, "Rennes 29"]}
    graph = ge.from_edges([0, 1], [1, 2], n_nodes=3, names=[29, 56, 35], attributes=towns)
    assert [graph.find(text) for text in ("BREST", "renn", "29")] == [0, 2, 0]
    with pytest.raises(ge.InputError, match="2 nodes match 're', such as Brest, Rennes 29"):
        graph.find("re")
    for text in ("inland", "none", "nan"):
        with pytest.raises(ge.InputError, match="No node"):
            graph.find(text)


def test_a_copy_leaves_remembered_results_behind():
    graph = ge.ring_graph(5)
    ge.eigenbasis(ge.laplacian(graph))
    twin = copy.deepcopy(graph)
    assert "_memo" not in vars(twin)
    assert (twin.weights != graph.weights).nnz == 0
