"""Other libraries' objects, recognised without importing those libraries."""

import sys
from typing import Any

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats


def is_instance(value: Any, module: str, name: str) -> bool:
    """`isinstance` with no import: whoever holds such an object has imported its library."""
    # Another thread may be halfway through that import.
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def detached(value: Any) -> Any:
    """A torch tensor, or a list of them, as numpy's or scipy's arrays. Anything else is unchanged.

    numpy itself refuses a tensor that requires a gradient, lies on a GPU or holds bfloat16.
    """
    if isinstance(value, list | tuple) and value and is_instance(value[0], "torch", "Tensor"):
        return [detached(each) for each in value]
    if not is_instance(value, "torch", "Tensor"):
        return value
    tensor = value.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    if "sparse" not in str(tensor.layout):
        return tensor.numpy()
    entries = tensor.to_sparse().coalesce()
    return sparse.coo_array((entries.values().numpy(), entries.indices().numpy()), tensor.shape)


def as_floats(value: Any) -> Floats:
    """``value`` as a float64 array, wherever it lies."""
    return np.asarray(detached(value), dtype=np.float64)
