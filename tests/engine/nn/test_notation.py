"""The words that the paper does not have, each against the same network written out."""

import numpy as np
import pytest
import torch
from torch.nn import functional

import gcnn_engine as ge
from gcnn_engine import nn
from gcnn_engine.inspection import Inspector, receptive_field
from tests.engine.nn.oracles import assert_same_with_gradients, padded_pool, randn, scrambled

GRID = ge.grid_graph(6)
U_NET = "GC3-P2-GC4-P2-[GC4]-U2-GC3-U2-GC2"


def test_a_u_net(device):
    model = scrambled(nn.build("GC3-P4-GC4-U4-GC2", GRID, 5, K=3, per_node=True), device)
    first, coarse, last, output = model.convolutions
    x = randn(2, 36, 1, device=device)
    skip = first(x).relu()
    below = coarse(padded_pool(model.tree, skip, 0, 4, "max")).relu()
    joined = torch.cat([skip, below[:, model.tree.ancestors(0, 2).tolist()]], -1)
    assert_same_with_gradients(model(x), output(last(joined).relu()), [x, *model.parameters()])


def test_residual_blocks_and_layer_norm(device):
    model = scrambled(nn.build("L4-[LN-GC6-L4]-[GC4]", GRID, 3, K=3, per_node=True), device)
    layers, x = model.layers, randn(2, 36, 1, device=device)
    norm, conv, _, linear, _ = layers.block1
    y = layers.linear1(x)
    y = y + linear(conv(functional.layer_norm(y, (4,), norm.weight, norm.bias)).relu())
    expected = layers.output(y + layers.block2.conv2(y).relu())
    assert_same_with_gradients(model(x), expected, [x, *model.parameters()])


def test_batch_norm_and_global_pooling(device):
    model = scrambled(nn.build("GC4-BN-P4-GAP", GRID, 3, K=3), device)
    layers, x = model.layers, randn(5, 36, 1, device=device)
    y = layers.conv1(x)
    y = (y - y.mean((0, 1))) / (y.var((0, 1), correction=0) + 1e-5).sqrt()
    y = layers.pool1((y * layers.norm1.weight + layers.norm1.bias).relu())
    torch.testing.assert_close(model(x), layers.output(y.mean(1)))
    torch.testing.assert_close(model.eval()(x)[:2], model(x[:2]))


def test_batch_norm_takes_a_last_batch_of_one():
    assert nn.build("FC4-BN", GRID, 3)(torch.ones(1, 36, 1)).isfinite().all()


def test_dropout_goes_only_where_it_is_written():
    layers = nn.build("D-GC4-GC4-D80", GRID, dropout=0.5, per_node=True).layers
    names = "dropout1 conv1 relu1 conv2 relu2 dropout2 output"
    assert [name for name, _ in layers.named_children()] == names.split()
    assert (layers.dropout1.p, layers.dropout2.p) == (0.5, 0.8)


@pytest.mark.parametrize("family", nn.FAMILIES)
def test_every_family_builds_every_word_and_counts_its_parameters(family):
    for words, shape in ((U_NET, (2, 36, 3)), ("GC2-BN-P1-U1-P4-GAP-FC4-[LN-FC4]", (2, 3))):
        model = nn.build(words, GRID, 3, K=3, family=family, per_node=len(shape) == 3)
        assert model(torch.ones(2, 36, 1)).shape == shape
        assert model.footprint.parameters == sum(weight.numel() for weight in model.parameters())


@pytest.mark.parametrize("words", [U_NET, "P4-U4", "P2-GC1-U2-P4-GC2", "GC1-[GC1]-P2"])
def test_the_receptive_field_is_where_the_input_matters(words):
    graph = ge.path_graph(60)
    model = nn.build(words, graph, K=2, route="recurrence").double()
    for weight in model.parameters():
        weight.data.uniform_(0.5, 1, generator=torch.Generator().manual_seed(0))
    for pool in (each for each in model.modules() if isinstance(each, nn.TreePool)):
        pool.reduce = "mean"  # so that every member has a gradient
    for conv in model.convolutions:
        conv.bias.data += 1e3 ** (1 + model.convolutions.index(conv))  # no ReLU cuts off
    x = torch.ones(1, 60, 1, dtype=torch.float64, requires_grad=True)
    (gradient,) = torch.autograd.grad(model.layers[:-2](x)[0, 7].sum(), x)
    assert receptive_field(model.tree, words, 2, 7).tolist() == np.flatnonzero(gradient).tolist()


def test_the_inspector_follows_a_u_net_down_and_up():
    model, x = nn.build(U_NET, GRID, 2, K=2, per_node=True), torch.rand(3, 36, 1)
    inspector = Inspector(model, GRID, x)
    sizes = [graph.n_nodes for graph in model.tree.graphs]
    levels = {layer.name: layer.level.graph.n_nodes for layer in inspector.layers}
    assert [levels[name] for name in ("conv1", "conv2", "add1", "unpool1", "concat2")] == [
        sizes[level] for level in (0, 1, 2, 1, 0)
    ]
    np.testing.assert_allclose(inspector.follow(1).values[-1], model(x)[1].detach(), atol=1e-6)


def test_a_run_with_these_words_trains_and_reopens(tmp_path):
    task, words = ge.training.karate_task(), "L8-[LN-GC8-L8]-P2-GC8-BN-U2-GC8"
    settings = ge.training.Settings(words, K=2, epochs=20, learning_rate=0.01, dropout=0)
    run = ge.training.train_into(tmp_path, task, settings)
    assert run.history.losses[-1][1] < run.history.losses[0][1]
    x = torch.eye(34)
    assert torch.equal(ge.training.load_run(tmp_path).model(x), run.model(x))


@pytest.mark.parametrize(
    ("architecture", "options", "message"),
    [
        ("GC8-U4", {}, "undo the latest"),
        ("GC8-P4-U2", {}, "undo the latest"),
        ("GC8-[GC8", {}, "pair up"),
        ("GC8-[GC8-[GC8]-GC8]", {}, "pair up"),
        ("GC8-[GC8-P2]", {}, "keep its nodes"),
        ("GC8-[FC8]", {}, "keep its nodes"),
        ("GC8-[GC4]", {}, "takes 8 channels but gives 4"),
        ("GAP-GC8", {}, "cannot follow GAP"),
        ("GC8-GAP", {"per_node": True}, "globally"),
        ("LN-GC8", {}, "single channel"),
        ("D100", {}, "Cannot read"),
    ],
)
def test_refusals(architecture, options, message):
    with pytest.raises(ge.InputError, match=message):
        nn.build(architecture, GRID, **options)
