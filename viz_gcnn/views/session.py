"""Where a view is running: under a server or in a notebook, and how to reach its page."""

import asyncio
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import panel as pn
from panel.io.state import set_curdoc

from viz_gcnn.state.jobs import Post


def current_page() -> Post | None:
    """The way back to the page whose event is being handled; None in a script or a cell."""
    document = pn.state.curdoc
    if document is None:
        return None
    loop = None if document.session_context else asyncio.get_running_loop()

    def post(function: Callable[[], None]) -> None:
        def call() -> None:
            with set_curdoc(document):
                when_loaded(function)  # Panel drops what changes while the page is connecting

        if loop:
            loop.call_soon_threadsafe(call)
        elif document.session_context:  # else its tab has been closed
            document.add_next_tick_callback(call)

    return post


def handler(action: Callable[..., None], figure: Callable[[], Any]) -> Callable[..., None]:
    """``action`` for an event of a Bokeh figure. A notebook does not say whose page that is."""

    def handle(*arguments: Any) -> None:
        with set_curdoc(figure().document):
            action(*arguments)

    return handle


def when_loaded(function: Callable[[], None]) -> None:
    """Call ``function`` now or, if a served page is still loading, once it has been painted."""
    if pn.state.curdoc and pn.state.curdoc.session_context:
        pn.state.onload(function)
    else:
        function()


def on_close(function: Callable[[], None]) -> None:
    """Call ``function`` once the served page's tab has closed, which takes about half a minute."""
    if pn.state.curdoc and pn.state.curdoc.session_context:
        pn.state.on_session_destroyed(lambda _: function())


def prepare_page() -> None:
    """Ask for the scripts that the views need."""
    if pn.state.curdoc and pn.state.curdoc.session_context:
        pn.extension("katex")
    elif in_notebook():
        _prepare_notebook()


def in_notebook() -> bool:
    """Whether the views reach their page through a Jupyter kernel, and not a server of ours."""
    ipython, document = sys.modules.get("IPython"), pn.state.curdoc
    served = document and document.session_context
    return bool(ipython and hasattr(ipython.get_ipython(), "kernel") and not served)


@cache
def _prepare_notebook() -> None:
    pn.extension("katex", inline=True)  # so that it works offline
