"""Constants, new tensors and the matrix product, on whichever device the input is."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor

from gcnn_engine.backends.registry import backend_for


class Constant:
    """An array that a layer needs on whichever device its input is.

    A module's buffer would be rounded for good by ``.float()``. This keeps the exact values, so
    that ``.double()`` gives full precision.
    """

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self._copies: dict[tuple[torch.device, torch.dtype], Tensor] = {}

    def like(self, x: Tensor, index: torch.dtype = torch.int64) -> Tensor:
        """On the device of ``x``: real numbers in its precision, whole numbers as ``index``."""
        key = device, dtype = x.device, x.dtype if self.array.dtype.kind == "f" else index
        if key not in self._copies:
            with torch.inference_mode(False):  # the copy may later be saved for a backward pass
                self._copies[key] = torch.from_numpy(self.array.copy()).to(device, dtype)
        return self._copies[key]

    def __deepcopy__(self, memo: object) -> "Constant":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.array,)


def empty(like: Tensor, *shape: int) -> Tensor:
    """A new tensor with the device and precision of ``like``."""
    return backend_for(like.device).empty(shape, like.dtype)


def matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    """``a @ b + bias`` for two matrices, of which ``a`` may be sparse."""
    return backend_for(a.device).matmul(a, b, bias)
