"""The page that a server gives each visitor."""

from functools import cache
from typing import Any, TypeGuard

import gcnn_engine as ge
from gcnn_engine.io.examples import EXAMPLES
from viz_gcnn.state.workspace import Workspace
from viz_gcnn.views.explorer import Explorer


@cache
def starting_graph(source: str, nodes: str | None = None) -> ge.Graph:
    """The file named on the server's command line, read once for all visitors."""
    return ge.read_graph(source, nodes=nodes)


def explorer_page(source: str | None = None, nodes: str | None = None) -> Any:
    """A new explorer on a file or an example. If the file is bad, the page says why."""
    try:
        workspace = Workspace(starting_graph(source, nodes) if is_file(source) else source)
    except ge.InputError as problem:
        workspace = Workspace()
        workspace.jobs.fail(problem, "graph")
    return Explorer(workspace).page()


def is_file(source: str | None) -> TypeGuard[str]:
    return source is not None and source not in EXAMPLES
