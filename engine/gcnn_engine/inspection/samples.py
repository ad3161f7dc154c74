"""A model's inputs, in whatever form it takes them, as numbered samples on one graph."""

import inspect
from collections.abc import Mapping
from copy import copy
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import Module

from gcnn_engine.base.errors import InputError
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.signals import as_signal
from gcnn_engine.nn.network import Network

ONE_GRAPH = "Every sample must be on the same graph: a graph for each sample is a different task."


class ModelInputs:
    """``inputs`` is one argument, a tuple or a dict of them, or a PyG ``Data`` or ``Batch``.

    The *signal* is the first argument that holds real values for the nodes. Its shape gives the
    ``layout``: (nodes, channels) is a ``"single"`` sample, (samples, nodes, …) is ``"batched"``,
    and PyG's (samples × nodes, channels) is ``"stacked"``.
    """

    def __init__(self, inputs: Any, model: Module, graph: Graph, like: Tensor) -> None:
        ours = isinstance(model, Network)
        self._data, given = _arguments(inputs, model)
        self._values = {key: _tensor(value, graph, like, ours) for key, value in given.items()}
        self._device, self._n_nodes, n = like.device, graph.n_nodes, graph.n_nodes
        self.layout: Literal["single", "batched", "stacked"] = "single"
        self.count = 1
        self._key = next((key for key, value in self._values.items() if _is_real(value)), None)
        if ours and self._key is None:
            raise InputError("inputs must be an array of numbers.")
        if self._key is None:
            return
        signal = self._values[self._key]
        shape = tuple(signal.shape)
        rows_are_samples = isinstance(model, Network) and model.blueprint.in_channels == 1
        if shape[1:2] == (n,) and (shape != (n, n) or rows_are_samples):
            self.layout, self.count = "batched", shape[0]
        elif len(shape) == 2 and shape[0] % n == 0:
            self.layout, self.count = "stacked" if shape[0] > n else "single", shape[0] // n
        elif len(shape) == 1 and len(self._values) > 1 and shape != (n,):
            self._key = None  # the edges' weights, in a model that takes no features
        elif shape != (n,):
            raise InputError(
                f"The inputs have shape {shape}, but the graph has {n:,} nodes: expected "
                f"(samples, {n}, channels) or ({n}, channels). {ONE_GRAPH}"
            )
        if not self.count:
            raise InputError("The inputs hold no sample.")

    @property
    def has_signal(self) -> bool:
        return self._key is not None

    def signal(self, start: int, stop: int) -> Tensor | None:
        """What a pass over these samples is given. Only a batched layout can leave others out."""
        if self._key is None:
            return None
        whole: Tensor = self._values[self._key]
        return (whole[start:stop] if self.layout == "batched" else whole).to(self._device)

    def run(self, model: Module, start: int, stop: int, signal: Tensor | None = None) -> Tensor:
        """The model's output for these samples, with another ``signal`` if one is given."""
        values = {key: self._part(value, start, stop) for key, value in self._values.items()}
        if self._key is not None:  # a copy, because a model may change its input in place
            own = self.signal(start, stop) if signal is None else signal
            values[self._key] = None if own is None else own.clone()
        if self._data is not None:
            data = copy(self._data)
            for key, value in values.items():
                setattr(data, str(key), value)
            values = {0: data}
        named = {key: value for key, value in values.items() if isinstance(key, str)}
        output = first_tensor(model(*(v for k, v in values.items() if k not in named), **named))
        if output is None:
            raise InputError("The model returned no tensor.")
        return output

    def of_sample(self, tensor: Tensor, sample: int) -> Tensor:
        """The part that belongs to ``sample``, of any tensor from a pass over it."""
        if self.layout == "stacked" and tensor.ndim and len(tensor) % self.count == 0:
            tensor = tensor.unflatten(0, (self.count, -1))[sample]
            return tensor[0] if len(tensor) == 1 and tensor.ndim > 1 else tensor
        lone_node = self.layout == "single" and self._n_nodes == 1 and tensor.ndim == 2
        in_a_batch = tensor.ndim > 1 and len(tensor) == 1 and not lone_node
        return tensor[0] if in_a_batch else torch.atleast_1d(tensor)

    def gather(self, indices: list[int]) -> Tensor:
        """These samples' signals, as (samples, nodes, channels)."""
        assert self._key is not None
        whole: Tensor = self._values[self._key]
        if self.layout != "batched":
            whole = whole.unflatten(0, (self.count, -1))
        chosen = whole[indices]
        return chosen.reshape(*chosen.shape[:2], -1)

    def _part(self, value: Any, start: int, stop: int) -> Any:
        if not isinstance(value, Tensor):
            return value
        edges = [v.shape[1] for v in self._values.values() if _is_edge_index(v)]
        of_edges = _is_edge_index(value) or (value.ndim == 1 and len(value) in edges)
        sliced = self.layout == "batched" and value.layout == torch.strided and not of_edges
        sliced = sliced and value.shape[:1] == (self.count,)
        return (value[start:stop] if sliced else value).to(self._device)


