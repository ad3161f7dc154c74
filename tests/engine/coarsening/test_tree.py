"""The padded tree and what is pooled along it, against the padding built in full."""

import numpy as np
import pandas as pd
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine import nn
from gcnn_engine.coarsening import METHODS
from gcnn_engine.coarsening.figure import paper_figure
from gcnn_engine.coarsening.pooling import leak, pool
from gcnn_engine.coarsening.slices import FAKE, REGULAR, SINGLETON, Stretch, arranged, kinds
from gcnn_engine.graphs.edit import toggle_edge
from gcnn_engine.inspection.receptive import entry_depths, receptive_field
from tests.graphs import AWKWARD, random_graph, star

GRAPHS = AWKWARD | {"random": random_graph(0, 70, 0.05)}


@pytest.fixture(params=GRAPHS)
def tree(request):
    return ge.coarsen(GRAPHS[request.param], levels=3, seed=1)


def padded(tree):
    """Each level's slots, from the top down, as the paper builds them."""
    rows = [list(range(tree.graphs[-1].n_nodes))]
    for parents in tree.parents[::-1]:
        children = ([*np.flatnonzero(parents == node), -1, -1][:2] for node in rows[0])
        rows.insert(0, [child for pair in children for child in pair])
    return [np.array(row) for row in rows]


def test_slots_and_counts_are_the_papers(tree):
    for level, slots in enumerate(padded(tree)):
        np.testing.assert_array_equal(tree.slots(level), slots)
        start, stop = len(slots) // 3, len(slots) - len(slots) // 5
        np.testing.assert_array_equal(tree.slots(level, start, stop), slots[start:stop])
        np.testing.assert_array_equal(tree.order(level), slots[slots >= 0])
        np.testing.assert_array_equal(slots[tree.slot_of(level)], np.arange((slots >= 0).sum()))
        siblings = slots if level == 3 else slots.reshape(-1, 2)[:, ::-1].ravel()
        expected = np.select([slots < 0, siblings < 0], [FAKE, SINGLETON], REGULAR)
        np.testing.assert_array_equal(kinds(tree, level, nodes=slots), expected)
        counts = tree.counts(level)
        found = [counts.regular, counts.singletons, counts.fake]
        assert found == np.bincount(expected, minlength=3).tolist()


def test_members_and_ancestors_agree(tree):
    node = tree.graphs[0].n_nodes // 2
    for level, ancestor in enumerate(tree.lineage(node)):
        members = np.flatnonzero(tree.ancestors(0, level) == ancestor)
        assert sorted(tree.members(level, ancestor)) == members.tolist()
        assert tree.sizes[level][ancestor] == len(members)
        xy = np.random.default_rng(0).random((tree.graphs[0].n_nodes, 2))
        np.testing.assert_allclose(tree.centres(xy)[level][ancestor], xy[members].mean(axis=0))
        assert ancestor in Stretch.around(tree, node, 0, 3, 16).nodes(level)


def test_padding_is_counted_without_being_built():
    tree = ge.coarsen(star(1000), levels=32)
    assert tree.counts(0).fake == 969 * 2**32 - 1001
    last = int(tree.slot_of(0)[1000])
    assert tree.slots(0, last, last + 1).tolist() == [1000]
    assert 1000 in Stretch.around(tree, 1000, 0, 4, 48).nodes(0)
    with pytest.raises(ge.InputError, match="memory"):
        tree.slots(0)


@pytest.mark.parametrize("reduce", ["max", "mean"])
def test_pooling_is_pooling_of_the_padded_line(tree, reduce):
    signal = np.random.default_rng(0).normal(-3, 1, tree.graphs[0].n_nodes)
    pooled, rows = pool(tree, signal, reduce), padded(tree)
    line = np.ma.masked_where(rows[0] < 0, signal[rows[0]])
    for level, slots in enumerate(rows):
        windows = line.reshape(len(slots), -1)[slots >= 0]
        order = slots[slots >= 0]
        np.testing.assert_allclose(pooled.values[level][order], getattr(windows, reduce)(axis=1))
        np.testing.assert_array_equal(signal[pooled.winners[level][order]], windows.max(axis=1))
        assert pooled.unpooled(level)[0] == pooled.values[level][tree.lineage(0)[level]]


