"""Signals: a value, or a row of values, for each node of a graph."""

from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.graphs.graph import Graph


def as_signal(graph: Graph, x: Any) -> Floats:
    """``x`` as a finite float array with a row for each node. Pandas objects align by name."""
    if isinstance(x, pd.Series | pd.DataFrame):
        x = _aligned(graph, x)
    values = np.asarray(detached(x))
    if values.dtype.kind not in "biufc":
        raise InputError("A signal must hold numbers.")
    bad = values.size - int(np.isfinite(values).sum())
    check_signal(graph, values.shape, bad, values.dtype.kind == "c")
    single = values.dtype in (np.float16, np.float32)
    return np.ascontiguousarray(values, dtype=np.float32 if single else np.float64)


def _aligned(graph: Graph, table: pd.Series | pd.DataFrame) -> Floats:
    if not table.index.is_unique:
        raise InputError("The signal's index names some nodes more than once.")
    missing = graph.names[~graph.names.isin(table.index)]
    if len(missing):
        raise InputError(
            f"The signal has no value for {counted(len(missing), 'node')}, such as "
            f"{missing.tolist()[0]!r}. Pandas signals align by node name; "
            "pass .to_numpy() to go by position."
        )
    try:
        single = all(dtype == np.float32 for dtype in np.ravel(table.dtypes))
        aligned = table.reindex(graph.names)
        return np.asarray(aligned.to_numpy(np.float32 if single else np.float64, na_value=np.nan))
    except (TypeError, ValueError):
        raise InputError("A signal must hold numbers.") from None


def check_signal(graph: Graph, shape: tuple[int, ...], bad: int, is_complex: bool) -> None:
    if len(shape) not in (1, 2) or shape[0] != graph.n_nodes:
        n = graph.n_nodes
        raise InputError(f"A signal must have shape ({n},) or ({n}, signals), not {shape}.")
    if is_complex:
        raise InputError("A signal must be real. Filter its real and imaginary parts separately.")
    if bad:
        raise InputError(
            f"The signal has {counted(bad, 'NaN or infinite value')}, which filtering would spread "
            "to the neighbours. Fill in the gaps first."
        )
