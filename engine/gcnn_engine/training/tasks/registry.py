"""The tasks that the Training tab and the command line offer, and `read_task`, which makes one.

This module imports no large library, so that a command's help can list them at once.
"""

from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple

from gcnn_engine import training
from gcnn_engine.base.errors import InputError, check_choice

if TYPE_CHECKING:
    from gcnn_engine.io.files import Source
    from gcnn_engine.training.tasks.task import Task


class TaskType(NamedTuple):
    """A task shown as ``label``, and made by ``make(source, graph, **options)``.

    The options are `read_task`'s. Unless it ``needs_file``, its data is the graph's attributes.
    """

    label: str
    make: Callable[..., "Task"]
    needs_file: bool = True


def _check_options(make: Callable[..., "Task"], options: dict[str, Any], but: str) -> None:
    if unused := sorted(options.keys() - (signature(make).parameters.keys() - {but})):
        raise InputError(f"This task does not take {' or '.join(unused)}. Leave that out.")


def _signals(source: Any, graph: Any, task: Any = None, **options: Any) -> "Task":
    from gcnn_engine.io.files import load
    from gcnn_engine.io.samples.read import TABLE_OPTIONS
    from gcnn_engine.training.tasks.signals import made_by

    reading = {key: options.pop(key) for key in ("target", *TABLE_OPTIONS) & options.keys()}
    _check_options(training.signal_task, options, but="names")
    reading["numeric"] = task and task == "regress"
    return made_by(partial(_read, load(source), graph, reading), task=task, **options)


def _read(file: Any, graph: Any, reading: dict[str, Any], chosen: Any) -> Any:
    from gcnn_engine.io.samples.read import read_samples

    return read_samples(file, graph, chosen=chosen, **reading)


def _nodes(_: None, graph: Any, target: Any = None, **options: Any) -> "Task":
    _check_options(training.node_task, options, but="label")
    return training.node_task(graph, target or None, **options)


TASKS = {
    "classify": TaskType("Classify", partial(_signals, task="classify")),
    "regress": TaskType("Regress", partial(_signals, task="regress")),
    "nodes": TaskType("The open graph's nodes", _nodes, needs_file=False),
}


def read_task(
    source: "Source | None", graph: Any = None, *, task: str | None = None, **options: Any
) -> "Task":
    """One of the `TASKS`, from the file ``source`` (None if it needs none) and a ``graph``.

    With no ``task``, the file's samples are classified or regressed, as their target suggests.
    The ``options`` are then those of `read_samples`, such as ``target``, and of `signal_task`.

    >>> from gcnn_engine.io.files import File
    >>> rows = "".join(f"{i % 7},{i % 5},{'ab'[i % 2]}\\n" for i in range(40))
    >>> made = read_task(File("trials.csv", f"left,right,group\\n{rows}".encode()))
    >>> made.graph.names.tolist(), made.classes.tolist()
    (['left', 'right'], ['a', 'b'])
    """
    if task is not None:
        check_choice("task", task, TASKS)
    if (task is None or TASKS[task].needs_file) == (source is None):
        data = "a file of samples" if source is None else "the graph's attributes, not a file"
        raise InputError(f"This task learns from {data}.")
    if task is None:
        return _signals(source, graph, **options)
    made = TASKS[task].make(source, graph, **options)
    made.kind = task
    return made
