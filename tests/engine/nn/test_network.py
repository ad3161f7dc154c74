import copy
import subprocess
import sys

import pytest
import torch

import gcnn_engine as ge
from gcnn_engine import nn
from gcnn_engine.nn.dense import Dense
from tests.engine.nn.oracles import (
    assert_same_with_gradients,
    dense_chebconv,
    padded_pool,
    randn,
    scrambled,
)
from tests.graphs import AWKWARD, random_graph

GRID = ge.grid_graph(6)
SMALL = "GC3-P4-GC4-P2-FC5"


@pytest.mark.usefixtures("both_paths")
def test_is_the_papers_network(device):
    model = scrambled(nn.build("GC3-P4-GC4-P4-FC6", GRID, n_classes=5, K=4), device)
    layers, tree = model.layers, model.tree
    y = x = randn(3, 36, 1, device=device)
    for conv, level in ((layers.conv1, 0), (layers.conv2, 2)):
        y = dense_chebconv(ge.laplacian(tree.graphs[level]), y, conv.weight, conv.bias).relu()
        y = padded_pool(tree, y, level, 4, "max")
    y = (y.flatten(1) @ layers.dense1.weight.T + layers.dense1.bias).relu()
    expected = y @ layers.output.weight.T + layers.output.bias
    assert_same_with_gradients(model(x), expected, [x, *model.parameters()])
    torch.testing.assert_close(model(x[..., 0]), expected)
    torch.testing.assert_close(model(x[0]), expected[0])


@pytest.mark.slow
@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("family", nn.FAMILIES)
def test_every_family_trains_copies_and_reloads(device, family):
    model = nn.build(SMALL, GRID, 3, K=4, in_channels=2, family=family).to(device)
    x = randn(4, 36, 2, device=device, dtype=torch.float32)
    model(x).square().sum().backward()
    assert all(parameter.grad.any() for parameter in model.parameters())
    assert model.footprint.parameters == sum(weight.numel() for weight in model.parameters())
    other = nn.build(SMALL, GRID, 3, K=4, in_channels=2, family=family, seed=1).to(device)
    other.load_state_dict(model.state_dict())
    assert torch.equal(other(x), model(x))
    assert torch.equal(copy.deepcopy(model)(x), model(x))


@pytest.mark.slow
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graphs(device, name):
    graph = AWKWARD[name]
    for seed, family in enumerate(sorted(set(nn.FAMILIES) - {"cnn"})):
        model = nn.build("GC2-P4-GC2-P64", graph, 2, K=1 + seed % 3, family=family, seed=seed)
        x = randn(2, graph.n_nodes, 1, device=device, dtype=torch.float32)
        y = model.to(device)(x)
        assert y.shape == (2, 2)
        assert torch.autograd.grad(y.sum(), x)[0].isfinite().all()


@pytest.mark.slow
def test_loading_takes_on_the_hierarchy_and_keeps_the_optimiser_working():
    graph = random_graph(3, 60, 0.08)
    saved = nn.build(SMALL, graph, K=3, lmax="estimate", tree=ge.coarsen(graph, 5, "two-hop", 1))
    model = nn.build(SMALL, graph, K=3).eval()
    assert model.layers.dense1.weight.shape != saved.layers.dense1.weight.shape
    held = list(model.parameters())
    model.load_state_dict(saved.state_dict())
    x = torch.ones(2, 60, 1)
    assert torch.equal(model(x), saved(x))
    assert all(a is b for a, b in zip(held, model.parameters(), strict=True))
    assert not model.layers.training
    with pytest.raises(ge.InputError, match="another graph"):
        nn.build(SMALL, GRID, K=3).load_state_dict(saved.state_dict())


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape", [(100, 700, 64), (30, 9000, 10), (5000, 20, 300), (9000, 5, 1000), (1000, 5, 9000)]
)
def test_dense_layers_of_training_size(device, shape):
    layer = scrambled(Dense(*shape[1:]), device, torch.float32)
    x = randn(*shape[:2], device=device, dtype=torch.float32)
    expected = torch.nn.functional.linear(x, layer.weight, layer.bias)
    assert_same_with_gradients(layer(x), expected, [x, *layer.parameters()], 2e-5)


def test_second_derivatives_of_a_whole_network(device):
    model = scrambled(nn.build("GC2-P2-FC3", ge.path_graph(5), 2, K=2), device)
    assert torch.autograd.gradgradcheck(model, randn(2, 5, 1, device=device), nondet_tol=1e-12)


def test_the_seed_decides_and_the_global_generator_is_left_alone():
    before = torch.get_rng_state()
    x = torch.ones(1, 36, 1)
    first, again, other = (nn.build(SMALL, GRID, seed=seed)(x) for seed in (1, 1, 2))
    assert torch.equal(first, again)
    assert not torch.equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


def test_answers_for_every_node_as_kipf_does():
    model = nn.build("GC4", GRID, 3, in_channels=5, family="gcn", per_node=True, bias=False)
    first, last = model.convolutions
    x = randn(36, 5, dtype=torch.float32)
    assert torch.equal(model(x), last(first(x).relu()))
    assert [tuple(weight.shape) for weight in model.parameters()] == [(5, 4), (4, 3)]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Sparse CSR")
