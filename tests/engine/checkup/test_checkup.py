import json

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csgraph

import gcnn_engine as ge
from gcnn_engine.base import progress
from gcnn_engine.base.limits import host_budget
from gcnn_engine.checkup.reach import measure_reach
from gcnn_engine.checkup.report import check_up
from gcnn_engine.nn import estimate_memory
from tests.graphs import AWKWARD, random_graph, star


@pytest.mark.parametrize("seed", range(4))
def test_counts_and_reach_equal_brute_force(seed):
    graph = random_graph(seed, 60, 0.03)
    source, facts = nx.from_scipy_sparse_array(graph.weights), check_up(graph).to_dict()
    assert facts["components"] == nx.number_connected_components(source)
    assert facts["isolated"] == nx.number_of_isolates(source)
    assert facts["total_weight"] == pytest.approx(source.size("weight"))
    histogram = {degree: count for degree, count in enumerate(nx.degree_histogram(source)) if count}
    assert dict(zip(*facts["degrees"].values(), strict=True)) == histogram
    hops = csgraph.shortest_path(graph.weights, unweighted=True)[graph.degrees > 0]
    expected = [np.median((hops < K).mean(axis=1)) for K in facts["reach"]["K"]]
    assert facts["reach"]["share"] == pytest.approx(expected)


def test_reach_is_the_support_of_a_kernel():
    graph = ge.grid_graph(12)
    reach, lap = measure_reach(graph), ge.laplacian(graph)
    kernel = ge.Chebyshev([0.3, 0.5, 0.7, 1.1]).localize(lap, reach.starts[0])
    assert np.count_nonzero(kernel) == reach.counts[0, 4 - 1]


@pytest.mark.parametrize(("n_nodes", "K", "limit"), [(4, 2, 2), (41, 5, 11), (1000, 25, None)])
def test_advice_on_a_ring_where_k_terms_reach_2k_minus_1_nodes(n_nodes, K, limit):
    checkup = check_up(ge.ring_graph(n_nodes))
    assert (checkup.K.value, checkup.reach.not_local_from) == (K, limit)
    assert f"K = {K} " in checkup.K.reason


def test_padding_is_that_of_the_padded_order():
    graph = random_graph(0, 200, 0.02)
    shrinkage = check_up(graph).shrinkage["graclus"]
    for depth in (1, 3, 6):
        slots = ge.coarsen(graph, depth).slots(0)
        assert shrinkage.slots[depth] == len(slots)
        assert shrinkage.padding[depth] == pytest.approx((slots < 0).mean())


def test_a_hub_is_named_and_two_hop_matching_advised():
    graph = ge.as_graph(star(1000), names=["hub", *map(str, range(1000))])
    checkup = check_up(graph)
    assert [(hub.name, hub.stranded) for hub in checkup.hubs] == [("hub", 999)]
    assert "hub (999)" in checkup.warnings[-1]
    assert checkup.method.value == "two-hop"
    left = ge.coarsen(graph, checkup.levels.value, "two-hop").graphs[-1].n_nodes
    assert 32 <= left < 64
    assert f"to {left} " in checkup.levels.reason


def test_the_papers_grid_gets_the_papers_pooling():
    checkup = check_up(ge.grid_graph(28))
    assert (checkup.levels.value, checkup.method.value, checkup.warnings) == (4, "graclus", [])


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graphs_get_advice_that_can_be_followed(name):
    graph = AWKWARD[name]
    checkup = check_up(graph)
    facts = json.loads(json.dumps(checkup.to_dict(), allow_nan=False))
    assert (facts["nodes"], facts["edges"]) == (graph.n_nodes, graph.n_edges)
    assert (checkup.K.value == 1) == (graph.n_edges == 0)
    tree = ge.coarsen(graph, checkup.levels.value, checkup.method.value)
    assert tree.n_slots(0) <= 2 * graph.n_nodes
    assert checkup.memory().bytes > 0


def test_memory_names_the_largest_batch_that_fits():
    checkup = check_up(graph := ge.grid_graph(28))
    memory = checkup.memory("GC64", K=25, batch_size=100_000)
    fits, too_many = (
        estimate_memory("GC64", graph, batch_size=memory.largest_batch + extra) for extra in (0, 1)
    )
    assert fits <= host_budget() < too_many
    assert f"up to {memory.largest_batch:,}" in str(memory)
    assert "No batch" in str(checkup.memory("GC64-FC100000"))
    assert checkup.memory("GC8-P256-FC9").bytes < checkup.memory("GC8-FC900").bytes


def test_a_check_up_can_be_cancelled():
    def cancel(stage, fraction):
        raise progress.Cancelled

    graph = ge.ring_graph(9)
    with progress.listen(cancel), pytest.raises(progress.Cancelled):
        check_up(graph)
