"""The options of `read_graph` as flags, for every command that reads a graph file."""

import argparse
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gcnn_engine.base.errors import InputError

if TYPE_CHECKING:
    from gcnn_engine.graphs.graph import Graph

_EITHER = {"action": argparse.BooleanOptionalAction}
_FLAGS: dict[str, dict[str, Any]] = {
    "kind": {"choices": ["edges", "matrix", "points"], "help": "what a table or an array holds"},
    "source": {"metavar": "COLUMN", "help": "where edges start"},
    "target": {"metavar": "COLUMN", "help": "where edges end"},
    "weight": {"metavar": "COLUMN", "help": "the weights of the edges"},
    "distances": _EITHER | {"help": "the weights are distances: turn them into similarities"},
    "directed": _EITHER | {"help": "whether an edge runs one way"},
    "symmetrize": {"choices": ["max", "mean", "sum"], "help": "how to join the two directions"},
    "bad_weights": {"choices": ["refuse", "abs", "drop"], "help": "for negative or missing ones"},
    "k": {"type": int, "help": "for points: the number of neighbours (default: 8)"},
    "metric": {"choices": ["euclidean", "cosine", "great-circle"], "help": "for points"},
    "variable": {"metavar": "NAME", "help": "the array of a .mat or .npz file"},
    "header": _EITHER | {"help": "whether the first row names the columns"},
    "separator": {"metavar": "CHARACTER", "help": "what stands between the cells of a row"},
    "decimal": {"choices": [".", ","], "metavar": "MARK", "help": "a point or a comma"},
    "sheet": {"metavar": "NAME", "help": "the sheet of a workbook"},
    "node_sheet": {"metavar": "NAME", "help": "the sheet that holds the node table"},
    "encoding": {"metavar": "NAME", "help": "of text files (default: utf-8)"},
}
_KEYWORD = re.compile(rf'\b({"|".join(_FLAGS)})=(?:"([^"]*)"|(True|False))')


def add_graph_arguments(parser: argparse.ArgumentParser, metavar: str, **options: Any) -> None:
    """A graph file or an example, with all that `read_from` needs."""
    about = "a graph file or an example's name"
    parser.add_argument("file", metavar=metavar, help=about, **options)
    parser.add_argument("--nodes", metavar="FILE", help="a table of node names and attributes")
    add_reading_flags(parser)


def add_reading_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading the file", "Needed only when a message asks for one."
    )
    for name, settings in _FLAGS.items():
        # Spelled out, because a lone letter would be taken for the K of a filter.
        flag = "--neighbours" if name == "k" else _flag(name)
        group.add_argument(flag, dest=name, **settings)
    group.add_argument(
        "--no-weight", dest="weight", action="store_const", const=False, help="ignore the weights"
    )


def names_a_file(arguments: argparse.Namespace) -> bool:
    """Whether ``arguments.file`` is neither left out nor an example. A file of that name wins."""
    from gcnn_engine.io.examples import EXAMPLES

    file = arguments.file
    if file is not None and (file not in EXAMPLES or Path(file).is_file()):
        return True
    if arguments.nodes or _given(arguments):
        raise InputError("--nodes and the flags for reading go with a graph file, not an example.")
    return False


def read_from(arguments: argparse.Namespace) -> Graph:
    """The graph of ``arguments.file``, which may name an example, and ``arguments.nodes``."""
    from gcnn_engine.io.examples import example
    from gcnn_engine.io.read import read_graph

    if not names_a_file(arguments):
        return example(arguments.file)
    try:
        return read_graph(arguments.file, arguments.nodes, **_given(arguments))
    except InputError as problem:
        raise InputError(for_terminal(str(problem))) from None


def for_terminal(message: str) -> str:
    """A message with Python's keywords as flags, and without a file's control characters.

    >>> for_terminal('Pass bad_weights="drop" or header=False.')
    'Pass --bad-weights drop or --no-header.'
    """

    def spell(found: re.Match[str]) -> str:
        name, text, truth = found.groups()
        if truth:
            return _flag(name if truth == "True" else f"no_{name}")
        return f"{_flag(name)} {repr(text) if text in '.,' else shlex.quote(text)}"

    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", _KEYWORD.sub(spell, message))


def _given(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _FLAGS if (value := getattr(arguments, name)) is not None}


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
