"""Training steps.

Forward, backward and fused momentum SGD, in float32 on both sides. The peer has our graphs and
weights, and pools over real nodes only, so it does not pay for the paper's padding either.
"""

import numpy as np
import torch
from torch.nn import functional

import gcnn_engine as ge
from benchmarks.harness import Row, best, finished
from benchmarks.peers import on_pyg, ordinary_cnn
from gcnn_engine import nn
from gcnn_engine.io.examples import digits


def step_time(model, x, labels, device, repeats=30):
    model, x, labels = model.to(device), x.to(device), labels.to(device)
    optimizer = torch.optim.SGD(model.parameters(), 0.001, momentum=0.9, fused=True)

    def step():
        optimizer.zero_grad()
        functional.cross_entropy(model(x), labels).backward()
        optimizer.step()

    return best(finished(step, device), repeats, budget=2)


def against_pyg(work, model, x, labels, device, ratio):
    peer = on_pyg(model)
    with torch.no_grad():
        torch.testing.assert_close(model(x[:4]), peer(x[:4]), rtol=1e-3, atol=1e-4)
    ours, theirs = (step_time(net, x, labels, device) for net in (model, peer))
    return Row(work, ours, "PyG `ChebConv`", theirs, ratio=ratio)


def rows(device):
    x = torch.tensor(digits().train_images[:100, :, None])
    labels = torch.tensor(digits().train_labels[:100])
    work = f"{nn.PAPER}, K=25, batch 100"
    row = against_pyg(work, nn.build(nn.PAPER, ge.grid_graph(28)), x, labels, device, 20)
    row.under = (row.peer_seconds.peak or 0) / 4
    yield row
    for note, layout in (("", torch.contiguous_format), (", channels last", torch.channels_last)):
        seconds = step_time(ordinary_cnn(layout), x, labels, device)
        yield Row(work, row.seconds, f"torch's 5×5 CNN{note}", seconds, ratio=1)
    model = nn.build(nn.PAPER, ge.grid_graph(28), route="recurrence")
    seconds = step_time(model, x, labels, device)
    yield Row('the same, `route="recurrence"`', seconds, row.peer, row.peer_seconds)

    rng = np.random.default_rng(0)
    words = ge.knn_graph(rng.normal(size=(10_000, 8)), k=16)
    counts = torch.tensor(rng.random((100, 10_000, 1)), dtype=torch.float32)
    work = f"GC32, K=5, batch 100, generated graph of 10,000 words and {words.n_edges:,} edges"
    yield against_pyg(work, nn.build("GC32", words, 20, K=5), counts, labels, device, 10)
