"""What a page shows between the opening of a graph and its own result for that graph."""

from collections.abc import Callable
from typing import Any

import param

from gcnn_engine.graphs.graph import Graph
from viz_gcnn.views.base import View


def meanwhile(
    view: View,
    choice: param.Parameter[Any],
    page: str,
    result_graph: Callable[[], Graph | None],
    blank: Callable[[], None],
) -> None:
    """Call ``blank`` when the page is in sight and its result is missing or of another graph.

    Otherwise slow, failed or cancelled work would leave the last graph's picture under a new name.
    """
    state, workspace = view.state, view.workspace

    def update() -> None:
        in_sight = state.active and getattr(state, str(choice.name)) == page
        if in_sight and result_graph() is not workspace.graph:
            blank()

    view.draw(update, workspace.param.graph, state.param.active, choice)
