"""Every use of Panel's private parts. Each has a test in ``tests/app/test_internals.py``.

The underscored hooks that Panel documents for custom components, such as ``_esm``, are not private.
"""

from typing import Any

import panel as pn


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
