import importlib
import random
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine.inspection import Inspector
from tests.graphs import random_graph

geometric = importlib.import_module("torch_geometric")
Data, Batch = geometric.data.Data, geometric.data.Batch
ChebConv, GCNConv = geometric.nn.ChebConv, geometric.nn.GCNConv

GRAPH = random_graph(0)
ENTRIES = GRAPH.weights.tocoo()
EDGES = torch.tensor(np.stack([ENTRIES.row, ENTRIES.col]), dtype=torch.int64)
WEIGHTS = torch.tensor(ENTRIES.data)
X = torch.tensor(np.random.default_rng(0).standard_normal((30, 2)))
ONE_WAY = EDGES[0] < EDGES[1]
ADJACENCY = torch.tensor(np.triu(GRAPH.weights.toarray())).to_sparse_csr()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_kernels_match(inspector, name, layer, *arguments, **options):
    impulse = torch.zeros(30, 2).double()
    impulse[4, 1] = 1
    expected = (layer(impulse, *arguments) - layer(0 * impulse, *arguments)).detach().T
    kernels = inspector.kernels(name, 4, source=1, **options)
    found = [kernels.spread(row, 30) for row in range(len(expected))]
    np.testing.assert_allclose(found, expected, atol=1e-9)


CASES = {
    "sym": (lambda: ChebConv(2, 3, 4), (EDGES, WEIGHTS)),
    "K=1": (lambda: ChebConv(2, 3, 1), (EDGES,)),
    "lambda_max": (lambda: ChebConv(2, 3, 4), (EDGES, None, None, 1.9)),
    "rw": (lambda: ChebConv(2, 3, 4, "rw"), (EDGES, WEIGHTS)),
    "combinatorial": (lambda: ChebConv(2, 3, 4, None), (EDGES, WEIGHTS)),
    "directed": (lambda: ChebConv(2, 3, 4), (EDGES[:, ONE_WAY],)),
    "reversed": (lambda: GCNConv(2, 3, flow="target_to_source"), (EDGES[:, ONE_WAY],)),
    "gcn": (lambda: GCNConv(2, 3), (EDGES,)),
    "improved": (lambda: GCNConv(2, 3, improved=True, cached=True), (EDGES, WEIGHTS)),
    "mean": (lambda: GCNConv(2, 3, normalize=False, aggr="mean"), (EDGES,)),
    "sparse": (lambda: GCNConv(2, 3), (ADJACENCY,)),
}


@pytest.mark.parametrize("case", CASES)
def test_kernels_are_the_real_layers_answers_to_impulses(case):
    layer, arguments = CASES[case][0]().double(), CASES[case][1]
    layer.bias.data.normal_()
    inspector = Inspector(layer, GRAPH, (X, *arguments))
    assert_kernels_match(inspector, 1, layer, *arguments)
    directed = any("directed" in note for note in inspector.summary.notes)
    assert directed == (case in ("directed", "reversed", "sparse"))


@pytest.mark.parametrize("case", ["sym", "lambda_max", "rw", "combinatorial", "gcn"])
def test_responses_are_the_gains_on_the_eigenvectors(case):
    layer, arguments = CASES[case][0]().double(), CASES[case][1]
    weights = GRAPH.weights.toarray()
    if case in ("lambda_max", "gcn"):
        weights = (weights > 0) + np.eye(30) * (case == "gcn")
    degrees = weights.sum(axis=1)
    inverse = 1 / np.where(degrees, degrees, 1)
    matrix = {
        "rw": np.eye(30) - (inverse[:, None] * weights).T,  # PyG sends messages along the rows
        "combinatorial": np.diag(degrees) - weights,
    }.get(case, np.eye(30) - np.sqrt(np.outer(inverse, inverse)) * weights)
    values, vectors = (part.real for part in np.linalg.eig(matrix))
    found = Inspector(layer, GRAPH, (X, *arguments)).responses(1, source=0)
    assert found.frequencies[0] == pytest.approx(0, abs=1e-9)
    assert found.frequencies[-1] == pytest.approx(2 if case == "gcn" else values.max(), rel=1e-2)
    curve = np.polynomial.Chebyshev.fit(
        found.frequencies, found.gains[2], 1 if case == "gcn" else 3
    )
    for value, vector in zip(values, vectors.T, strict=True):
        answer = layer(torch.tensor(np.outer(vector, [1, 0])), *arguments)[:, 2].detach()
        np.testing.assert_allclose(answer, curve(value) * vector, atol=1e-6)


