"""One training step: forward, backward and momentum SGD, in float32 on both sides."""

import numpy as np
import torch
from torch.nn import functional
from torch_geometric.nn import ChebConv

import gcnn_engine as ge
from benchmarks.harness import Row, best
from gcnn_engine import nn
from gcnn_engine.io.examples import digits
from gcnn_engine.nn.dense import Dense, FlatReLU


class PygConv(torch.nn.Module):
    """PyG's layer with the graph and weights of one of ours."""

    def __init__(self, ours):
        super().__init__()
        self.conv = ChebConv(ours.in_channels, ours.out_channels, ours.K)
        weights = {f"lins.{k}.weight": weight.T for k, weight in enumerate(ours.weight)}
        self.conv.load_state_dict(weights | {"bias": ours.bias})
        entries = ours.lap.graph.weights.tocoo()
        self.register_buffer("edges", torch.tensor(np.stack([entries.row, entries.col])).long())
        self.register_buffer("weights", torch.tensor(entries.data).float())

    def forward(self, x):
        return self.conv(x, self.edges, self.weights)


class ScatterPool(torch.nn.Module):
    """Max pooling over the real nodes, so the peer does not pay for padding either."""

    def __init__(self, ours):
        super().__init__()
        self.n_clusters = ours.n_clusters
        self.register_buffer("clusters", torch.tensor(ours.clusters.array).long()[:, None])

    def forward(self, x):
        out = x.new_empty(len(x), self.n_clusters, x.shape[2])
        return out.scatter_reduce(1, self.clusters.expand_as(x), x, "amax", include_self=False)


def on_pyg(model):
    """The same network, with the same weights, from PyG's and torch's layers."""
    layers = []
    for layer in model.layers:
        if isinstance(layer, nn.ChebConv):
            layers.append(PygConv(layer))
        elif isinstance(layer, nn.TreePool):
            layers.append(ScatterPool(layer))
        elif isinstance(layer, Dense):
            layers.append(torch.nn.Linear(*layer.weight.T.shape))
            layers[-1].load_state_dict(layer.state_dict())
        elif isinstance(layer, FlatReLU):
            layers += [torch.nn.ReLU(), torch.nn.Flatten()]
        else:
            layers.append(layer)
    return torch.nn.Sequential(*layers)


def ordinary_cnn(memory_format):
    """C32-P4-C64-P4-FC512. Like ours, it pools before the ReLU, which is quicker and equal."""
    layers = [torch.nn.Flatten(), torch.nn.Unflatten(1, (1, 28, 28))]
    for channels in ((1, 32), (32, 64)):
        layers += [torch.nn.Conv2d(*channels, 5, padding=2), torch.nn.MaxPool2d(2), torch.nn.ReLU()]
    layers += [torch.nn.Flatten(), torch.nn.Linear(64 * 49, 512), torch.nn.ReLU()]
    return torch.nn.Sequential(*layers, torch.nn.Linear(512, 10)).to(memory_format=memory_format)


def finished(function, device):
    """``function``, made to return only when the device has done the work."""

    def call():
        function()
        if device != "cpu":
            torch.cuda.synchronize(device)

    return call


def step_time(model, x, labels, device, repeats=30):
    model, x, labels = model.to(device), x.to(device), labels.to(device)
    optimizer = torch.optim.SGD(model.parameters(), 0.001, momentum=0.9, fused=True)

    def step():
        optimizer.zero_grad()
        functional.cross_entropy(model(x), labels).backward()
        optimizer.step()

    return best(finished(step, device), repeats)


def against_pyg(work, model, x, labels, device):
    peer = on_pyg(model)
    with torch.no_grad():
        torch.testing.assert_close(model(x[:4]), peer(x[:4]), rtol=1e-3, atol=1e-4)
    ours, theirs = (step_time(net, x, labels, device) for net in (model, peer))
    return Row(work, ours, "PyG `ChebConv`", theirs)


def rows(device):
    x = torch.tensor(digits().train_images[:100, :, None])
    labels = torch.tensor(digits().train_labels[:100])
    work = f"{nn.PAPER}, K=25, batch 100"
    row = against_pyg(work, nn.build(nn.PAPER, ge.grid_graph(28)), x, labels, device)
    yield row
    for note, layout in (("", torch.contiguous_format), ("channels last", torch.channels_last)):
        seconds = step_time(ordinary_cnn(layout), x, labels, device)
        yield Row("the same", row.seconds, "torch's 5×5 CNN", seconds, note)
    model = nn.build(nn.PAPER, ge.grid_graph(28), route="recurrence")
    seconds = step_time(model, x, labels, device)
    yield Row('the same, `route="recurrence"`', seconds, row.peer, row.peer_seconds)

    rng = np.random.default_rng(0)
    words = ge.knn_graph(rng.normal(size=(10_000, 8)), k=16)
    counts = torch.tensor(rng.random((100, 10_000, 1)), dtype=torch.float32)
    work = f"GC32, K=5, batch 100, generated graph of 10,000 words and {words.n_edges:,} edges"
    yield against_pyg(work, nn.build("GC32", words, 20, K=5), counts, labels, device)
