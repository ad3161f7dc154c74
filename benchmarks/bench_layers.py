"""`ChebConv` over a spread of shapes.

Forward and backward in float32, against the quicker of PyG and a plain `torch.sparse` recurrence.
"""

from statistics import geometric_mean

import torch

import gcnn_engine as ge
from benchmarks.harness import Row, best, finished, power_law, random_knn
from benchmarks.peers import PygConv, csr_tensor
from gcnn_engine import nn

GRAPHS = {
    "kNN": random_knn,
    "grid": lambda n: ge.grid_graph(round(n**0.5)),
    "power law": lambda n: power_law(n, 3),
}
# graph, nodes, batch, in, out, K
SHAPES = [
    ("kNN", 100, 1, 1, 1, 2),
    ("kNN", 100, 256, 16, 16, 10),
    ("grid", 400, 8, 256, 256, 5),
    ("grid", 900, 64, 3, 16, 50),
    ("power law", 2_700, 1, 1433, 16, 3),
    ("kNN", 3_000, 16, 64, 64, 6),
    ("power law", 20_000, 1, 128, 128, 3),
    ("grid", 10_000, 32, 32, 1, 10),
    ("kNN", 100_000, 1, 1, 8, 25),
    ("kNN", 100_000, 1, 32, 32, 4),
]


def sparse_recurrence(conv, device):
    """The layer as one would write it with torch.sparse, node-major."""
    matrix = csr_tensor(conv.lap.scaled, device)

    def layer(x):
        terms = [x.transpose(0, 1).flatten(1)]
        terms.append(matrix @ terms[0])
        while len(terms) < conv.K:
            terms.append(2 * (matrix @ terms[-1]) - terms[-2])
        stacked = torch.cat([term.view(-1, conv.in_channels) for term in terms], 1)
        y = torch.addmm(conv.bias, stacked, conv.weight.flatten(0, 1))
        return y.unflatten(0, (-1, len(x))).transpose(0, 1)

    return layer


def both_ways(layer, x, upstream, device):
    def call():
        x.grad = None
        layer(x).backward(upstream)

    return best(finished(call, device), repeats=10, budget=1.5)


def shapes(device):
    for name, nodes, batch, n_in, n_out, K in SHAPES:
        conv = nn.ChebConv(ge.laplacian(GRAPHS[name](nodes)), n_in, n_out, K).to(device)
        x = torch.randn(batch, nodes, n_in, device=device, requires_grad=True)
        upstream = torch.randn(batch, nodes, n_out, device=device)
        peers = {"PyG": PygConv(conv).to(device), "`torch.sparse`": sparse_recurrence(conv, device)}
        with torch.no_grad():
            for peer in peers.values():
                torch.testing.assert_close(conv(x)[:1], peer(x[:1]), rtol=1e-3, atol=1e-3)
        times = {label: both_ways(peer, x, upstream, device) for label, peer in peers.items()}
        quicker = min(times, key=times.get)
        work = f"{name}, {nodes:,} nodes, batch {batch}, {n_in} → {n_out} channels, K={K}"
        yield Row(work, both_ways(conv, x, upstream, device), quicker, times[quicker], ratio=0.9)


def rows(device):
    times = []
    for row in shapes(device):
        times.append((row.seconds, row.peer_seconds))
        yield row
    ours, theirs = map(geometric_mean, zip(*times, strict=True))
    yield Row("Geometric mean", ours, "the quicker", theirs, ratio=3)