class Busy(torch.nn.Module):
    """It does all that a pass could leave a mark with."""

    def __init__(self):
        super().__init__()
        self.second, self.first = ChebConv(4, 3, 3), GCNConv(2, 4, cached=True)
        self.norm, self.act = torch.nn.BatchNorm1d(4), torch.nn.ReLU(inplace=True)
        self.register_buffer("calls", torch.zeros(()))
        self.log, self.lock = [], threading.Lock()

    def forward(self, x, edge_index):
        self.calls += 1
        self.log.append(random.random() + np.random.rand())  # noqa: NPY002
        self.hidden = self.norm(self.act(self.first(x.mul_(1.5), edge_index)))
        return self.second(torch.nn.functional.dropout(self.hidden, 0.5), edge_index)


def test_the_model_and_the_random_state_stay_as_they_were():
    model, x = Busy().double(), X.clone()
    model(X.clone(), EDGES).sum().backward()
    model.first._cached_edge_index = None
    model.second.eval()

    def marks():
        tensors = [*model.state_dict().values(), *(p.grad for p in model.parameters()), x]
        hooks = [len(m._forward_hooks) for m in model.modules()]
        return (
            [t.tolist() for t in (*tensors, model.hidden, torch.get_rng_state())],
            [(m.training, [p.requires_grad for p in m.parameters()]) for m in model.modules()],
            (hooks, list(model.log), model.first._cached_edge_index, random.getstate()),
            repr(np.random.get_state()),  # noqa: NPY002
        )

    before = marks()
    inspector = Inspector(model, GRAPH, (x, EDGES), torch.arange(30) % 3)
    inspector.follow(), inspector.saliency(0, 1, 5), inspector.answers(), inspector.record(1)
    assert marks() == before
    assert [layer.name for layer in inspector.layers] == ["input", "first", "act", "norm", "second"]
    assert inspector.follow().values[1].min() < 0  # from before the ReLU overwrote it
    assert inspector.summary.notes == ()


def test_without_inputs_the_assumptions_are_stated():
    model = Busy().double()
    inspector = Inspector(model, GRAPH)
    assert "as they were defined" in inspector.summary.notes[0]
    assert "default lambda_max" in inspector.summary.notes[1]
    assert model.first._cached_edge_index is None
    assert_kernels_match(inspector, "first", model.first, EDGES, WEIGHTS)
    with pytest.raises(ge.InputError, match="Pass inputs="):
        inspector.follow()


