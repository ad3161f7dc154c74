"""The matcher and its replay, against a plain loop written from the paper."""

import numpy as np
import pytest
from scipy import sparse

import gcnn_engine as ge
from gcnn_engine.base import progress
from gcnn_engine.coarsening import METHODS, tree_from_parents
from gcnn_engine.coarsening.figure import paper_figure
from gcnn_engine.coarsening.hubs import stranded
from tests.graphs import AWKWARD, random_graph, star


def plain_graclus(weights, order):
    """On a dense matrix whose diagonal holds the merged weight, as the paper's does."""
    degrees, free, story = weights.sum(axis=1), set(range(len(weights))), []
    for i in order:
        if i not in free:
            continue
        free.remove(i)
        scores = {
            j: weights[i, j] * (1 / degrees[i] + 1 / degrees[j])
            for j in sorted(free)
            if weights[i, j]
        }
        partner = max(scores, key=scores.get, default=None)
        free.discard(partner)
        story.append((i, partner, scores))
    return story


@pytest.mark.parametrize("seed", range(8))
def test_every_decision_is_the_papers(seed):
    graph = random_graph(seed, 60, 0.08)
    tree = ge.coarsen(graph, levels=3, seed=seed)
    weights, order = graph.weights.toarray(), np.random.default_rng(seed).permutation(60)
    for level in range(3):
        story = plain_graclus(weights, order)
        assert tree.matchings[level].n_decisions == len(story)
        for index, (node, partner, scores) in enumerate(story):
            decision = tree.decision(level, index)
            assert (decision.node, decision.partner) == (node, partner)
            offered = zip(decision.candidates, decision.scores[decision.free], strict=True)
            assert dict(offered) == pytest.approx(scores)
            lonely = "taken" if tree.graphs[level].neighbour_counts[node] else "isolated"
            assert decision.outcome == ("pair" if scores else lonely)
            assert tree.matchings[level].decision_of(node) == index
        merge = np.eye(len(story))[tree.parents[level]]
        weights = merge.T @ weights @ merge
        order = np.argsort(weights.sum(axis=1).round(9), kind="stable")
        coarse = tree.graphs[level + 1].weights.toarray() + np.diag(2 * tree.inner[level + 1])
        np.testing.assert_allclose(coarse, weights)


GRAPHS = AWKWARD | {
    "sparse": random_graph(0, 80, 0.03),
    "dense": random_graph(1, 300, 0.9),
    "grid": ge.grid_graph(21),
    "tiny weights": ge.as_graph(random_graph(2).weights * 1e-200),
    "huge weights": ge.as_graph(random_graph(2).weights * 1e200),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", GRAPHS)
@pytest.mark.parametrize("method", METHODS)
def test_the_laws_of_a_hierarchy(method, name):
    graph = GRAPHS[name]
    for seed in range(3):
        tree = ge.coarsen(graph, 5, method, seed)
        again = ge.coarsen(graph, 3, method, seed)
        for own, other in zip(tree.parents, again.parents, strict=False):
            np.testing.assert_array_equal(own, other)
        for level, parents in enumerate(tree.parents):
            fine, coarse = tree.graphs[level].weights, tree.graphs[level + 1].weights
            assert parents.shape == (fine.shape[0],)
            assert set(np.bincount(parents, minlength=coarse.shape[0])) <= {1, 2}
            merge = sparse.csr_array((np.ones(len(parents)), (np.arange(len(parents)), parents)))
            summed = (merge.T @ fine @ merge).toarray()
            np.testing.assert_allclose(coarse.toarray(), summed - np.diag(summed.diagonal()))
            assert (coarse != coarse.T).nnz == 0
            assert coarse.has_canonical_format
            total = coarse.sum() / 2 + tree.inner[level + 1].sum()
            np.testing.assert_allclose(total, graph.weights.sum() / 2)

            left, right = tree.children(level + 1).T
            single, (left, right) = left[right < 0], (left[right >= 0], right[right >= 0])
            near = (fine > 0).toarray().astype(np.float32)
            assert not near[np.ix_(single, single)].any(), "two neighbours were left unmatched"
            if method == "two-hop":
                assert (near[left, right] + (near[left] * near[right]).sum(axis=1)).all()
                assert (near[single].sum(axis=0) <= 1).all(), "two leftovers share a neighbour"
            else:
                assert near[left, right].all()


@pytest.mark.parametrize("method", METHODS)
def test_replayed_decisions_rebuild_the_matching(method):
    tree = ge.coarsen(random_graph(3, 90, 0.03), 2, method)
    for level, matching in enumerate(tree.matchings):
        weights = tree.graphs[level].weights
        partners, taken = np.arange(weights.shape[0]), set()
        for index in range(matching.n_decisions):
            decision = matching.decision(index)
            assert set(decision.candidates) == set(weights[[decision.node]].indices) - taken
            if decision.outcome == "pair":
                assert decision.partner == decision.candidates[0]
                assert decision.scores[0] == decision.scores[decision.free].max()
            if decision.outcome == "two-hop":
                assert (
                    weights[decision.node, decision.via] * weights[decision.partner, decision.via]
                )
            if decision.partner is not None:
                partners[[decision.node, decision.partner]] = decision.partner, decision.node
                assert matching.decision_of(decision.partner) == index
            taken |= {decision.node, decision.partner}
        np.testing.assert_array_equal(partners, matching.partners)


def test_heavy_edge_ignores_the_degrees():
    # Node 1 is tied harder to the busy node 0, but the leaf 2 has nobody else.
    graph = ge.from_edges([0, 1, 0], [1, 2, 3], [2.0, 1.0, 50.0], n_nodes=4, undirected=True)
    partners = [
        ge.coarsen(graph, 1, method, visit={0: [1]}).decision(0, 0).partner
        for method in ("heavy-edge", "graclus")
    ]
    assert partners == [0, 2]


@pytest.mark.parametrize("method", ["algebraic", "variation"])
def test_a_bridge_between_cliques_is_never_merged(method):
    weights = np.kron(np.eye(2), 1 - np.eye(16))
    weights[0, 16] = weights[16, 0] = 1
    for seed in range(10):
        tree = ge.coarsen(ge.as_graph(weights), 4, method, seed, visit={0: [0]})
        assert tree.ancestors(0).tolist() == [0] * 16 + [1] * 16


def test_every_seed_gives_the_papers_figure():
    for seed in range(100):
        tree = ge.coarsen(paper_figure(), levels=2, seed=seed)
        assert [graph.n_nodes for graph in tree.graphs] == [8, 5, 3]
        assert [len(tree.slots(level)) for level in range(3)] == [12, 6, 3]
        assert np.flatnonzero(tree.slots(0) < 0).tolist() == [2, 3, 7, 11]


def test_two_hop_shrinks_hubs():
    for seed in range(5):
        plain = ge.coarsen(star(1000), seed=seed)
        assert (plain.graphs[4].n_nodes, plain.n_slots(0)) == (997, 15_952)
        assert stranded(plain)[0] == 999
        assert ge.coarsen(star(1000), method="two-hop", seed=seed).graphs[4].n_nodes <= 70


def test_two_hop_nearly_halves_a_power_law_graph():
    import networkx

    graph = ge.as_graph(networkx.barabasi_albert_graph(3000, 1, seed=0))
    sizes = np.array([level.n_nodes for level in ge.coarsen(graph, 6, "two-hop").graphs])
    assert (sizes[1:] < 0.6 * sizes[:-1]).all()


def test_chosen_nodes_are_visited_first():
    graph = ge.grid_graph(6)
    usual = ge.coarsen(graph, 2)
    chosen = ge.coarsen(graph, 2, visit={1: [7, 7, 15]})
    np.testing.assert_array_equal(usual.parents[0], chosen.parents[0])
    assert chosen.matchings[1].visited[:2].tolist() == [7, 15]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("reduction", "left"), [(0, 400), (0.3, 280), (0.5, 200), (0.999, 1)])
