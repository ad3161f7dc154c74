"""Each trainable family in the paper's architecture, and GCN on a graph the size of Cora."""

import warnings

import networkx
import torch
from torch_geometric.nn import GCNConv
from torch_geometric.utils import to_torch_csr_tensor

import gcnn_engine as ge
from benchmarks.bench_training import step_time
from benchmarks.harness import Row
from gcnn_engine import nn
from gcnn_engine.io.examples import digits

FAMILIES = ("chebyshev", "interpolated", "nonparametric", "spline", "gcn", "local", "cnn")


class PygGcn(torch.nn.Module):
    """Our two-layer GCN on PyG at its best: cached, with a sparse adjacency."""

    def __init__(self, model, device):
        super().__init__()
        self.first, self.last = layers = [
            GCNConv(*conv.weight.shape, cached=True) for conv in model.convolutions
        ]
        for peer, ours in zip(layers, model.convolutions, strict=True):
            peer.load_state_dict({"lin.weight": ours.weight.T, "bias": ours.bias})
        edges = torch.stack([torch.tensor(part) for part in model.graph.weights.nonzero()])
        self.adjacency = to_torch_csr_tensor(edges.long()).to(device)

    def forward(self, x):
        return self.last(self.first(x, self.adjacency).relu(), self.adjacency)


def rows(device):
    warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")
    x = torch.tensor(digits().train_images[:100, :, None])
    labels = torch.tensor(digits().train_labels[:100])
    for family in FAMILIES:
        model = nn.build(nn.PAPER, ge.grid_graph(28), family=family)
        seconds, note = step_time(model, x, labels, device, 8), f"{model.footprint.parameters:,}"
        yield Row(f"Training step, {nn.FAMILIES[family].label}", seconds, note=f"{note} parameters")

    for name, nodes, features, classes in (("Cora", 2708, 1433, 7), ("Pubmed", 19_717, 500, 3)):
        graph = ge.as_graph(networkx.barabasi_albert_graph(nodes, 2, seed=0))
        model = nn.build("GC16", graph, classes, in_channels=features, family="gcn", per_node=True)
        x, labels = torch.rand(nodes, features, device=device), torch.arange(nodes) % classes
        peer = PygGcn(model, device).to(device)
        torch.testing.assert_close(model.to(device)(x), peer(x), rtol=1e-3, atol=1e-4)
        ours, theirs = (step_time(net, x, labels, device) for net in (model, peer))
        work = f"GCN epoch, generated graph and dense features of {name}'s size"
        yield Row(work, ours, "PyG `GCNConv`", theirs)
