import json
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from scipy.io import loadmat

import gcnn_engine as ge
from gcnn_engine.motifs.example import motif_example
from gcnn_engine.motifs.weights import motif_counts
from tests.graphs import AWKWARD, random_graph, star

# The same motifs under their names in the triad census, which networkx implements.
CENSUS = "030C 120C 210 300 030T 120D 120U 021D 021C 021U 111U 111D 201"
TRIADS = {f"M{number}": name for number, name in enumerate(CENSUS.split(), 1)}


def random_arcs(seed, n=13):
    rng = np.random.default_rng(seed)
    return (rng.random((n, n)) < rng.uniform(0.15, 0.6)) & ~np.eye(n, dtype=bool)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_three_node_weights_equal_enumeration(seed):
    arcs = random_arcs(seed)
    network = nx.DiGraph(arcs)
    expected = {name: np.zeros(arcs.shape) for name in nx.triadic_census(network)}
    for trio in combinations(network, 3):
        expected[nx.triad_type(network.subgraph(trio))][np.ix_(trio, trio)] += 1 - np.eye(3)
    expected = {motif: expected[name] for motif, name in TRIADS.items()}
    expected["triangle"] = sum(expected[f"M{number}"] for number in range(1, 8))
    expected["edge"] = (arcs | arcs.T) * 1.0
    graph = ge.as_graph(arcs * 2.5 + np.eye(len(arcs)))  # weights and loops must not count
    counts = motif_counts(graph)
    for motif, weights in expected.items():
        found = ge.motif_graph(graph, motif).weights
        assert np.array_equal(found.toarray(), weights), motif
        assert found.nnz == np.count_nonzero(weights)
        assert counts[motif] == weights.sum() / (2 if motif == "edge" else 6)


def test_bifan_weights_equal_enumeration():
    pattern, total = np.kron([[0, 1], [0, 0]], np.ones((2, 2))), 0
    for seed in range(6):
        arcs = random_arcs(seed, 12) & (np.random.default_rng(seed + 9).random((12, 12)) < 0.3)
        arcs[:5, 5:] |= np.random.default_rng(seed).random((5, 7)) < 0.7
        expected = np.zeros(arcs.shape)
        for four in permutations(range(12), 4):
            if (
                four[0] < four[1]
                and four[2] < four[3]
                and (arcs[np.ix_(four, four)] == pattern).all()
            ):
                expected[np.ix_(four, four)] += 1 - np.eye(4)
        assert np.array_equal(ge.motif_graph(arcs * 1, "bi-fan").weights.toarray(), expected)
        total += expected.sum()
    assert total > 0


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graphs_keep_their_nodes(name):
    graph = AWKWARD[name]
    for motif in ("M5", "M13", "bifan", "triangle", "edge"):
        weighted = ge.motif_graph(graph, motif)
        assert weighted.names.equals(graph.names)
        assert (weighted.weights != weighted.weights.T).nnz == 0


def test_a_hub_costs_triangles_nothing_and_is_refused_for_open_motifs():
    hub = star(200_000)
    assert ge.motif_graph(hub, "triangle").n_edges == 0
    assert motif_counts(hub)["M13"] == 200_000 * 199_999 // 2
    with pytest.raises(ge.InputError, match="hub"):
        ge.motif_graph(hub, "M13")


def test_bad_requests_are_named():
    with pytest.raises(ge.InputError, match="no motif 'M14'"):
        ge.motif_graph(star(3), "M14")
    with pytest.raises(ge.InputError, match="no edges"):
        ge.sweep_cut(ge.motif_graph(star(3), "M1"))


@pytest.mark.parametrize(("seed", "n"), [(0, 30), (1, 30), (2, 500)])
def test_the_sweep_agrees_with_networkx_and_obeys_cheeger(seed, n):
    graph = random_graph(seed, n, 3 / n)
    network = nx.from_scipy_sparse_array(graph.weights)
    network = network.subgraph(max(nx.connected_components(network), key=len)).copy()
    sweep = ge.sweep_cut(graph)
    assert sorted(sweep.order) == sorted(network)
    for size in (1, sweep.size, len(network) // 3, len(network) - 1):
        expected = nx.conductance(network, sweep.first(size).tolist(), weight="weight")
        assert sweep.profile[size - 1] == pytest.approx(expected)
    assert sweep.eigenvalue == pytest.approx(nx.normalized_laplacian_spectrum(network)[1])
    assert sweep.bounds[0] <= sweep.conductance == sweep.profile.min() <= sweep.bounds[1]
    assert 2 * len(sweep.nodes) <= len(network)


def test_the_example_is_cut_one_way_by_edges_and_another_by_motifs():
    graph = motif_example()

    def wheels(motif):
        cluster = graph.names[ge.sweep_cut(ge.motif_graph(graph, motif)).nodes]
        return {name[0] for name in cluster} - {"E", "F"}

    assert (wheels("edge"), wheels("M5")) == ({"A", "B"}, {"A", "C"})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "motif", "size", "conductance"),
    [("neuronal", "bifan", 20, 0.2637), ("foodweb", "M6", 9, 0.12)],
)
def test_published_clusters(data_dir, name, motif, size, conductance):
    graph = ge.as_graph(loadmat(data_dir / "motifs" / f"{name}.mat")["A"])
    sweep = ge.sweep_cut(ge.motif_graph(graph, motif))
    assert (len(sweep.nodes), round(sweep.conductance, 4)) == (size, conductance)
    answers = json.loads((data_dir / "motifs" / "known_answers.json").read_text())["recomputed"]
    for other in answers["motif_arcs"]:
        weighted, known = ge.motif_graph(graph, other), answers[name][other]
        assert weighted.weights.nnz == known.get("nonzeros", 0)
        if weighted.n_edges > 100:
            conductance = ge.sweep_cut(weighted).conductance
            assert conductance == pytest.approx(known["sweep_conductance"], abs=1e-5), other
