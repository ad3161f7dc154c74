"""Our layers and networks, rebuilt with the same weights from PyG and plain torch."""

import numpy as np
import torch
from torch_geometric.nn import ChebConv

from gcnn_engine import nn
from gcnn_engine.nn.dense import Dense, FlatReLU


def csr_tensor(matrix, device):
    parts = (torch.tensor(part) for part in (matrix.indptr, matrix.indices, matrix.data))
    return torch.sparse_csr_tensor(*parts, matrix.shape, check_invariants=False).float().to(device)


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
