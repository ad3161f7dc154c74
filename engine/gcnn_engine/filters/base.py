"""What every filter family has in common: applying it, its kernel and its response."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.foreign import as_floats
from gcnn_engine.base.limits import MAX_FLOAT32_TERMS
from gcnn_engine.graphs.laplacian import Laplacian, check_laplacian
from gcnn_engine.graphs.signals import as_signal, check_signal

if TYPE_CHECKING:
    from torch import Tensor

#: Maps an array of eigenvalues to the gain at each.
type Response = Callable[[Floats], ArrayLike]


class Filter(ABC):
    """A function g of the Laplacian: y = g(L)x."""

    @property
    def reach(self) -> int | None:
        """The number of hops beyond which a kernel is exactly zero; None if there is no limit."""
        return None

    def apply(self, lap: Laplacian, x: Any) -> Any:
        """Filter ``x``, of shape (nodes,) or (nodes, signals), on the Laplacian ``lap``.

        The result has the type of ``x``: numpy, pandas (aligned by node name) or torch (on its
        device). float32 stays float32; integers become float64.
        """
        check_laplacian(lap)
        torch, long = sys.modules.get("torch"), (self.reach or 0) >= MAX_FLOAT32_TERMS
        if torch and isinstance(x, torch.Tensor):
            check_signal(lap.graph, tuple(x.shape), int((~x.isfinite()).sum()), x.is_complex())
            block = x if x.dtype == torch.float32 and not long else x.double()
            out = self._filter_tensor(lap, block if x.ndim == 2 else block[:, None]).reshape_as(x)
            return out.to(x.dtype) if x.is_floating_point() else out
        values = as_signal(lap.graph, x)
        block = as_floats(values) if long else values
        y = self._filter(lap, block if block.ndim == 2 else block[:, None])
        y = y.astype(values.dtype, copy=False).reshape(values.shape)
        if isinstance(x, pd.Series):
            return pd.Series(y, index=lap.graph.names, name=x.name)
        if isinstance(x, pd.DataFrame):
            return pd.DataFrame(y, index=lap.graph.names, columns=x.columns)
        return y

    def localize(self, lap: Laplacian, node: int) -> Floats:
        """The (nodes,) kernel g(L)δ on ``lap``, centred on the node at position ``node``."""
        check_laplacian(lap)
        impulse = np.zeros((lap.n_nodes, 1))
        impulse[lap.graph.check_node(node)] = 1
        return self._filter(lap, impulse)[:, 0]

    @abstractmethod
    def response(self, lap: Laplacian, eigenvalues: ArrayLike) -> Floats:
        """The gain on ``lap`` at each of ``eigenvalues``, in their shape."""

    @abstractmethod
    def _filter(self, lap: Laplacian, x: Floats) -> Floats:
        """Filter a checked, C-contiguous (nodes, signals) block, in its precision."""

    def _filter_tensor(self, lap: Laplacian, x: "Tensor") -> "Tensor":
        """Filter a checked (nodes, signals) tensor. Unless overridden, the CPU does the work."""
        from gcnn_engine.filters.host import on_host

        return on_host(x, lambda block: self._filter(lap, block))


def coefficients(name: str, given: ArrayLike) -> Floats:
    """A read-only copy of a filter's parameters, checked to be a list of finite numbers."""
    problem = InputError(f"{name} must be a non-empty list of finite numbers.")
    try:
        values = as_floats(given).copy()
    except (TypeError, ValueError):
        raise problem from None
    if values.ndim != 1 or not values.size or not np.isfinite(values).all():
        raise problem
    values.setflags(write=False)
    return values


def gains_of(response: Response, eigenvalues: Floats) -> Floats:
    """``response`` at each of ``eigenvalues``, checked to be one finite number each."""
    try:
        gains = as_floats(response(eigenvalues))
    except (TypeError, ValueError) as problem:
        raise InputError(
            f"The response failed on an array of eigenvalues ({problem}). "
            "Write it with numpy's functions, such as np.exp and np.where."
        ) from problem
    if gains.shape not in ((), eigenvalues.shape) or not np.isfinite(gains).all():
        raise InputError("The response must give one finite gain for each eigenvalue.")
    return np.broadcast_to(gains, eigenvalues.shape)
