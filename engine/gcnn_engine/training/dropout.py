"""Dropout masks from a run's own generator. torch's global one is neither read nor reseeded."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from gcnn_engine.nn.dense import Dropout

#: Each of torch's dropouts, and the axes that get a draw of their own, as the end of a slice.
_AXES = {
    functional.dropout: None,
    functional.dropout1d: -1,
    functional.dropout2d: 2,
    functional.dropout3d: -3,
}


def drawing_from(generator: torch.Generator, model: torch.nn.Module) -> AbstractContextManager[Any]:
    """A block in which the dropout of ``model``, on this thread, draws from ``generator``."""
    foreign = False
    for layer in model.modules():
        if isinstance(layer, Dropout):
            layer.generator = generator
        home = type(layer).__module__
        foreign |= home.endswith(".dropout") or not home.startswith(("gcnn_engine.", "torch.nn."))
    # Watching every call to torch takes time, so it is kept for layers that may call its dropout.
    return _OwnMasks(generator) if foreign else nullcontext()


class _OwnMasks(TorchFunctionMode):
    def __init__(self, generator: torch.Generator) -> None:
        self.generator = generator

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func not in _AXES or not (kwargs["training"] and 0 < kwargs["p"] < 1):
            return func(*args, **kwargs or {})
        x, kept = args[0], 1 - kwargs["p"]
        shape = x.shape[: _AXES[func]]
        mask = x.new_empty(shape + (1,) * (x.ndim - len(shape)))
        mask.bernoulli_(kept, generator=self.generator).div_(kept)
        return x.mul_(mask) if kwargs["inplace"] else x * mask
