"""From `Settings` to a network and its optimiser."""

from itertools import islice

import torch

from gcnn_engine.base.errors import InputError
from gcnn_engine.coarsening import Tree
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.nn.architecture import family_of
from gcnn_engine.nn.base import Weighted
from gcnn_engine.nn.dense import Dense
from gcnn_engine.nn.network import Network, build
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.task import Task

_FAINT = 0.15


def new_model(task: Task, settings: Settings, tree: Tree | None = None) -> Network:
    channels = task.splits["train"][0].shape[2]
    return network_for(task.graph, channels, task.n_outputs, task.per_node, settings, tree)


def network_for(
    graph: Graph,
    channels: int,
    n_outputs: int,
    per_node: bool,
    settings: Settings,
    tree: Tree | None = None,
) -> Network:
    options = family_of(settings.architecture, settings.family).options
    model = build(
        settings.architecture,
        graph,
        n_outputs,
        settings.K,
        in_channels=channels,
        family=settings.family,
        kind=settings.kind,
        method=settings.method,
        tree=tree,
        dropout=settings.dropout,
        per_node=per_node,
        seed=settings.seed,
        lmax=settings.lmax,
        activation=settings.activation,
        dense_output=settings.readout == "dense",
        bias=settings.bias,
        **{option: getattr(settings, name) for option, name in options.items()},
    )
    if settings.init == "faint" and model.convolutions:
        model.convolutions[0].weight.data *= _FAINT
    elif settings.init == "paper":
        rng = torch.Generator().manual_seed(settings.seed)
        for layer in model.modules():
            if isinstance(layer, Weighted) and layer.bias is not None:
                torch.nn.init.trunc_normal_(layer.weight, 0, 0.1, -0.2, 0.2, generator=rng)
                torch.nn.init.constant_(layer.bias, 0.1)
    return model


def new_optimizer(model: torch.nn.Module, settings: Settings) -> torch.optim.Optimizer:
    """ChebNet's weight decay falls on the dense layers, and GCN's on the first layer's weights."""
    layers = [layer for layer in model.modules() if isinstance(layer, Dense | torch.nn.Linear)]
    decaying = {
        "dense": {parameter for layer in layers for parameter in layer.parameters()},
        "first": set(islice(model.parameters(), 1)),
        "all": set(model.parameters()),
    }[settings.decay_on]
    groups = [
        {"params": parameters, "weight_decay": settings.weight_decay * decays}
        for decays in (False, True)
        if (parameters := [each for each in model.parameters() if (each in decaying) == decays])
    ]
    if not groups:
        raise InputError("The model has no parameters to train.")
    if settings.optimizer == "adam":
        return torch.optim.Adam(groups, settings.learning_rate, fused=True)
    return torch.optim.SGD(groups, settings.learning_rate, settings.momentum, fused=True)
