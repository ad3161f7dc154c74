"""Every use of Panel's private parts. Each has a test in ``tests/app/test_internals.py``.

The underscored hooks that Panel documents for custom components, such as ``_esm``, are not private.
"""

from typing import Any

import panel as pn
from bokeh.models import CustomJS

_RESIZE = "requestAnimationFrame(() => cb_context.index.find_one(cb_obj)?.after_resize())"


class ResizesNeighbours:
    """A base for text panes, which redraws the figures beside them when their text changes.

    If a text gains a line in a column of fixed height, Bokeh notes the figures' new sizes but
    does not draw them again, so they run off the page.
    """

    def _get_model(self, *arguments: Any, **options: Any) -> Any:
        model = super()._get_model(*arguments, **options)  # type: ignore[misc]
        model.js_on_change("text", CustomJS(code=_RESIZE))
        return model


def responsive(widget: Any) -> Any:
    """``widget``, whose moves the server handles after 12 ms in place of Panel's 20.

    That is still enough to merge the moves that queue behind a redraw.
    """
    widget._debounce = 12
    return widget


def notebook_connections(layout: Any) -> list[bool]:
    """For each notebook output that shows ``layout``, whether messages can reach it yet."""
    shown = filter(None, map(pn.state._views.get, layout._models))
    return [bool(comm._comm) for *_, comm in shown if comm]
