"""How the authors of the citation experiments draw and train their networks' weights."""

import math

import torch

from gcnn_engine.nn.dense import Dense
from gcnn_engine.nn.network import Network
from gcnn_engine.papers.jobs import REPORT_EVERY
from gcnn_engine.training.factory import new_model
from gcnn_engine.training.loop import Trainer
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task


def propagation_trainer(task: Task, settings: Settings) -> Trainer:
    """Kipf and Welling draw each matrix of a layer as if it were alone."""
    model, rng = new_model(task, settings), torch.Generator().manual_seed(settings.seed)
    for layer in model.convolutions:  # these draws come first in the results' random stream
        layer.reset_parameters(rng)
    for layer in model.convolutions:
        bound = math.sqrt(6 / (layer.in_channels + layer.out_channels))
        torch.nn.init.uniform_(layer.weight, -bound, bound, generator=rng)
    return _trainer(task, settings, model)


def interpolated_trainer(task: Task, settings: Settings, rate: float, decay: float) -> Trainer:
    """The last layer only filters, with a learning ``rate`` and a weight ``decay`` of its own."""
    model, rng = new_model(task, settings), torch.Generator().manual_seed(settings.seed)
    (smoothing,), dense = model.convolutions, [m for m in model.layers if isinstance(m, Dense)]
    for layer in (smoothing, *dense):
        layer.reset_parameters(rng)
    smoothing.weight.requires_grad_(False).copy_(torch.eye(task.n_outputs))
    perceptron = [weight for layer in dense for weight in layer.parameters()]
    scale = rate / settings.learning_rate
    groups = [
        {"params": perceptron, "weight_decay": settings.weight_decay},
        {"params": [smoothing.gains], "weight_decay": decay, "lr_scale": scale},
    ]
    trainer = _trainer(task, settings, model)
    trainer.optimizer = torch.optim.Adam(groups, fused=True)
    return trainer


def _trainer(task: Task, settings: Settings, model: Network) -> Trainer:
    return Trainer(task, settings, model=model, report_every=REPORT_EVERY, filters=False)
