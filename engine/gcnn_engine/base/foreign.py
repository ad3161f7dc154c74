"""Other libraries' objects, recognised without importing those libraries."""

import sys
from typing import Any

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError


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
    check_indices(value)
    if not is_instance(value, "torch", "Tensor"):
        return value
    tensor = value.detach().cpu()
    if tensor.is_floating_point() and tensor.element_size() < 4:
        tensor = tensor.float()
    if "sparse" not in str(tensor.layout):
        return tensor.numpy()
    entries = tensor.to_sparse().coalesce()
    return sparse.coo_array((entries.values().numpy(), entries.indices().numpy()), tensor.shape)


def check_indices(value: Any) -> None:
    """Refuse a sparse matrix, scipy's or torch's, whose indices point outside it.

    Neither library checks them all, and compiled code that follows them would crash the process.
    """
    if is_instance(value, "torch", "Tensor"):
        kind = str(value.layout).removeprefix("torch.sparse_")
        if kind == "coo":
            _check_range(value._indices(), value.shape)
        elif kind in ("csr", "bsr"):
            _check_tensor(value, value.crow_indices(), value.col_indices(), 1)
        elif kind in ("csc", "bsc"):
            _check_tensor(value, value.ccol_indices(), value.row_indices(), -1)
    elif sparse.issparse(value) and value.format == "coo":
        _check_range(value.coords, value.shape)
    elif sparse.issparse(value) and value.format in ("csr", "csc", "bsr"):
        shape = np.array((1, *value.shape)[-2:]) // getattr(value, "blocksize", 1)
        sides = shape[::-1] if value.format == "csc" else shape
        check_compressed(value.indptr, value.indices, len(value.data), sides)


def check_compressed(starts: Any, indices: Any, n_values: int, shape: Any) -> None:
    """`check_indices` for the arrays or tensors of a CSR matrix of this ``shape``."""
    fits = starts.shape[-1] == shape[0] + 1 and indices.shape[-1] == n_values
    if not fits or (
        (starts[..., 0] != 0).any()
        or (starts[..., -1] > n_values).any()
        or (starts[..., 1:] < starts[..., :-1]).any()
    ):
        raise InputError("The sparse matrix is damaged: its row pointers do not fit its entries.")
    _check_range([indices], shape[1:])


def _check_tensor(value: Any, starts: Any, indices: Any, order: int) -> None:
    if value.is_cpu:  # numpy's calls cost a fraction of torch's, and a training step makes these
        starts, indices = starts.numpy(), indices.numpy()
    first, entries = starts.ndim - 1, value.values().shape  # any axes before the first are batches
    block = entries[first + 1 : first + 3] if "_bs" in str(value.layout) else (1, 1)
    shape = [size // side for size, side in zip(value.shape[first:], block, strict=False)]
    check_compressed(starts, indices, entries[first], shape[::order])


def _check_range(indices: Any, sizes: Any) -> None:
    for index, size in zip(indices, sizes, strict=False):
        if index.shape[-1] and not 0 <= int(index.min()) <= int(index.max()) < size:
            raise InputError(
                f"The sparse matrix is damaged: it has an index outside 0 to {size - 1:,}."
            )


def as_floats(value: Any) -> Floats:
    """``value`` as a float64 array, wherever it lies."""
    return np.asarray(detached(value), dtype=np.float64)
