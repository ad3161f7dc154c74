"""The trainable families.

One training step of the paper's architecture on the 28×28 grid, batch 100, float32.
"""

import torch

import gcnn_engine as ge
from benchmarks.bench_training import step_time
from benchmarks.harness import Row
from gcnn_engine import nn
from gcnn_engine.io.examples import digits

FAMILIES = ("chebyshev", "interpolated", "nonparametric", "spline", "gcn", "local", "cnn")


def rows(device):
    x = torch.tensor(digits().train_images[:100, :, None])
    labels = torch.tensor(digits().train_labels[:100])
    for family in FAMILIES:
        model = nn.build(nn.PAPER, ge.grid_graph(28), family=family)
        seconds, note = step_time(model, x, labels, device, 8), f"{model.footprint.parameters:,}"
        yield Row(nn.FAMILIES[family].label, seconds, note=f"{note} parameters")