def test_a_reduction_stops_in_the_middle_of_a_level(method, reduction, left):
    tree = ge.coarsen(ge.grid_graph(20), method=method, reduction=reduction)
    assert (tree.graphs[-1].n_nodes, tree.notices) == (left, ())


def test_a_reduction_out_of_reach_says_why():
    assert "single node" in ge.coarsen(AWKWARD["no edges"], reduction=0.5).notices[0]
    assert "two-hop" in ge.coarsen(star(1000), reduction=0.5).notices[0]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"levels": 33}, "levels must be"),
        ({"levels": -1}, "levels must be"),
        ({"levels": 1.5}, "levels must be"),
        ({"levels": 2, "reduction": 0.5}, "not both"),
        ({"reduction": 1}, "share of the nodes"),
        ({"reduction": float("nan")}, "share of the nodes"),
        ({"method": "metis"}, "graclus"),
        ({"method": "kron"}, "no pooling tree"),
        ({"seed": -1}, "seed"),
        ({"visit": {0: [8]}}, "from 0 to 7"),
        ({"visit": {4: [0]}}, "from 0 to 3"),
        ({"visit": [3, 1]}, "maps a level"),
    ],
)
def test_bad_settings_are_refused(options, words):
    with pytest.raises(ge.InputError, match=words):
        ge.coarsen(paper_figure(), **options)


def test_a_hierarchy_past_the_memory_limit_is_refused(monkeypatch):
    monkeypatch.setattr("gcnn_engine.base.limits._host_memory", lambda: 2_000_000)
    assert ge.coarsen(star(1000), 20, "two-hop").graphs[-1].n_nodes == 1
    with pytest.raises(ge.InputError, match="fewer levels"):
        ge.coarsen(star(1000), 20)


def test_coarsening_can_be_cancelled():
    def stop(stage, fraction):
        if fraction:
            raise progress.Cancelled

    with progress.listen(stop), pytest.raises(progress.Cancelled):
        ge.coarsen(paper_figure())


def test_parents_alone_rebuild_the_hierarchy():
    tree = ge.coarsen(random_graph(0), 3, "two-hop")
    rebuilt = tree_from_parents(tree.graphs[0], tree.parents)
    assert (rebuilt.graphs[3].weights != tree.graphs[3].weights).nnz == 0
    np.testing.assert_array_equal(rebuilt.slots(0), tree.slots(0))


@pytest.mark.parametrize("parents", [[0, 0, 0, 1], [0, 0, 1], [1, 1, 0, 0], [0, 0, 2, 2]])
def test_parents_that_are_no_pairing_are_refused(parents):
    with pytest.raises(ge.InputError, match="not a pairing"):
        tree_from_parents(ge.path_graph(4), [parents])
