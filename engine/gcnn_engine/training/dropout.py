"""Dropout on node features that are mostly zeros, such as a paper's words."""

from collections.abc import Callable

import torch
from torch import Tensor

from gcnn_engine.nn.dense import Dropout
from gcnn_engine.nn.network import Network

_MOSTLY_ZEROS = 0.25


def sparse_dropout(
    model: torch.nn.Module, inputs: Tensor
) -> Callable[[torch.Generator], Tensor] | None:
    """A function that stands in for the model's first dropout during one step, if that pays.

    Dropping a zero changes nothing, so it draws only for the other entries: on Cora, one in 80.
    """
    first = model.layers[0] if isinstance(model, Network) else None
    if len(inputs) > 1 or not isinstance(first, Dropout):
        return None
    if inputs.count_nonzero() > _MOSTLY_ZEROS * inputs.numel():
        return None
    places = inputs.flatten().nonzero()[:, 0]
    values, dropped = inputs.flatten()[places] / (1 - first.p), torch.zeros_like(inputs)

    def drop(generator: torch.Generator) -> Tensor:
        first.eval()
        kept = torch.empty_like(values).uniform_(generator=generator).ge_(first.p)
        return dropped.put_(places, kept.mul_(values))

    return drop
