"""From `Settings` to a network and its optimiser."""

import torch

from gcnn_engine.coarsening import Tree
from gcnn_engine.errors import InputError
from gcnn_engine.nn.base import Weighted
from gcnn_engine.nn.dense import Dense
from gcnn_engine.nn.network import Network, build
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks import Task

_FAINT = 0.15


def new_model(task: Task, settings: Settings, tree: Tree | None = None) -> Network:
    model = build(
        settings.architecture,
        task.graph,
        task.n_outputs,
        settings.K,
        in_channels=task.splits["train"][0].shape[2],
        family=settings.family,
        kind=settings.kind,
        method=settings.method,
        tree=tree,
        dropout=settings.dropout,
        per_node=task.per_node,
        seed=settings.seed,
    )
    if settings.init == "faint" and model.convolutions:
        model.convolutions[0].weight.data *= _FAINT
    elif settings.init == "paper":
        rng = torch.Generator().manual_seed(settings.seed)
        for layer in model.layers:
            if isinstance(layer, Weighted) and layer.bias is not None:
                torch.nn.init.trunc_normal_(layer.weight, 0, 0.1, -0.2, 0.2, generator=rng)
                torch.nn.init.constant_(layer.bias, 0.1)
    return model


def new_optimizer(model: torch.nn.Module, settings: Settings) -> torch.optim.Optimizer:
    """As in the paper, the weight decay falls on the dense layers and never on the filters."""
    layers = [layer for layer in model.modules() if isinstance(layer, Dense | torch.nn.Linear)]
    dense = {parameter for layer in layers for parameter in layer.parameters()}
    groups = [
        {"params": parameters, "weight_decay": settings.weight_decay * decays}
        for decays in (False, True)
        if (parameters := [each for each in model.parameters() if (each in dense) == decays])
    ]
    if not groups:
        raise InputError("The model has no parameters to train.")
    if settings.optimizer == "adam":
        return torch.optim.Adam(groups, settings.learning_rate, fused=True)
    return torch.optim.SGD(groups, settings.learning_rate, settings.momentum, fused=True)
