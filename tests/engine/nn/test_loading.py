"""A state_dict is loaded correctly or refused."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine import nn
from gcnn_engine.coarsening import METHODS
from gcnn_engine.constructions.rewiring import rewire
from gcnn_engine.nn.loading import check_pairs
from tests.graphs import AWKWARD, random_graph

GRAPH = random_graph(3, 60, 0.08)
SMALL = "GC3-P4-GC4-P2-FC5"
X = torch.linspace(-1, 1, 120).view(2, 60, 1)


def pair(architecture=SMALL, **options):
    """A network, and one whose other hierarchy gives its dense layer another shape."""
    tree = ge.coarsen(GRAPH, 5, "two-hop", 1)
    trees = ge.coarsen(GRAPH, 3), tree
    assert trees[0].graphs[3].n_nodes != tree.graphs[3].n_nodes
    return (nn.build(architecture, GRAPH, K=3, tree=each, **options) for each in trees)


def step(model, optimizer):
    loss = model(X).square().sum()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss


def assert_refused_and_unchanged(model, state, message, error=ge.InputError):
    before = copy.deepcopy(model.state_dict())
    with pytest.raises(error, match=message):
        model.load_state_dict(state)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)


def released(family, architecture):
    """What version 0.1.0 saved on a 5×5 grid with seed 3, and its logits."""
    prefix = f"{family}/{architecture}/"
    with np.load(Path(__file__).parent / "states" / "0.1.0.npz") as arrays:
        names = [name for name in arrays if name.startswith(prefix)]
        state = {name.removeprefix(prefix): torch.tensor(arrays[name]) for name in names}
    return state, state.pop("logits")


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["GC2", "GC2-P2-GC2-P2-FC3"])
@pytest.mark.parametrize(
    "family",
    [
        *("chebyshev", "interpolated", "nonparametric", "spline", "local", "cnn", "perceptron"),
        *("gcn", "gcn-first-order", "gcn-single", "gcn-neighbours"),
    ],
)
def test_released_state_dicts_load_and_the_seed_still_draws_their_weights(family, architecture):
    state, logits = released(family, architecture)
    model = nn.build(architecture, ge.grid_graph(5), 2, K=3, family=family)
    model.load_state_dict(state)
    torch.testing.assert_close(model(torch.linspace(-1, 1, 50).view(2, 25, 1).sin()), logits)
    again = nn.build(architecture, ge.grid_graph(5), 2, K=3, family=family, seed=3)
    for name, weight in again.named_parameters():
        torch.testing.assert_close(weight.data, state[name])


@pytest.mark.parametrize(
    ("family", "architecture"), [("chebyshev", "GC2-P2-GC2-P2-FC3"), ("spline", "GC2")]
)
def test_a_released_state_dict_of_another_graph_is_noticed(family, architecture):
    model = nn.build(architecture, rewire(ge.grid_graph(5), 1), 2, K=3, family=family)
    assert_refused_and_unchanged(model, released(family, architecture)[0], "another graph")


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["GC3", SMALL])
@pytest.mark.parametrize("family", ["chebyshev", "gcn", "spline", "local"])
def test_weights_of_another_graph_are_refused(family, architecture):
    state = nn.build(architecture, GRAPH, K=3, family=family).state_dict()
    order = np.random.default_rng(0).permutation(60)
    for other in (rewire(GRAPH, 1), rewire(GRAPH, 0.02), GRAPH.subgraph(order)):
        model = nn.build(architecture, other, K=3, family=family)
        assert_refused_and_unchanged(model, state, "another graph")


def test_rounded_edge_weights_are_the_same_graph_and_moving_on_purpose_works():
    saved = nn.build("GC3", GRAPH, K=3, seed=1)
    rounded = replace(GRAPH, weights=GRAPH.weights.astype("float32").astype(float))
    (model := nn.build("GC3", rounded, K=3)).load_state_dict(state := saved.state_dict())
    torch.testing.assert_close(model(X), saved(X))
    del state["graph"]
    (model := nn.build("GC3", rewire(GRAPH, 1), K=3)).load_state_dict(state)
    assert torch.equal(model.layers.conv1.weight, saved.layers.conv1.weight)


@pytest.mark.slow
def test_a_weight_is_never_resized_under_an_optimiser_that_has_state():
    model, saved = pair()
    optimizer, restored = (torch.optim.Adam(model.parameters(), fused=True) for _ in range(2))
    step(model, optimizer)
    restored.load_state_dict(optimizer.state_dict())
    del optimizer
    model.zero_grad()
    assert_refused_and_unchanged(model, saved.state_dict(), "an optimiser has state")
    assert step(model, restored).isfinite()


@pytest.mark.slow
@pytest.mark.parametrize("family", ["chebyshev", "nonparametric", "gcn", "local"])
def test_after_taking_on_a_hierarchy_it_trains_as_the_saved_network_does(family):
    model, saved = pair("GC3-P2-[GC3]-U2-P4-GC4-P2-FC5", family=family)
    optimizers = [torch.optim.Adam(each.parameters(), fused=True) for each in (model, saved)]
    held = model(X)  # its graph knows the old shapes
    wrapper = torch.nn.Sequential(model)
    wrapper.load_state_dict(torch.nn.Sequential(saved).state_dict())
    for _ in range(2):
        assert step(model, optimizers[0]) == step(saved, optimizers[1])
    assert not torch.equal(held, model(X))


@pytest.mark.slow
def test_hooks_choices_and_own_layers_outlast_another_hierarchy():
    (model, saved), calls = pair(), []
    for each in (model, saved):
        each.layers.relu1 = torch.nn.GELU()
    modules, conv = list(model.modules()), model.layers.conv2
    conv.register_forward_hook(lambda *_: calls.append(1))
    conv.requires_grad_(False).route = "recurrence"
    model.double().load_state_dict(saved.state_dict())
    torch.testing.assert_close(model(X.double()), saved.double()(X.double()))
    assert (list(model.modules()), calls, conv.route) == (modules, [1], "recurrence")
    assert not conv.weight.requires_grad


def test_a_replaced_layer_is_not_rebuilt():
    model, saved = pair()
    model.layers.pool1 = nn.TreePool(model.tree, reduce="mean")
    assert_refused_and_unchanged(model, saved.state_dict(), "have been replaced")
    assert model.layers.pool1.reduce == "mean"


def test_weights_that_do_not_fit_leave_the_hierarchy_alone():
    (model, _), (_, wider) = pair(), pair("GC4-P4-GC4-P2-FC5")
    assert_refused_and_unchanged(model, wider.state_dict(), "size mismatch", RuntimeError)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_makes_pairs_that_are_accepted_without_a_fingerprint(method):
    for graph in (*AWKWARD.values(), *(random_graph(seed, 40, 0.05) for seed in range(5))):
        check_pairs(ge.coarsen(graph, 1, method))
