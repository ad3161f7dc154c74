"""The browser tab's memory of its run, which outlasts a reload."""

from typing import Any

import panel as pn
import param

from viz_gcnn.state.training.comparison import TrainingState
from viz_gcnn.views import session
from viz_gcnn.views.base import View


class RunToken(pn.custom.JSComponent):
    """It lives in the tab's sessionStorage, and not in the address, so a copied link has no run."""

    token = param.String()
    found = param.String()

    _esm = """
    export function render({model}) {
      const key = `viz-gcnn run ${location.pathname}`
      const keep = () => model.token && sessionStorage.setItem(key, model.token)
      try {
        if (!model.token) model.found = sessionStorage.getItem(key) ?? ''
        keep()
        model.on('token', keep)
      } catch {}  // storage is turned off
    }
    """


def remembering(view: View, state: TrainingState) -> Any:
    memory = RunToken(width=0, height=0, margin=0)  # type: ignore[no-untyped-call]
    state.findable = True

    def find() -> None:
        state.find(memory.found)

    # Changes made while the page is still loading would not reach it.
    memory.param.watch(lambda _: session.when_loaded(find), "found")
    view.draw(lambda: setattr(memory, "token", state.token), state.param.token)
    return memory