@pytest.mark.usefixtures("both_paths")
@pytest.mark.parametrize("family", nn.FAMILIES)
def test_sparse_features_give_the_dense_answer(device, family):
    x = (randn(36, 9, device=device) - 1).relu().detach()
    for architecture, per_node in (("GC4", True), ("FC4-FC3", True), ("GC4-P4", False)):
        model = nn.build(architecture, GRID, 3, 3, in_channels=9, family=family, per_node=per_node)
        model = scrambled(model, device)
        for given in (x.to_sparse_csr(), x.to_sparse()):
            assert_same_with_gradients(model(given), model(x), list(model.parameters()))


@pytest.mark.filterwarnings("ignore:Sparse CSR")
def test_dropout_on_sparse_features():
    dropout = nn.build("GC4", GRID, dropout=0.5, per_node=True).layers.dropout1
    dropped = dropout(torch.eye(400).to_sparse_csr()).to_dense()
    assert dropped.unique().tolist() == [0, 2]
    assert dropped.sum() == dropped.trace()


def test_tanh_and_a_dense_output():
    model = nn.build("GC4", GRID, 3, activation="tanh", per_node=True, dense_output=True)
    x, layers = randn(2, 36, 1, dtype=torch.float32), model.layers
    torch.testing.assert_close(model(x), layers.conv1(x).tanh() @ layers.output.weight.T)
    model = nn.build("GC4-P2", GRID, 3, activation="tanh")
    pooled = model.layers.pool1(model.layers.conv1(x).tanh())
    torch.testing.assert_close(model(x), model.layers.output(pooled.flatten(1)))


def test_dropout_keeps_the_mean_and_is_off_in_evaluation():
    dropout = nn.build("FC4", GRID, dropout=0.25).layers.dropout1
    dropout.generator = torch.Generator().manual_seed(0)
    x = torch.ones(20_000)
    assert float((dropout(x) == 0).float().mean()) == pytest.approx(0.25, abs=0.02)
    assert float(dropout(x).mean()) == pytest.approx(1, abs=0.02)
    assert dropout.eval()(x) is x


def test_the_estimate_covers_what_training_keeps():
    model = nn.build(nn.PAPER, ge.grid_graph(28), route="recurrence")
    kept = {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage().nbytes()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        model(torch.ones(20, 784, 1))
    parameters = sum(parameter.numel() for parameter in model.parameters())
    assert model.footprint.parameters == parameters
    needed = sum(kept.values()) + 12 * parameters
    assert needed < model.footprint.step_bytes(20) < 2 * needed


PEAK = """
import resource, sys, numpy as np, psutil, gcnn_engine as ge
def train(side):
    x, y = np.random.default_rng(0).random((10, side**2), dtype="float32"), np.arange(10)
    task = ge.training.SignalClassification(ge.grid_graph(side), (x, y), (x, y))
    settings = ge.training.Settings("GC16-FC512", 2, epochs=3, keep="best", learning_rate=1e-6)
    ge.training.train_into(f"{sys.argv[1]}/{side}", task, settings)
train(3)
before = psutil.Process().memory_info().rss
train(50)
print(1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="ru_maxrss is in KiB only on Linux")
def test_the_estimate_covers_the_peak_of_a_run_that_is_saved(tmp_path):
    # Through a shell, so that the child does not inherit this process's peak.
    command = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-c", PEAK, tmp_path]
    peak = int(subprocess.check_output(command))
    estimate = nn.estimate_memory("GC16-FC512", ge.grid_graph(50), K=2, batch_size=10)
    assert peak < estimate < 3 * peak


@pytest.mark.slow
def test_estimates_and_settings_need_no_torch():
    script = (
        "import sys, gcnn_engine as ge; ge.nn.estimate_memory('GC8', ge.path_graph(3));"
        "ge.training.Settings(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(
    ("architecture", "options", "message"),
    [
        ("GC32-Q4", {}, "Cannot read the layer 'Q4'"),
        ("GC0", {}, "Cannot read"),
        ("GC8-P3", {}, "power of 2"),
        ("FC8-GC8", {}, "dense layers come last"),
        ("C8-GC8", {}, "not both"),
        ("GC1-" * 100, {}, "limit is 64"),
        ("GC100000-GC100000", {}, "GiB"),
        ("GC8-FC999999999", {}, "GiB"),
        ("GC8", {"K": 10**9}, "K must be"),
        ("GC8", {"family": "wavelet"}, "family must be"),
        ("GC8", {"dropout": 1}, "dropout"),
        ("GC8-P4", {"per_node": True}, "cannot pool"),
        ("GC8-P4", {"tree": ge.coarsen(GRID, 1)}, "levels=2"),
        ("GC8-P2", {"tree": ge.coarsen(ge.path_graph(36))}, "another graph"),
    ],
)
def test_refusals(architecture, options, message):
    with pytest.raises(ge.InputError, match=message):
        nn.build(architecture, GRID, **options)


def test_the_ordinary_cnn_needs_a_grid():
    with pytest.raises(ge.InputError, match="pixels of an image"):
        nn.build("C8-P4", ge.ring_graph(36))
