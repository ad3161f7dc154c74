"""The browser tab's memory of its run, which outlasts a reload."""

from typing import Any

from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import session
from viz_gcnn.views.base import View
from viz_gcnn.views.components import RunToken


def remembering(view: View, state: TrainingState) -> Any:
    """An unseen part of ``view`` that stores the token of ``state``, and restores it by that."""
    memory = RunToken(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]

    def find() -> None:
        state.restore(memory.found)

    def remember() -> None:
        state.register()
        memory.token = state.token

    # Changes made while the page is still loading would not reach it.
    memory.param.watch(lambda _: session.when_loaded(find), "found")
    view.draw(
        remember, state.current.param.status, state.dataset.param.file, state.archive.param.runs
    )
    return memory
