"""The flags that make a task and its settings, for every command that trains."""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from gcnn_engine.base.errors import InputError, Message, Remedy
from gcnn_engine.io.options import NONE, Options
from gcnn_engine.training.tasks.options import SplitOptions
from gcnn_engine.training.tasks.registry import TASKS, read_task
from viz_gcnn.cli.flags import Given, app_of, choices, flag, flags_of, group, parse, spell
from viz_gcnn.cli.printing import progress_bar, warn
from viz_gcnn.cli.reading import ReadingFlags, read_from

if TYPE_CHECKING:
    from gcnn_engine.graphs.graph import Graph
    from gcnn_engine.training.settings import Settings
    from gcnn_engine.training.tasks.task import Task

_DATA = (
    "A table, .npz or .mat of samples; or digits, karate, mnist, 20news, cora, citeseer, pubmed."
)
SUITED = "The defaults are chosen to suit the data."

type Data = Annotated[str, Parameter(help=_DATA)]

DataFlags: Any = group(
    "Your own data",
    {
        "graph": flag(str, "A graph file. By default it is built from the training samples."),
        "graph_flags": flag(
            str, "For reading it: those of check, quoted.", allow_leading_hyphen=True
        ),
        "k": flag(int, "Of a graph built from the samples; 8 by default.", name="--neighbours"),
        "task": flag(str, "By default, as the target suggests." + choices(TASKS)),
        "target": flag(list[str], "The column to predict. Repeat it for several."),
        "objective": flag(
            str, "For a task on nodes." + choices(["classes", "labels", "quantities"])
        ),
        "features": flag(
            list[str], f"The only columns to learn from, or {NONE}.", consume_multiple=1
        ),
        "include": flag(list[str], "A column to keep, whatever it looks like. May be repeated."),
        "ignore": flag(list[str], "A column to leave out. May be repeated."),
        "seed": flag(int, "Decides which samples are held out.", name="--split-seed"),
        "per_class": flag(int, "For a task on nodes: the labels of each class to train on."),
        "scale": flag(bool, "Whether to centre and scale the signals, as by default."),
        "fold_case": flag(bool, "Whether labels that differ only in case are one class."),
    }
    | flags_of(SplitOptions)
    | {"transpose": flag(bool, "Whether the table's rows are the nodes.")}
    | flags_of(Options, ["header", "separator", "decimal", "sheet", "encoding"]),
)


def task_from(data: str, flags: Given | None) -> Task:
    """The task in the file ``data``, made as the `DataFlags` say, or the task of that name."""
    from gcnn_engine.papers.named import NAMED
    from gcnn_engine.training import digits_task, karate_task

    options = dict(flags or {})
    file, reading = options.pop("graph", None), options.pop("graph_flags", "")
    with progress_bar():
        if data in ("digits", "karate", *NAMED):
            if options not in ({}, {"seed": 0}) or (file and data != "digits"):
                raise InputError(
                    f"{data} has its own target, split and graph. For a file, use ./{data}"
                )
            if data == "digits":
                return digits_task(_graph(file, reading) if file else None)
            return karate_task() if data == "karate" else NAMED[data].task()
        if (entry := TASKS.get(options.get("task", ""))) and not entry.needs_file:
            # The data is the node table of --graph, or else a graph that has attributes.
            graph = _graph(file, reading, nodes=data) if file else _graph(data, reading)
            return read_task(None, graph, **options)
        if reading and not file:
            raise InputError("--graph-flags says how to read a graph. Give one with --graph.")
        return read_task(data, _graph(file, reading) if file else None, **options)


def settings_from(data: str, task: Task, flags: Given | None) -> Settings:
    """The settings that suit ``data``, which made ``task``, with the ``flags`` in their place."""
    from gcnn_engine.papers.named import NAMED
    from gcnn_engine.training import suggested

    return replace(NAMED[data].settings if data in NAMED else suggested(task), **flags or {})


def _graph(file: str, flags: str, **more: str) -> Graph:
    """The graph of ``--graph``. Its questions are answered inside ``--graph-flags``."""

    def read(*, reading: ReadingFlags = None) -> Any:
        return read_from(file, (reading or {}) | more)

    def inside(remedy: Remedy) -> str:
        return f"--graph-flags={shlex.quote(f'{flags} {spell(remedy)}'.strip())}"

    app = app_of({})
    app.help_flags = app.version_flags = ()
    app.default(read)
    try:
        graph: Graph = parse(app, flags)()
    except InputError as problem:
        raise InputError(problem.message.worded(inside)) from None
    warn(*(notice.worded(inside) for notice in graph.notices if isinstance(notice, Message)))
    return graph
