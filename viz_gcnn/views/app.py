"""The page that a server gives each visitor."""

from functools import cache
from typing import Any

import panel as pn

import gcnn_engine as ge
from gcnn_engine.io.examples import EXAMPLES
from gcnn_engine.io.options import Options
from gcnn_engine.io.read import read
from viz_gcnn.state.workspace import OPENING, Workspace
from viz_gcnn.threads import share_the_cores
from viz_gcnn.views import access
from viz_gcnn.views.explorer import Explorer


def explorer_page(source: str | None = None, nodes: str | None = None) -> Any:
    """A new explorer on an example, or on files named on the server's command line.

    If they are bad, the page opens on an example and says why. Visitors from other computers get
    nothing, unless the server was told to share.
    """
    if not access.restrict(access.origins_on_command_line()):
        pn.state.set_response_status(403)
        return pn.pane.Str(access.REFUSAL)
    share_the_cores()
    try:
        workspace = Workspace(source if source in (None, *EXAMPLES) else _read(source, nodes))
    except ge.InputError as problem:
        workspace = Workspace()
        workspace.jobs.fail(problem, OPENING)
    return Explorer(workspace).page()


@cache
def _read(source: str, nodes: str | None) -> ge.Graph:
    return read(source, nodes, Options()).graph  # the page shows its notices
