"""`read_task`: samples and their targets from a table, or from numpy's or MATLAB's arrays."""

from collections.abc import Sequence
from typing import Any

from gcnn_engine.io import files
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.files import Source
from gcnn_engine.training.tasks.sample_arrays import from_arrays, from_matlab, npz_arrays
from gcnn_engine.training.tasks.sample_table import from_table, samples_table
from gcnn_engine.training.tasks.signals import Aim, signal_task
from gcnn_engine.training.tasks.task import Task


def read_task(
    source: Source,
    graph: Any = None,
    *,
    target: str | Sequence[str] | None = None,
    ignore: Sequence[str] = (),
    task: Aim | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str = "utf-8",
    **options: Any,
) -> Task:
    """A table with a row a sample and a column a node, or an .npz or .mat file, as a `signal_task`.

    ``target`` names the column or array to predict, and is needed unless it is called target,
    label, class, outcome or y, or is the only one that could be. ``ignore`` leaves columns out.

    >>> from gcnn_engine.io.files import File
    >>> rows = "".join(f"{i % 7},{i % 5},{'ab'[i % 2]}\\n" for i in range(40))
    >>> made = read_task(File("trials.csv", f"left,right,group\\n{rows}".encode()))
    >>> made.graph.names.tolist(), made.classes.tolist()
    (['left', 'right'], ['a', 'b'])
    """
    file, graph = files.load(source), None if graph is None else as_graph(graph)
    targets = [target] if isinstance(target, str) else list(target or ())
    if file.suffix in (".npz", ".npy"):
        found = from_arrays(file, npz_arrays(file), graph, targets)
    elif file.suffix == ".mat":
        found = from_matlab(file, graph, targets, ignore, task)
    else:
        form: dict[str, Any] = {"separator": separator, "decimal": decimal, "sheet": sheet}
        table = samples_table(file, graph, targets, header, form | {"encoding": encoding})
        found = from_table(table, graph, targets, ignore, task)
    options = {"split": found.split, "names": found.names} | options
    made = signal_task(found.signals, found.targets, found.graph, task=task, **options)
    made.name, made.notices = file.name, (*found.notices, *made.notices)
    return made