class Classifier(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.out = ChebConv(2, 4, 3), torch.nn.Linear(4, 3)

    def forward(self, data):
        maps = self.conv(data.x, data.edge_index).tanh()
        return self.out(geometric.nn.global_mean_pool(maps, data.batch)).log_softmax(1)


def test_a_batch_of_data_is_taken_apart_into_samples():
    model = Classifier().double()
    samples = [Data(X * (i - 2), EDGES, y=torch.tensor([i % 3])) for i in range(5)]
    batch = Batch.from_data_list(samples)
    inspector = Inspector(model, GRAPH, batch)
    assert [layer.shape for layer in inspector.layers] == [(30, 2), (30, 4), (3,)]
    assert inspector.answers().given.tolist() == model(batch).argmax(1).tolist()
    assert inspector.answers().truth.tolist() == [0, 1, 2, 0, 1]
    samples[3].x.requires_grad_()
    alone = model(samples[3])
    alone[0, 1].backward()
    np.testing.assert_allclose(inspector.follow(3).answer, alone.detach().exp())
    np.testing.assert_allclose(inspector.saliency(3, 1), samples[3].x.grad)
    assert_kernels_match(inspector, "conv", model.conv, EDGES)
    samples[1].edge_index = EDGES[:, 9:]
    with pytest.raises(ge.InputError, match="different task"):
        Inspector(model, GRAPH, Batch.from_data_list(samples)).follow()


def test_data_is_unpacked_for_a_model_that_takes_tensors():
    layers = [(GCNConv(2, 4), "x, edge_index -> x"), (GCNConv(4, 3), "x, edge_index -> x")]
    model = geometric.nn.Sequential("x, edge_index", layers).double()
    data = Data(X, EDGES, y=torch.arange(30) % 3, val_mask=torch.arange(30) < 12)
    answers = Inspector(model, data, data).answers()
    assert answers.counts.sum() == 12
    assert answers.given.tolist() == model(X, EDGES).argmax(1).tolist()


def test_many_signals_on_one_edge_list():
    layer, x = ChebConv(2, 3, 3).double(), torch.stack([X, -X])  # as many as edge_index has rows
    inspector = Inspector(layer, GRAPH, {"x": x, "edge_index": EDGES, "lambda_max": 1.0})
    expected = layer(-X, EDGES, lambda_max=1.0).detach()
    np.testing.assert_allclose(inspector.follow(1).values[1], expected, atol=1e-10)
    assert "below its largest eigenvalue" in inspector.summary.notes[0]


def test_learnt_edge_weights_are_followed_through_time():
    class Learning(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.conv, self.weights = GCNConv(2, 3), torch.nn.Parameter(WEIGHTS.clone())

        def forward(self, x):
            return self.conv(x, EDGES, self.weights)

    model = Learning().double()
    inspector = Inspector(model, GRAPH, X)
    assert_kernels_match(inspector, "conv", model.conv, EDGES, WEIGHTS)
    model.weights.data **= 3
    inspector.record(1)
    assert_kernels_match(inspector, "conv", model.conv, EDGES, WEIGHTS**3)
    assert_kernels_match(inspector, "conv", model.conv, EDGES, WEIGHTS, step=0)


def test_a_layer_that_is_not_what_it_seems_gets_no_curves():
    inspector = Inspector(GCNConv(2, 3, aggr="max").double(), GRAPH, (X, EDGES))
    assert inspector.layers[1].bank is None
    assert "filters are not shown" in inspector.summary.notes[0]


def test_other_edges_than_those_drawn_are_pointed_out():
    inspector = Inspector(GCNConv(2, 3), ge.ring_graph(30), (X, EDGES))
    assert "other edges" in inspector.summary.notes[0]


def test_mistakes_are_explained():
    with pytest.raises(ge.InputError, match="Run it once"):
        Inspector(GCNConv(-1, 3), GRAPH)
    with pytest.raises(ge.InputError, match="edge_index"):
        Inspector(GCNConv(2, 3), GRAPH, X).follow()


@pytest.mark.slow
def test_pyg_is_never_imported():
    code = "import sys, gcnn_engine.inspection.inspector; exit('torch_geometric' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_model_that_looks_its_features_up():
    class Featureless(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.table, self.conv = torch.nn.Embedding(30, 2), GCNConv(2, 3)

        def forward(self, ids, edge_index):
            return self.conv(self.table(ids), edge_index)

    model, inputs = Featureless(), (torch.arange(30), EDGES)
    inspector = Inspector(model, GRAPH, inputs)
    np.testing.assert_allclose(inspector.follow().values[-1], model(*inputs).detach(), atol=1e-6)
    with pytest.raises(ge.InputError, match="no values for the nodes"):
        inspector.saliency(0, 0)