def first_tensor(value: object) -> Tensor | None:
    """``value`` itself, or the first tensor among several results."""
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return next((each for each in value if isinstance(each, Tensor)), None)
    return value if isinstance(value, Tensor) else None


def is_data(value: object) -> bool:
    """Whether ``value`` is like PyTorch Geometric's ``Data``."""
    return hasattr(value, "edge_index") and hasattr(value, "keys")


def _arguments(inputs: Any, model: Module) -> tuple[Any, dict[int | str, Any]]:
    """The ``Data`` object if the model takes it whole, and the values by position or name."""
    if is_data(inputs):
        fields = {key: inputs[key] for key in sorted(inputs.keys(), key=lambda key: key != "x")}
        if listed := getattr(getattr(model, "signature", None), "param_dict", None):
            return None, dict(enumerate(map(fields.get, listed)))  # PyG's Sequential
        wanted = inspect.signature(model.forward).parameters
        if not {"x", "edge_index"} & set(wanted):
            tensors = {k: v for k, v in fields.items() if isinstance(v, Tensor) and k != "y"}
            return inputs, dict(tensors.items())
        needed = [name for name, p in wanted.items() if p.default is p.empty and p.kind < 2]
        return None, {name: fields.get(name) for name in wanted if name in (*fields, *needed)}
    if isinstance(inputs, Mapping):
        return None, dict(inputs)
    if isinstance(inputs, list) and inputs and is_data(inputs[0]):
        raise InputError("Join the Data objects first: Batch.from_data_list(samples).")
    return None, dict(enumerate(inputs if isinstance(inputs, tuple) else [inputs]))


def _tensor(value: Any, graph: Graph, like: Tensor, ours: bool) -> Any:
    """Arrays and tables become tensors, with real values in the model's precision."""
    # Another model may want a tensor of whole numbers as it is, to look up embeddings.
    converts = ours or not isinstance(value, Tensor)
    if isinstance(value, pd.DataFrame):
        by_columns = graph.names.isin(value.columns).all()
        value = as_signal(graph, value.T).T[..., None] if by_columns else as_signal(graph, value)
    elif sparse.issparse(value):
        value = value.toarray()
    if isinstance(value, np.ndarray | list):
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            raise InputError("inputs must hold real numbers.")
        value = torch.from_numpy(np.require(array, requirements=["C", "W"]))
    if not isinstance(value, Tensor):
        return value
    n = graph.n_nodes
    if value.layout != torch.strided and value.shape != (n, n):  # features, not an adjacency
        value = value.to_dense()
    counts = converts and n in value.shape[:2] and (ours or not _is_edge_index(value))
    return value.detach().to(like.dtype) if value.is_floating_point() or counts else value


def _is_real(value: object) -> bool:
    return isinstance(value, Tensor) and value.is_floating_point() and value.layout == torch.strided


def _is_edge_index(value: object) -> bool:
    whole = isinstance(value, Tensor) and value.dtype in (torch.int32, torch.int64)
    return whole and isinstance(value, Tensor) and value.ndim == 2 and len(value) == 2
