"""`read_samples`: signals and their targets from a table, or from numpy's or MATLAB's arrays."""

from collections.abc import Sequence
from typing import Any

from gcnn_engine.io import files
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.samples.arrays import from_arrays, from_matlab, npz_arrays
from gcnn_engine.io.samples.table import Samples, from_table, samples_table

#: The keywords that say how a table is written.
TABLE_OPTIONS = ("header", "separator", "decimal", "sheet", "encoding")


def read_samples(
    source: files.Source,
    graph: Any = None,
    *,
    target: str | Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    numeric: bool | None = None,
    **form: Any,
) -> Samples:
    """The samples in ``source``: a table with a row a sample, or an .npz or .mat file.

    Columns are matched to the nodes of ``graph``, but for those to ``ignore``. ``target`` names
    the columns or the array to predict, which are read as numbers if ``numeric``; None finds
    either out. ``form`` holds any of the `TABLE_OPTIONS`, as for `read_graph`.
    """
    file, graph = files.load(source), None if graph is None else as_graph(graph)
    targets = [target] if isinstance(target, str) else list(target or ())
    if file.suffix in (".npz", ".npy"):
        return from_arrays(file, npz_arrays(file), graph, targets)
    if file.suffix == ".mat":
        return from_matlab(file, graph, targets, ignore, numeric)
    return from_table(samples_table(file, graph, targets, **form), graph, targets, ignore, numeric)
