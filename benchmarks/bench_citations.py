"""Full-batch epochs on Cora and Pubmed.

Kipf and Welling's recipe in float32: two layers, 16 hidden units, dropout 0.5 before each, and
fused Adam. Ours is `Trainer.train_step`. PyG's `GCNConv` is cached and has a CSR adjacency. It is
timed with dense features, as PyG loads them, and with sparse ones, whose dropout visits only the
non-zeros as ours does. PyG's `ChebConv` has no cache and propagates the features, so they are
dense; beside it is the same layer by hand, which mixes the channels first.
"""

from dataclasses import replace

import torch
from torch.nn import functional
from torch_geometric.nn import ChebConv, GCNConv
from torch_geometric.utils import to_torch_csr_tensor

from benchmarks.harness import Row, best, data_file, finished
from benchmarks.peers import csr_tensor
from gcnn_engine.io.datasets import planetoid
from gcnn_engine.training import GCN_PROTOCOL, NodeClassification, Trainer


class TwoLayers(torch.nn.Module):
    def __init__(self, layers, structure):
        super().__init__()
        (self.first, self.last), self.structure = layers, structure

    def forward(self, x):
        if x.is_sparse_csr:
            kept = functional.dropout(x.values(), 0.5, self.training)
            x = torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), kept, x.shape)
        else:
            x = functional.dropout(x, 0.5, self.training)
        x = self.first(x, self.structure).relu()
        return self.last(functional.dropout(x, 0.5, self.training), self.structure)


class MixedFirst(torch.nn.Module):
    """K = 3 on `torch.sparse`, by Clenshaw's recurrence on the narrow side."""

    def __init__(self, ours):
        super().__init__()
        self.weight = torch.nn.Parameter(ours.weight.detach().transpose(0, 1).flatten(1).clone())

    def forward(self, x, matrix):
        z0, z1, z2 = (x @ self.weight).chunk(3, dim=1)
        return z0 - z2 + matrix @ (z1 + 2 * (matrix @ z2))


def gcn_layer(ours):
    layer = GCNConv(*ours.weight.shape, cached=True, bias=False)
    layer.load_state_dict({"lin.weight": ours.weight.T})
    return layer


def cheb_layer(ours):
    layer = ChebConv(ours.in_channels, ours.out_channels, ours.K, bias=False)
    layer.load_state_dict({f"lins.{k}.weight": part.T for k, part in enumerate(ours.weight)})
    return layer


def peers(family, model, features, device):
    """Each peer's name, network and input."""
    edges = torch.stack([torch.tensor(part) for part in model.graph.weights.nonzero()])
    edges, sparse = edges.long().to(device), csr_tensor(features, device)
    dense = sparse.to_dense()
    if family == "gcn":
        adjacency = to_torch_csr_tensor(edges)
        kinds = [
            ("PyG, dense features", gcn_layer, adjacency, dense),
            ("PyG, sparse features", gcn_layer, adjacency, sparse),
        ]
    else:
        scaled = csr_tensor(model.convolutions[0].lap.scaled, device)
        kinds = [
            ("PyG, dense features", cheb_layer, edges, dense),
            ("`torch.sparse`, sparse features", MixedFirst, scaled, sparse),
        ]
    for name, layer, structure, x in kinds:
        network = TwoLayers(map(layer, model.convolutions), structure).to(device)
        with torch.no_grad():
            torch.testing.assert_close(network.eval()(x), model.eval()(dense), rtol=1e-3, atol=1e-5)
        yield name, network.train(), x


def epoch_time(network, x, data, device):
    train, labels = (torch.tensor(part, device=device) for part in (data.train, data.labels))
    optimizer = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4, fused=True)

    def epoch():
        optimizer.zero_grad()
        functional.cross_entropy(network(x)[train], labels[train]).backward()
        optimizer.step()

    return best(finished(epoch, device), 50, budget=0.5)


def rows(device):
    data_file("planetoid")
    for name in ("cora", "pubmed"):
        data = planetoid(name)
        task = NodeClassification(data.graph, data.features, data.labels, data.train, data.test)
        for family, label in (("gcn", "GCN"), ("chebyshev", "Chebyshev, K=3")):
            trainer = Trainer(task, replace(GCN_PROTOCOL, family=family, device=device))
            rivals = list(peers(family, trainer.model, data.features, device))
            ours = best(finished(trainer.train_step, device), 50, budget=0.5)
            for peer, network, x in rivals:
                seconds, goal = epoch_time(network, x, data, device), 3 * peer.startswith("PyG")
                yield Row(f"{name.title()}, {label}", ours, peer, seconds, ratio=goal)
