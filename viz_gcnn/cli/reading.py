"""The flags of `read_graph`, for every command that reads a graph file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from gcnn_engine.base.errors import InputError
from gcnn_engine.io.options import Options
from viz_gcnn.cli.flags import Given, flag, flags_of, group

if TYPE_CHECKING:
    from gcnn_engine.graphs.graph import Graph

type Source[T] = Annotated[T, Parameter(help="A graph file, or an example's name.")]

ReadingFlags: Any = group(
    "Reading the file",
    {"nodes": flag(str, "A table of node names and attributes.")}
    | flags_of(Options)
    | {"no_weight": flag(bool, "Ignore the weights.", negative=())},
    "Most are needed only when a message asks for one.",
)


def names_a_file(source: str | None, flags: Given | None) -> bool:
    """Whether ``source`` is neither left out nor an example, which would take no ``flags``."""
    from gcnn_engine.io.examples import EXAMPLES

    if source is not None and (source not in EXAMPLES or Path(source).is_file()):
        return True
    if flags:
        raise InputError("--nodes and the flags for reading go with a graph file, not an example.")
    return False


def read_from(source: str, flags: Given | None = None) -> Graph:
    """The graph in the file ``source``, read as the ``flags`` say, or the example of that name."""
    from gcnn_engine.io.examples import example
    from gcnn_engine.io.read import read

    if not names_a_file(source, flags):
        return example(source)
    options = dict(flags or {})
    if options.pop("no_weight", False):
        options["weight"] = False
    nodes = options.pop("nodes", None)
    return read(source, nodes, Options(**options)).graph  # the commands print its notices
