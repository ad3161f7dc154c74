"""The browser tab's memory of its run, which outlasts a reload."""

from typing import Any

from viz_gcnn.state.training.comparison import TrainingState
from viz_gcnn.views import session
from viz_gcnn.views.base import View
from viz_gcnn.views.components import RunToken


def remembering(view: View, state: TrainingState) -> Any:
    memory = RunToken(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]
    state.findable = True

    def find() -> None:
        state.find(memory.found)

    # Changes made while the page is still loading would not reach it.
    memory.param.watch(lambda _: session.when_loaded(find), "found")
    view.draw(lambda: setattr(memory, "token", state.token), state.param.token)
    return memory
