"""The arrays and tables in an HDF5 file: plain ones, pandas' and MATLAB's. Nothing is unpickled."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.extras import optional
from gcnn_engine.io import files
from gcnn_engine.io.files import File

_SAVE_AGAIN = "Save it with to_parquet or to_csv."


def hdf5_arrays(file: File) -> dict[str, Any]:
    """Each dense array, sparse matrix and DataFrame, under its path."""
    h5py = optional("h5py", f"{file.name} is an HDF5 file, and reading it")
    try:
        root = h5py.File(io.BytesIO(file.data))
    except (OSError, ValueError):
        raise InputError(f"{file.name} is a damaged or cut-off HDF5 file. Get it again.") from None
    with files.parsing(file, "HDF5"), root:
        # These could make the library open other files, which an upload must never do.
        if root.visititems_links(lambda _, link: isinstance(link, h5py.ExternalLink) or None):
            raise InputError(f"{file.name} links to other files. Save its arrays in one.")
        items: dict[str, Any] = {"": root}
        root.visititems(items.__setitem__)
        sets = [item for item in items.values() if isinstance(item, h5py.Dataset)]
        if any(item.external or item.is_virtual for item in sets):
            raise InputError(f"{file.name} links to other files. Save its arrays in one.")
        if any(item.compression == "unknown" for item in sets):
            raise InputError(f"{file.name} is compressed by a plug-in. Save it with gzip, or none.")
        size = sum(item.nbytes for item in sets if item.shape)
        files.check_bytes(file.name, size, files.MAX_UNPACKED_BYTES, "unpacks to")
        return dict(_contents(file, items))


def _contents(file: File, items: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    done = ["#"]  # MATLAB's own groups, and those that were read whole
    for path, item in items.items():
        if path.startswith(tuple(done)):
            continue
        value = None
        parts: tuple[Any, ...]
        if hasattr(item, "dtype"):
            value = _array(item) if item.shape else None
        elif _attribute(item, "pandas_type").startswith("frame"):
            value = _frame(f"{path!r} in {file.name}", item)
        elif "MATLAB_sparse" in item.attrs:
            parts = tuple(item[key][()] if key in item else [] for key in ("data", "ir", "jc"))
            value = sparse.csc_array(parts, (int(item.attrs["MATLAB_sparse"]), len(parts[2]) - 1))
        elif {"data", "indices", "indptr"} <= set(item) and "shape" in item.attrs:
            by_column = "csc" in _attribute(item, "encoding-type") + _attribute(item, "format")
            parts = tuple(item[key][()] for key in ("data", "indices", "indptr"))
            make = sparse.csc_array if by_column else sparse.csr_array
            value = make(parts, tuple(item.attrs["shape"]))
        if value is not None:
            done.append(f"{path}/" if path else "")
            # MATLAB's users know a struct's field as G.W.
            yield path.replace("/", ".") if "MATLAB_class" in item.attrs else path, value


def _attribute(item: Any, name: str) -> str:
    value = item.attrs.get(name, "")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _array(item: Any) -> Any:
    """Numbers, text or a table, or None for anything else."""
    values, matlab = item[()], _attribute(item, "MATLAB_class")
    if {"MATLAB_empty", "MATLAB_object_decode"} & set(item.attrs):
        return None
    if matlab == "char":
        return np.array(["".join(map(chr, row)).strip() for row in values.T], dtype=object)
    if matlab == "cell":
        cells = [item.file[reference] for reference in values.ravel()]
        if any(_attribute(cell, "MATLAB_class") != "char" for cell in cells):
            return None
        texts = ["" if text is None else "".join(text) for text in map(_array, cells)]
        return np.array(texts, dtype=object)
    if values.dtype.names and not matlab:
        return pd.DataFrame({name: _decoded(values[name]) for name in values.dtype.names})
    if values.dtype.kind in "biuf":
        return values.T.squeeze() if matlab else values
    return _decoded(values) if all(isinstance(cell, bytes) for cell in values.flat) else None


def _decoded(values: Any) -> Any:
    is_text = values.dtype.kind in "SO"
    return np.char.decode(values.astype("S")).astype(object) if is_text else values


def _frame(name: str, group: Any) -> pd.DataFrame:
    """What ``to_hdf`` writes by default: an index, and the columns in blocks of one type."""
    if "table" in group:
        raise InputError(f"{name} is in pandas' table format, which is not read. {_SAVE_AGAIN}")
    if any(getattr(item, "dtype", None) == "O" for item in group.values()):
        raise InputError(
            f"{name} has text or other objects, which pandas pickles. A pickle could run code, "
            f"and is never opened. {_SAVE_AGAIN}"
        )
    if "axis0" not in group or "axis1" not in group:
        raise InputError(f"{name} has an index of several levels, which is not read. {_SAVE_AGAIN}")

    def read(key: str) -> Any:
        kind = _attribute(group[key], "kind") or _attribute(group[key], "value_type")
        values, unit = group[key][()], kind[11:13].rstrip(",]") or "ns"
        return values.astype(f"M8[{unit}]") if kind.startswith("datetime64") else _decoded(values)

    blocks = [key.removesuffix("items") for key in group if key.endswith("_items")]
    parts = [
        pd.DataFrame(read(f"{block}values"), columns=read(f"{block}items")) for block in blocks
    ]
    frame, index = pd.concat(parts, axis=1)[read("axis0")], pd.Index(read("axis1"))
    return frame if index.equals(frame.index) else frame.set_axis(index)
