"""Showing a training loop in a notebook while its cell is running.

Panel reaches a displayed view only after the kernel has answered the browser's greeting, and a busy
kernel answers nothing. So a view that was displayed by the running cell, or by the one queued just
before it, cannot be reached. Until it can, a plain picture is updated in place, which needs no
greeting.
"""

import sys
from typing import TYPE_CHECKING, Any

from viz_gcnn.plots.model.poster import poster
from viz_gcnn.state.model.pacing import Pacer, kernel_loop, notebook_shell
from viz_gcnn.state.model.pictures import FilterPicture
from viz_gcnn.views import session
from viz_gcnn.views.internals import notebook_connections
from viz_gcnn.views.model.filters import curves_of, kernel_tiles

if TYPE_CHECKING:
    from viz_gcnn.views.model import ModelView

_LOOK_EVERY = 0.25
_NOTHING = {"text/plain": ""}


class Stream:
    def __init__(self, view: ModelView) -> None:
        self._view, self._state = view, view.state
        self._pacer = Pacer(self._draw, lambda: None)
        self._handle: Any = None
        self._cell, self._behind, self._waiting = -1, False, False

    def show(self) -> None:
        loop = kernel_loop()
        if not loop or session.current_page() or any(self._connections()):
            self._clear()
            self._view.refresh()
            return
        self.make_room()
        self._behind = True
        self._pacer.ask()
        if not self._waiting:
            self._waiting = True
            loop.call_soon(self._settle)

    def make_room(self) -> None:
        """Give the running cell an empty output, for the plain picture to appear in."""
        if (shell := notebook_shell()) and (
            shell.execution_count != self._cell or not self._handle
        ):
            display = sys.modules["IPython.display"].display
            self._handle = display(_NOTHING, raw=True, display_id=True)
            self._cell = shell.execution_count

    def catch_up(self) -> None:
        """Bring the view's own picture up to date."""
        if self._behind:
            self._behind = False
            self._state.revision += 1

    def _settle(self) -> None:
        """The cell has ended. The plain picture stays unless the view takes over."""
        self._pacer.flush()
        connections, loop = self._connections(), kernel_loop()
        if connections and not any(connections) and loop:
            loop.call_later(_LOOK_EVERY, self._settle)
            return
        self._waiting = False
        self.catch_up()
        if connections:
            self._clear()

    def _connections(self) -> list[bool]:
        """For each place where the view is displayed, whether messages can reach it."""
        column = vars(self._view).get("column")
        return [] if column is None else notebook_connections(column)

    def _clear(self) -> None:
        if self._handle:
            self._handle.update(_NOTHING, raw=True)
            self._handle = None

    def _draw(self) -> None:
        if not self._handle:
            return
        picture = self._state.look(page="filters", step=None)
        content, title, curves, kernels = picture.content, picture.moments[-1][1], None, None
        if isinstance(content, FilterPicture):
            title += f": the filters of layer “{picture.layer.name}”, from channel {content.source}"
            curves, kernels = curves_of(content), kernel_tiles(content)
        measures = {f"{n}: {m.latest:.4g}": m.points() for n, m in self._state.measures.items()}
        bundle = {"image/svg+xml": poster(title[0].upper() + title[1:], measures, curves, kernels)}
        self._handle.update(bundle, raw=True)
