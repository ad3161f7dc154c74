import threading

import numpy as np
import pandas as pd
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine import nn
from gcnn_engine.inspection import Inspector, timeline
from tests.graphs import AWKWARD, random_graph

GRID = ge.grid_graph(6)


def network(architecture="GC3-P4-GC5-P2-FC7", graph=GRID, **options):
    model = nn.build(architecture, graph, **{"n_classes": 4, "K": 3} | options).double()
    rng = torch.Generator().manual_seed(1)
    for weight in model.parameters():
        weight.data.normal_(0, 0.5, generator=rng)
    return model.eval()


def signals(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def test_the_overview_has_every_shape_and_parameter():
    model = network(dropout=0.5)
    inspector = Inspector(model, GRID)
    middle, top = (model.tree.graphs[level].n_nodes for level in (2, 3))
    assert [(layer.name, layer.shape, layer.parameters) for layer in inspector.layers] == [
        ("input", (36, 1), 0),
        ("conv1", (36, 3), 3 * 3 + 3),
        ("pool1", (middle, 3), 0),
        ("relu1", (middle, 3), 0),
        ("conv2", (middle, 5), 3 * 3 * 5 + 5),
        ("pool2", (top, 5), 0),
        ("relu+flatten", (top * 5,), 0),
        ("dense1", (7,), top * 5 * 7 + 7),
        ("relu2", (7,), 0),
        ("output", (4,), 7 * 4 + 4),
    ]
    assert sum(layer.parameters for layer in inspector.layers) == inspector.n_parameters
    level = inspector.layers[4].level
    assert level.title == "coarsening level 2"
    assert abs(level.graph.weights - model.tree.graphs[2].weights).max() < 1e-12
    np.testing.assert_allclose(level.centres(GRID.positions), model.tree.centres(GRID.positions)[2])


@pytest.mark.parametrize("family", nn.FAMILIES)
def test_kernels_are_the_real_layers_answers_to_impulses(family):
    model = network("GC3-P4-GC5", family=family)
    inspector = Inspector(model, GRID)
    for name, layer in (("conv1", model.layers.conv1), ("conv2", model.layers.conv2)):
        source, x = layer.in_channels - 1, torch.zeros(2, layer.n_nodes, layer.in_channels).double()
        x[1, 2, source] = 1
        silent, struck = layer(x).detach().numpy()
        kernels = inspector.kernels(name, 2, source)
        found = [kernels.spread(row, layer.n_nodes) for row in range(layer.out_channels)]
        np.testing.assert_allclose(found, (struck - silent).T, atol=1e-12)


@pytest.mark.parametrize("kind", ["normalized", "combinatorial"])
@pytest.mark.parametrize("seed", range(3))
def test_responses_and_kernels_agree_through_the_eigenvectors(kind, seed):
    graph = random_graph(seed)
    inspector = Inspector(network("GC3", graph, kind=kind, K=5, in_channels=2), graph)
    values, vectors = np.linalg.eigh(ge.laplacian(graph, kind).matrix.toarray())
    found, kernels = inspector.responses("conv1", 1), inspector.kernels("conv1", 7, 1)
    assert found.frequencies[-1] == pytest.approx(values[-1])
    for row, gains in enumerate(found.gains):
        at_modes = np.polynomial.Chebyshev.fit(found.frequencies, gains, 4)(values)
        expected = vectors @ (at_modes * vectors[7])
        np.testing.assert_allclose(kernels.spread(row, 30), expected, atol=1e-10)


def test_zeros_are_exact_where_training_takes_the_eigenbasis():
    graph = ge.ring_graph(40)
    layer = nn.ChebConv(ge.laplacian(graph), 1, 2, K=4, route="eigenbasis")
    inspector = Inspector(layer, graph, np.eye(40, 1))
    near = [0, 1, 2, 3, 37, 38, 39]
    assert sorted(inspector.kernels("ChebConv", 0).nodes) == near
    assert np.flatnonzero(inspector.follow().values[1].any(axis=1)).tolist() == near
    assert layer.route == "eigenbasis"


@pytest.mark.parametrize("name", AWKWARD)
def test_each_feature_map_is_the_real_layers_output(name):
    graph = AWKWARD[name]
    model, x = network("GC2-P2-GC3", graph), signals(3, graph.n_nodes, 1)
    inspector = Inspector(model, graph, x)
    activations, value = inspector.follow(2), torch.tensor(x[2:])
    np.testing.assert_array_equal(activations.values[0], x[2])
    for module, found in zip(model.layers, activations.values[1:], strict=True):
        value = module(value)
        np.testing.assert_allclose(found, value[0].detach(), atol=1e-10)
    assert inspector.kernels("conv2", 0).values.shape[0] == 3


def test_pixel_blocks_and_unpooling_find_their_levels():
    inspector = Inspector(network("C2-P4"), GRID, signals(1, 36, 1))
    (_, before, after, *_), owners = inspector.follow().values, inspector.layers[2].level.owners
    np.testing.assert_array_equal(after, pd.DataFrame(before).groupby(owners).max())
    tree = ge.coarsen(GRID, 2)
    there_and_back = torch.nn.Sequential(nn.TreePool(tree), nn.TreeUnpool(tree))
    levels = [layer.level.title for layer in Inspector(there_and_back, GRID, signals(36, 2)).layers]
    assert levels == ["the graph", "coarsening level 2", "the graph"]


@pytest.mark.parametrize("per_node", [False, True])
def test_saliency_matches_finite_differences(per_node):
    model = network("GC3-GC4" if per_node else "GC3-P4-FC7", in_channels=2, per_node=per_node)
    x = signals(3, 36, 2)
    nudges = 1e-6 * np.eye(72).reshape(72, 36, 2)
    change = (model(torch.tensor(x[1] + nudges)) - model(torch.tensor(x[1] - nudges))).detach()
    expected = (change[:, 9, 2] if per_node else change[:, 2]).reshape(36, 2) / 2e-6
    with torch.inference_mode():
        found = Inspector(model, GRID, x).saliency(1, output=2, node=9)
    assert np.abs(found).max() > 0.01
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_confusion_matrix_and_its_cells():
    model, x = network("GC3-P4"), signals(60, 36, 1)
    names = np.array(list("abcd"))
    truth, given = np.arange(60) % 4, model(torch.tensor(x)).argmax(1).numpy()
    answers = Inspector(model, GRID, x, names[truth]).answers()
    assert answers.labels == tuple("abcd")
    assert answers.score == (truth == given).mean()
    for row, column in np.ndindex(4, 4):
        members = [i for i in range(60) if (truth[i], given[i]) == (row, column)]
        assert answers.members(row, column).tolist() == members
        assert answers.counts[row, column] == len(members)


def test_nodes_without_a_label_are_not_counted():
    model, x = network("GC3-GC4", in_channels=2, per_node=True), signals(36, 2)
    truth = np.where(np.arange(36) < 10, -1, np.arange(36) % 4)
    inspector = Inspector(model, GRID, x, truth)
    given = model(torch.tensor(x)).argmax(1).numpy()
    assert inspector.summary.per_node
    assert inspector.answers().counts.sum() == 26
    assert inspector.answers().score == (given == truth)[10:].mean()


def test_regression_is_judged_in_the_users_units():
    model, x = network("GC3-P4", n_classes=1), signals(50, 36, 1)
    targets, plain = 280 + 5 * signals(50), Inspector(model, GRID, x)
    inspector = Inspector(model, GRID, x, targets, units=(280, 5))
    values = 280 + 5 * model(torch.tensor(x)).detach().numpy()[:, 0]
    answers = inspector.answers()
    assert answers.score == pytest.approx(np.sqrt(np.mean((values - targets) ** 2)))
    assert answers.counts.sum(axis=1).tolist() == np.histogram(targets, 8)[0].tolist()
    assert inspector.follow(4).answer.item() == pytest.approx(values[4])
    np.testing.assert_allclose(inspector.saliency(0, 0), 5 * plain.saliency(0, 0))


@pytest.mark.parametrize("last", [torch.nn.Identity(), torch.nn.Sigmoid()])
def test_one_output_can_tell_two_classes_apart(last):
    model, x = network("GC3-P4", n_classes=1), signals(40, 36, 1)
    model.layers.output.bias.data -= model(torch.tensor(x)).detach().mean()
    truth = (model(torch.tensor(x))[:, 0] > 0).numpy()
    assert 0 < truth.sum() < 40
    assert Inspector(torch.nn.Sequential(model, last), GRID, x, truth).answers().score == 1


def test_a_table_of_samples_aligns_by_name():
    table = pd.DataFrame(signals(5, 36))
    inspector = Inspector(network(), GRID, table.iloc[:, ::-1])
    np.testing.assert_array_equal(inspector.signals([3])[0, :, 0], table.iloc[3])


@pytest.mark.slow
def test_scrubbing_gives_the_past_in_bounded_memory(monkeypatch):
    model, x = network(), signals(2, 36, 1)
    size = 8 * sum(weight.numel() for weight in model.parameters())
    monkeypatch.setattr(timeline, "NETWORK_BUDGET", 6 * size)
    inspector, past = Inspector(model, GRID, x), {}
    for step in range(400):
        model.layers.conv1.weight.data += 0.01
        past[step] = model.layers.conv1.responses()[1][:, 0].T.detach(), model(torch.tensor(x[0]))
        inspector.record(step)
    whole, filters = inspector.timeline.network.frames, inspector.timeline.filters.frames
    assert (len(whole), len(filters)) == (6, timeline.MAX_FRAMES)
    assert [whole[0].step, whole[-1].step] == [0, 399]
    assert np.diff(np.sqrt([frame.step for frame in whole])).max() < 8
    for frame in whole:
        logits = past[frame.step][1].detach()
        np.testing.assert_allclose(inspector.follow(0, frame.step).values[-1], logits, atol=1e-10)
    later = Inspector(model, GRID, step=399)
    later.timeline.restore(inspector.timeline.to_arrays())
    for frame in filters[::7]:
        for each in (inspector, later):
            gains = each.responses("conv1", step=frame.step).gains
            np.testing.assert_allclose(gains, past[frame.step][0], atol=1e-10)
    with pytest.raises(ge.InputError, match="does not belong"):
        Inspector(network(K=4), GRID).timeline.restore(inspector.timeline.to_arrays())


def test_weights_that_have_diverged_are_not_recorded():
    model = network()
    inspector = Inspector(model, GRID)
    model.layers.conv1.weight.data[0] = np.nan
    assert not inspector.record(1)
    assert np.isfinite(inspector.responses("conv1").gains).all()


@pytest.mark.slow
def test_looking_from_another_thread_does_not_change_the_run():
    x, y = torch.tensor(signals(8, 36, 1)), torch.arange(8) % 4

    def train(model, after):
        torch.manual_seed(0)
        optimizer = torch.optim.SGD(model.train().parameters(), 0.01)
        for step in range(1, 60):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(model(x), y).backward()
            optimizer.step()
            after(step)

    alone, watched = network(dropout=0.5), network(dropout=0.5)
    train(alone, lambda step: None)
    inspector = Inspector(watched, GRID, x, y)
    thread = threading.Thread(target=train, args=(watched, inspector.record))
    thread.start()
    while thread.is_alive():
        inspector.saliency(0, 1), inspector.answers(), inspector.kernels("conv2", 0)
    assert all(map(torch.equal, alone.parameters(), watched.parameters()))
    assert inspector.answers().given.tolist() == alone.eval()(x).argmax(1).tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((ge.ring_graph(5),), "built for 36 nodes"),
        ((GRID, signals(4, 35, 1)), "the graph has 36 nodes"),
        ((GRID, signals(0, 36, 1)), "no sample"),
        ((GRID, signals(4, 36, 2)), "in_channels=1"),
        ((GRID, "digits"), "array of numbers"),
        ((GRID, signals(4, 36, 1), [0, 1, 2]), "3 targets"),
        ((GRID, signals(4, 36, 1), [0, 1, 2, 4]), "from 0 to 3"),
        ((GRID, None, [0]), "need the inputs"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(ge.InputError, match=message):
        Inspector(network(), *arguments).follow()


@pytest.mark.slow
def test_a_new_hierarchy_is_refused_rather_than_shown_wrongly():
    model = network()
    inspector = Inspector(model, GRID)
    model.load_state_dict(network(seed=5).state_dict())
    with pytest.raises(ge.InputError, match="new view"):
        inspector.record(1)
