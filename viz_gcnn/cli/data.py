"""The data and the settings of a run as flags, for every command that trains."""

import argparse
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.progress import listen
from viz_gcnn.cli.reading import add_reading_flags, for_terminal, read_from

if TYPE_CHECKING:
    from gcnn_engine.graphs.graph import Graph
    from gcnn_engine.training.settings import Settings
    from gcnn_engine.training.tasks.task import Task

_EITHER = {"action": argparse.BooleanOptionalAction}
_COLUMNS = {"action": "append", "metavar": "COLUMN"}
#: These go to `read_task` under their own names.
_TABLE: dict[str, dict[str, Any]] = {
    "target": _COLUMNS | {"help": "what to predict; repeat it to regress several"},
    "ignore": _COLUMNS | {"help": "a column to leave out; may be repeated"},
    "task": {
        "choices": ["classify", "regress", "nodes"],
        "help": "default: as the target suggests",
    },
    "scale": _EITHER | {"help": "centre and scale the signals (default: yes)"},
    "fold_case": _EITHER | {"help": "whether labels that differ only in case are one class"},
    "header": _EITHER | {"help": "whether the first row names the columns"},
    "separator": {"metavar": "CHARACTER", "help": "what stands between the cells of a row"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "a point or a comma"},
    "sheet": {"metavar": "NAME", "help": "the sheet of a workbook"},
    "encoding": {"metavar": "NAME", "help": "of a text file (default: utf-8)"},
}
_SETTINGS: dict[str, dict[str, Any]] = {
    "epochs": {"type": int, "metavar": "N", "help": "passes through the training samples"},
    "seed": {"type": int, "metavar": "S", "help": "of the weights, batches and coarsening"},
    "architecture": {"metavar": "LAYERS", "help": "such as GC32-P4-GC64-P4-FC512"},
    "K": {"type": int, "help": "terms of each filter, which reach K−1 hops"},
    "family": {"metavar": "NAME", "help": "chebyshev, gcn, spline, nonparametric, …"},
    "method": {"metavar": "NAME", "help": "how to coarsen: graclus, two-hop, …"},
    "optimizer": {"choices": ["adam", "sgd"]},
    "learning_rate": {"type": float, "metavar": "RATE"},
    "weight_decay": {"type": float, "metavar": "AMOUNT"},
    "dropout": {"type": float, "metavar": "SHARE"},
    "batch_size": {"type": int, "metavar": "N"},
    "keep": {
        "choices": ["last", "best"],
        "help": "the weights to keep: best is by validation loss",
    },
    "device": {"metavar": "NAME", "help": "auto, cpu or cuda"},
}
_SPELLINGS = {
    "resume=True": "--resume",
    "overwrite=True": "--overwrite",
    "fold_case=True": "--fold-case",
    "fold_case=False": "--no-fold-case",
    'task="classify"': "--task classify",
    'task="regress"': "--task regress",
}


def add_data_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a table, .npz or .mat of samples; or digits, karate, mnist, 20news, cora, citeseer, "
        "pubmed",
    )
    group = parser.add_argument_group("your own data")
    group.add_argument("--graph", metavar="FILE", help="default: built from the training samples")
    group.add_argument(
        "--graph-flags", default="", metavar="'FLAGS'", help="for reading it, as in `check`"
    )
    group.add_argument(
        "--neighbours", type=int, default=8, metavar="N", help="of a graph built from the samples"
    )
    group.add_argument(
        "--split-seed", type=int, default=0, metavar="S", help="which samples are held out"
    )
    group.add_argument(
        "--per-class", type=int, metavar="N", help="for --task nodes: labels to train on"
    )
    _add(group, _TABLE)


def add_settings_flags(parser: argparse.ArgumentParser, without: tuple[str, ...] = ()) -> None:
    group = parser.add_argument_group("the network", "The defaults are chosen to suit the data.")
    _add(group, {name: options for name, options in _SETTINGS.items() if name not in without})


def task_from(arguments: argparse.Namespace) -> Task:
    from gcnn_engine.papers.named import NAMED
    from gcnn_engine.training import digits_task, karate_task, read_task

    name, options = arguments.data, _given(arguments, _TABLE)
    if name in ("digits", "karate", *NAMED):
        if options or arguments.split_seed or (arguments.graph and name != "digits"):
            raise InputError(
                f"{name} has its own target, split and graph. For a file, use ./{name}"
            )
        if name == "digits":
            return digits_task(_graph(arguments, arguments.graph) if arguments.graph else None)
        return karate_task() if name == "karate" else NAMED[name].task()
    if arguments.task == "nodes":
        return _node_task(arguments)
    graph = _graph(arguments, arguments.graph) if arguments.graph else None
    return read_task(name, graph, k=arguments.neighbours, seed=arguments.split_seed, **options)


def settings_from(
    arguments: argparse.Namespace, task: Task, without: tuple[str, ...] = ()
) -> Settings:
    from gcnn_engine.papers.named import NAMED
    from gcnn_engine.training import suggested

    usual = NAMED[arguments.data].settings if arguments.data in NAMED else suggested(task)
    given = _given(arguments, {name: None for name in _SETTINGS if name not in without})
    return replace(usual, **given)


@contextmanager
def terminal() -> Iterator[None]:
    """Show the engine's progress as a bar on stderr, and word its errors in terms of flags."""
    from tqdm import tqdm

    form = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    bar = tqdm(total=1, bar_format=form, leave=False, delay=0.5, mininterval=0.5)

    def show(stage: str, fraction: float | None) -> None:
        if not stage.startswith("Evaluating"):
            bar.set_description_str(for_terminal(stage), refresh=False)
            bar.update(min(fraction or 0, 1) - bar.n)

    try:
        with bar, listen(show):
            yield
    except InputError as problem:
        raise InputError(as_flags(str(problem))) from None


def as_flags(message: str) -> str:
    for keyword, flag in _SPELLINGS.items():
        message = message.replace(keyword, flag)
    return for_terminal(message)


def _node_task(arguments: argparse.Namespace) -> Task:
    """DATA is the node table of --graph, or else a graph file that has attributes."""
    from gcnn_engine.training import node_task

    files = (arguments.graph, arguments.data) if arguments.graph else (arguments.data,)
    if len(arguments.target or ()) != 1:
        raise InputError("Name the attribute that holds the nodes' classes with --target.")
    return node_task(
        _graph(arguments, *files),
        arguments.target[0],
        ignore=arguments.ignore or (),
        per_class=arguments.per_class,
        seed=arguments.split_seed,
    )


def _graph(arguments: argparse.Namespace, file: str, nodes: str | None = None) -> Graph:
    parser = argparse.ArgumentParser("--graph-flags", add_help=False)
    add_reading_flags(parser)
    flags = shlex.split(arguments.graph_flags)
    try:
        return read_from(parser.parse_args(flags, argparse.Namespace(file=file, nodes=nodes)))
    except InputError as problem:
        where = " Flags for the graph go inside --graph-flags='…'." * (" --" in str(problem))
        raise InputError(f"{problem}{where}") from None


def _add(group: Any, flags: dict[str, dict[str, Any]]) -> None:
    for name, options in flags.items():
        short = [f"-{name}"] if len(name) == 1 else []
        group.add_argument(*short, "--" + name.replace("_", "-"), **options)


def _given(arguments: argparse.Namespace, flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name in flags if (value := getattr(arguments, name, None)) is not None}
