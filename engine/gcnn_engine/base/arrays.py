"""The array types that pass through the engine, and how they are made read-only."""

from dataclasses import is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]

_CSR_PARTS = ("data", "indices", "indptr", "_shape")


class ReadOnlyCsr(sparse.csr_array):  # type: ignore[misc]
    """A CSR array that cannot change. Only `read_only` makes one: scipy's results are plain."""

    def __new__(cls, *arguments: Any, **options: Any) -> Any:
        return sparse.csr_array(*arguments, **options)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _CSR_PARTS:
            super().__setattr__(name, value)
        elif not np.array_equal(value, getattr(self, name)):  # scipy's own checks put them back
            raise ValueError("This matrix is read-only. Change a .copy() of it.")

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        """Other libraries convert through this, and may then tidy the result in place."""
        return super().asformat(format, copy=True)

    def __reduce__(self) -> tuple[Any, ...]:
        parts = self.data, self.indices, self.indptr
        return read_only, (sparse.csr_array(parts, self.shape), type(self))


def read_only[T](value: T, kind: type[ReadOnlyCsr] = ReadOnlyCsr) -> T:
    """``value`` itself, with its arrays locked: an array, a CSR array, or a record of them."""
    found: Any = value
    if isinstance(found, np.ndarray):
        found.flags.writeable = False
    elif isinstance(found, sparse.csr_array) and not isinstance(found, kind):
        found.sum_duplicates()  # scipy would otherwise sort it in place when it needs to
        read_only((found.data, found.indices, found.indptr))
        found.__class__ = kind
    elif isinstance(found, tuple) or is_dataclass(found):
        for part in found if isinstance(found, tuple) else vars(found).values():
            read_only(part)
    return value
