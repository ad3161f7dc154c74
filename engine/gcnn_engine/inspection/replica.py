"""A private copy of a model, so that looking at it can change nothing of the original."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from copy import deepcopy
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import Module

from gcnn_engine.base.errors import InputError
from gcnn_engine.coarsening import Tree
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.laplacian import Laplacian
from gcnn_engine.inspection.timeline import Checkpoint
from gcnn_engine.nn.chebconv import ChebConv
from gcnn_engine.nn.network import Network


class Replica:
    """``model`` is the copy, in evaluation mode. One thread at a time may use it."""

    def __init__(self, original: Module) -> None:
        if any(torch.nn.parameter.is_lazy(tensor) for _, tensor in tensors_of(original)):
            raise InputError(
                "The model has lazy layers whose sizes are not known yet. Run it once first."
            )
        with torch.inference_mode(False):
            self.model = _copy(original).eval().requires_grad_(False)
        floats = (p for p in self.model.parameters() if p.is_floating_point())
        #: Has the model's device and precision.
        self.like: Tensor = next(floats, torch.empty(0))
        self._routes = {m: m.route for m in self.model.modules() if isinstance(m, ChebConv)}
        self._held: Checkpoint | None = None
        #: Whether a pass draws random numbers; None until one has shown it.
        self._draws: bool | None = False if isinstance(original, Network) else None

    def load(self, frame: Checkpoint) -> None:
        if frame is not self._held:
            for name, tensor in tensors_of(self.model):
                if name in frame.weights:
                    tensor.data.copy_(torch.as_tensor(frame.weights[name]))
            self._held = frame

    @contextmanager
    def running(self, *, exact: bool = True, gradients: bool = False) -> Iterator[None]:
        """A block for passes through the copy. ``exact`` keeps the recurrence's exact zeros."""
        for layer, route in self._routes.items():
            layer.route = "recurrence" if exact else route
        # Putting the random state back would undo another thread's draws, so it is done only for
        # a model that needs it.
        with (
            nullcontext() if self._draws is False else self._same_random_state(),
            torch.inference_mode(False),
            torch.set_grad_enabled(gradients),
            torch.autocast(self.like.device.type, enabled=False),
        ):
            yield

    @contextmanager
    def _same_random_state(self) -> Iterator[None]:
        device, legacy = self.like.device, np.random.mtrand._rand
        sources: list[tuple[Any, Any]] = [
            (random.getstate, random.setstate),
            (legacy.get_state, legacy.set_state),
            (torch.get_rng_state, torch.set_rng_state),
        ]
        if device.type == "cuda":
            generator = torch.cuda.default_generators[device.index]
            sources.append((generator.get_state, generator.set_state))
        before = [get() for get, _ in sources]
        try:
            yield
        finally:
            for (get, put), state in zip(sources, before, strict=True):
                if not _equal(get(), state):
                    put(state)
                    self._draws = True
        self._draws = bool(self._draws)


def tensors_of(model: Module) -> Iterator[tuple[str, Tensor]]:
    """The parameters, and the buffers that training may change."""
    dense = (pair for pair in model.named_buffers() if pair[1].layout == torch.strided)
    return chain(model.named_parameters(), dense)


def as_array(tensor: Tensor) -> NDArray[Any]:
    """A copy that shares no memory with ``tensor``. Half precisions become float32."""
    halves = tensor.dtype in (torch.float16, torch.bfloat16)
    return tensor.detach().to("cpu", torch.float32 if halves else tensor.dtype, copy=True).numpy()


def _copy(model: Module) -> Module:
    values = [value for module in model.modules() for value in vars(module).values()]
    ready: dict[int, Any] = {}
    for value in chain.from_iterable(map(_leaves, values)):
        if isinstance(value, Graph | Laplacian | Tree):
            ready[id(value)] = value
        elif isinstance(value, Tensor) and not value.is_leaf:  # torch refuses to copy these
            ready[id(value)] = value.detach().clone()
        elif not isinstance(value, Module | Tensor) and not _can_copy(value, model):
            ready[id(value)] = value  # an open file, a lock, a logger
    return deepcopy(model, ready)


def _leaves(value: object) -> Iterator[object]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _can_copy(value: object, model: Module) -> bool:
    if value is None or isinstance(value, str | int | float):
        return True
    try:
        deepcopy(value, {id(module): module for module in model.modules()})
    except Exception:
        return False
    return True


def _equal(first: Any, second: Any) -> bool:
    if isinstance(first, tuple):
        return all(map(_equal, first, second))
    return bool(np.array_equal(first, second) if hasattr(first, "shape") else first == second)
