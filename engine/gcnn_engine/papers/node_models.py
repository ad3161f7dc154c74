"""The networks of the citation experiments that `Settings` do not describe."""

import math
import warnings
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from gcnn_engine.graphs.laplacian import laplacian
from gcnn_engine.nn.architecture import parse
from gcnn_engine.nn.chebconv import InterpolatedConv
from gcnn_engine.nn.dense import Dense, Dropout
from gcnn_engine.nn.network import build
from gcnn_engine.papers.jobs import REPORT_EVERY
from gcnn_engine.training.loop import Trainer
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task


class OnFeatures(torch.nn.Sequential):
    """Layers that take the task's features as a sparse matrix, in place of the dense input."""

    def __init__(self, task: Task, *layers: Module) -> None:
        super().__init__(*layers)
        with warnings.catch_warnings(action="ignore"):  # torch calls its CSR tensors a beta
            self.features = torch.from_numpy(task.splits["train"][0][0]).to_sparse_csr()

    def forward(self, input: Tensor) -> Tensor:
        self.features = self.features.to(input.device)
        x = self.features
        for layer in self:
            x = layer(x)
        return x[None]


class Hidden(Module):
    """ReLU of a layer, with the layer's input added back if it is ``residual``."""

    def __init__(self, layer: Module, residual: bool) -> None:
        super().__init__()
        self.layer, self.residual = layer, residual

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.layer(x).relu()
        return x + y if self.residual else y


def propagation_model(task: Task, settings: Settings, residual: bool) -> OnFeatures:
    """Kipf and Welling's network: no biases, and dropout before the first and the last layer."""
    rng, graph = torch.Generator().manual_seed(settings.seed), task.graph
    options: dict[str, Any] = {"family": settings.family, "lmax": settings.lmax, "bias": False}
    make = build("GC1", graph, K=settings.K, per_node=True, **options).blueprint.convolution
    hidden = [layer.size for layer in parse(settings.architecture)]
    widths = [task.splits["train"][0].shape[2], *hidden, task.n_outputs]
    *early, last = (make(graph, n_in, n_out, rng) for n_in, n_out in pairwise(widths))
    for layer in (*early, last):  # the authors draw each matrix of a layer as if it were alone
        bound = math.sqrt(6 / (layer.in_channels + layer.out_channels))
        torch.nn.init.uniform_(layer.weight, -bound, bound, generator=rng)
    layers: list[Module] = [Dropout(settings.dropout)] if early else []
    layers += [Hidden(layer, residual and place > 0) for place, layer in enumerate(early)]
    return OnFeatures(task, *layers, Dropout(settings.dropout), last)


def interpolated_trainer(
    task: Task, settings: Settings, rate: float, decay: float, dropout: float
) -> Trainer:
    """``rate``, ``decay`` and ``dropout`` are the filter's; the settings' are the perceptron's."""
    rng, classes = torch.Generator().manual_seed(settings.seed), task.n_outputs
    (hidden,), n_features = parse(settings.architecture), task.splits["train"][0].shape[2]
    smoothing = InterpolatedConv(
        laplacian(task.graph), classes, classes, settings.K, False, shared=True, generator=rng
    )
    smoothing.weight.requires_grad_(False).copy_(torch.eye(classes))
    perceptron = torch.nn.Sequential(
        Dropout(settings.dropout),
        Dense(n_features, hidden.size, generator=rng),
        torch.nn.ReLU(),
        Dropout(settings.dropout),
        Dense(hidden.size, classes, generator=rng),
    )
    model = OnFeatures(task, perceptron, Dropout(dropout), smoothing)
    trainer = Trainer(task, settings, model=model, report_every=REPORT_EVERY, filters=False)
    groups = [
        {"params": list(perceptron.parameters()), "weight_decay": settings.weight_decay},
        {"params": [smoothing.gains], "weight_decay": decay},
    ]
    trainer.optimizer = torch.optim.Adam(groups, fused=True)
    # The loop gives every group the settings' rate before each step.
    trainer.optimizer.register_step_pre_hook(lambda adam, *_: adam.param_groups[1].update(lr=rate))
    return trainer