def test_signals_align_by_name_and_gaps_are_refused():
    tree = ge.coarsen(paper_figure(), 2)
    backwards = pd.Series(np.arange(8))[::-1]
    assert pool(tree, backwards).values[2].tolist() == [1, 4, 7]
    with pytest.raises(ge.InputError, match=r"NaN|missing"):
        pool(tree, backwards.where(backwards > 0))


@pytest.mark.parametrize("bias", [0.4, -0.4])
def test_the_leak_is_what_the_padded_network_does(tree, bias):
    signal = np.random.default_rng(0).normal(size=tree.graphs[0].n_nodes)
    rows = padded(tree)
    line = torch.tensor(np.where(rows[0] < 0, 0, signal[rows[0]]))
    theirs = torch.max_pool1d(torch.relu(line + bias)[None], 4)[0].numpy()[tree.slot_of(2)]
    ours = nn.TreePool(tree, 0, 4)(torch.relu(torch.tensor(signal)[:, None] + bias))[:, 0].numpy()
    found = leak(tree, signal, bias)[2]
    np.testing.assert_allclose(found.leaky, theirs)
    np.testing.assert_allclose(found.masked, ours)
    np.testing.assert_array_equal(found.changed, theirs != ours)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("architecture", "K"), [("GC2-P4-GC2-P2", 3), ("P2-GC2-GC2-P4", 2)])
def test_the_receptive_field_is_the_support_of_the_gradient(method, architecture, K):
    graph = ge.knn_graph(np.random.default_rng(0).random((300, 2)), k=4)
    tree = ge.coarsen(graph, 3, method)
    torch.manual_seed(0)
    x = y = torch.ones(300, 2, dtype=torch.float64, requires_grad=True)
    level, depths = 0, entry_depths(tree, architecture, K, 7)
    for depth, word in enumerate(architecture.split("-"), 1):
        if word == "GC2":
            lap = ge.laplacian(tree.graphs[level])
            y = nn.ChebConv(lap, 2, 2, K, route="recurrence").double()(y)
        else:
            y = nn.TreePool(tree, level, int(word[1:]), reduce="mean")(y)
            level += int(word[1:]) // 2
        unit = tree.lineage(7)[level]
        (gradient,) = torch.autograd.grad(y[unit, 0], x, retain_graph=True)
        support = np.flatnonzero(gradient.numpy().any(axis=1))
        assert len(support) < 300
        np.testing.assert_array_equal(receptive_field(tree, architecture, K, unit, depth), support)
        np.testing.assert_array_equal(np.flatnonzero((depths >= 0) & (depths <= depth)), support)


def test_receptive_fields_of_other_layers():
    tree = ge.coarsen(ge.path_graph(9), 1)
    assert len(receptive_field(tree, "GC4-FC5", 1, 0)) == 9
    for architecture, words in (("GC4-P4", "levels=2"), ("C4", "use GC")):
        with pytest.raises(ge.InputError, match=words):
            receptive_field(tree, architecture, 2, 0)


def test_the_matrix_in_tree_order():
    graph = random_graph(0, 40)
    tree, signal = ge.coarsen(graph, 2), np.arange(40.0)
    slots, nodes = tree.slots(0), np.arange(40)
    matrix, strip = arranged(graph, signal, nodes, tree.slot_of(0), len(slots))
    np.testing.assert_array_equal(matrix, np.pad(graph.weights.toarray(), (0, 1))[slots][:, slots])
    np.testing.assert_array_equal(strip, np.append(signal, np.nan)[slots])
    matrix, strip = arranged(graph, signal, nodes, tree.slot_of(0), len(slots), len(slots) // 4)
    np.testing.assert_allclose(matrix, tree.graphs[2].weights + np.diag(2 * tree.inner[2]))
    np.testing.assert_allclose(strip, pool(tree, signal, "mean").values[2])


@pytest.mark.parametrize("name", ["directed", "no edges", "components"])
def test_an_edit_changes_one_edge(name):
    graph = AWKWARD[name]
    for source, target in ((0, 1), (4, 2)):
        edited = toggle_edge(graph, source, target)
        changed = np.argwhere((edited.weights != graph.weights).toarray()).tolist()
        assert sorted(changed) == sorted([[source, target], [target, source]])
        assert abs(edited.n_edges - graph.n_edges) == 1
        assert edited.weights.has_sorted_indices
        if graph.directed:
            assert (edited.arcs.maximum(edited.arcs.T) != edited.weights).nnz == 0
