"""How a page's graphs outlast a reload."""

from gcnn_engine.base.errors import InputError
from viz_gcnn.state.sessions import SESSIONS
from viz_gcnn.state.workspace import Workspace

_GONE = (
    "The server no longer has the graphs that you opened here. It keeps them for up to ten "
    "minutes after a page closes. Drop your files on the Graph tab again."
)


class KeptGraphs:
    """Leaves the graphs of ``workspace`` in the session store, beside the Training tab's runs."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._token = workspace, ""

    def register(self) -> str:
        """The token by which a reloaded page finds this one; empty while it has nothing to lose."""
        workspace = self._workspace
        if not self._token and any(each.origin for each in workspace.graphs):
            self._token = SESSIONS.register(
                lambda: [{"graphs": workspace.graphs, "opened": workspace.opened}]
            )
        return self._token

    def restore(self, token: str, reopen: bool) -> bool:
        """List the graphs of the page that had this ``token``, and say whether they were found.

        With ``reopen``, the graph that was open there is opened here.
        """
        workspace = self._workspace
        match SESSIONS.claim(token):
            case [{"graphs": graphs, "opened": opened}]:
                workspace.take_over(graphs)
                if reopen:
                    workspace.show(opened)
                return True
        return False

    def report_loss(self) -> None:
        """Tell the user that their token found nothing."""
        self._workspace.jobs.fail(InputError(_GONE))

    def close(self) -> None:
        """The page has gone. Its graphs are held a while, in case it comes back."""
        SESSIONS.close(self._token)
