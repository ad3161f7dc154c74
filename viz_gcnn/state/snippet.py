"""A view as the few lines of Python that remake it."""

from collections.abc import Container
from typing import Any

from viz_gcnn.state.base import TabState
from viz_gcnn.state.settings import in_words


def python_for(
    view: str, state: TabState, arguments: str = "graph", given: Container[str] = ()
) -> str:
    """Code for a notebook cell that makes the class named ``view`` with the settings of ``state``.

    ``arguments`` come first in the call, and may use ``graph``. A comment names whatever is left
    out, but for the parameters that they have ``given``.
    """
    workspace = state.workspace
    if workspace.example:
        graph = f'graph = ge.example("{workspace.example}")'
    else:
        graph = (
            "# Your own files, or the two that the Graph tab downloads.\n"
            'graph = ge.read_graph("edges.csv", nodes="nodes.csv")'
        )
    name = workspace.node_name
    settings: dict[str, Any] = {"node_name": name if isinstance(name, int) else str(name)}
    settings |= {k: v for k, v in workspace.settings().items() if state.owner(k) is workspace}
    settings |= state.settings()
    parts = [arguments, *(f"{key}={value!r}" for key, value in settings.items())]
    call = f"view = vg.{view}({', '.join(parts)})"
    if len(call) > 88:
        call = "\n".join([f"view = vg.{view}(", *(f"    {part}," for part in parts), ")"])
    omitted = workspace.omitted() | state.omitted()
    if left_out := {str(what): None for key, what in omitted.items() if key not in given}:
        call = f"# This leaves out {in_words(list(left_out))}.\n{call}"
    return f"import gcnn_engine as ge\nimport viz_gcnn as vg\n\n{graph}\n{call}\nview"
