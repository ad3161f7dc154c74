"""`read_samples`: signals and their targets from a table, or from numpy's or MATLAB's arrays."""

from collections.abc import Sequence
from typing import Any

from gcnn_engine.base.errors import InputError
from gcnn_engine.io import files
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.samples.arrays import from_arrays, from_matlab, npz_arrays
from gcnn_engine.io.samples.frames import Samples
from gcnn_engine.io.samples.roles import Choices, several
from gcnn_engine.io.samples.table import from_table, samples_table, upright

#: The keywords that say how a table is written.
TABLE_OPTIONS = ("header", "separator", "decimal", "sheet", "encoding", "transpose")


def read_samples(
    source: files.Source,
    graph: Any = None,
    *,
    target: str | Sequence[str] | None = None,
    chosen: Choices | None = None,
    numeric: bool | None = None,
    transpose: bool | None = None,
    **form: Any,
) -> Samples:
    """The samples in ``source``: a table with a row a sample, or an .npz or .mat file.

    Columns are matched to the nodes of ``graph``, as ``chosen``. ``target`` names the columns or
    the array to predict, which are read as numbers if ``numeric``. ``transpose`` says that the
    table's rows are the nodes. None finds any of these out. ``form`` holds the other
    `TABLE_OPTIONS`, as for `read_graph`.
    """
    file, graph = files.load(source), None if graph is None else as_graph(graph)
    targets, chosen = several(target), chosen or Choices()
    if transpose and file.suffix in (".npz", ".npy", ".mat"):
        raise InputError(f"Only a table can be turned round. Save X in {file.name} transposed.")
    if file.suffix in (".npz", ".npy"):
        return from_arrays(file, npz_arrays(file), graph, targets, chosen)
    if file.suffix == ".mat":
        return from_matlab(file, graph, targets, chosen, numeric)
    table = upright(samples_table(file, graph, targets, **form), graph, targets, transpose)
    return from_table(table, graph, targets, chosen, numeric)
