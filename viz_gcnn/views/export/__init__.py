"""A view or a run as one HTML file, which opens offline with no Python."""

import os
import warnings
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.writing import write_whole


def save_page(source: Any, path: str | os.PathLike[str]) -> Path:
    """Write ``source`` as a web page at ``path``, which must end in .html and is replaced.

    It is a Filter, Coarsening or Training view, an `Explorer` on such a tab, or a `SavedRun`.
    A warning says if the page shows another picture than the view does.
    """
    path = checked_path(path)
    write_whole(path, page_writer(source)())
    if note := difference(source):
        warnings.warn(note, stacklevel=2)
    return path


def script(*names: str) -> str:
    """The JavaScript in the files of these names, beside this one."""
    return "\n".join((files(__package__) / f"{name}.js").read_text("utf-8") for name in names)


def checked_path(path: str | os.PathLike[str]) -> Path:
    """A slip of the hand must not put a page in the place of a data file."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The page's name must end in .html, and {path.name!r} does not.")
    return path


def page_writer(source: Any) -> Callable[[], str]:
    """Note what ``source`` shows now. The function returned makes the page, on any thread."""
    from viz_gcnn.state.coarsening.replay import ReplayState
    from viz_gcnn.state.filter.kernel import KernelState
    from viz_gcnn.views.export import coarsening, filter, run

    state = state_in_sight(source)
    if isinstance(state, KernelState):
        return filter.writer(state)
    if isinstance(state, ReplayState):
        return coarsening.writer(state)
    if hasattr(state, "saver"):
        saver = state.saver()
        return lambda: run.page(saver())
    if hasattr(source, "schema") and hasattr(source, "history"):
        return lambda: run.page(source)
    raise InputError("A page is made from the Filter, Coarsening or Training view, or a saved run.")


def state_in_sight(source: Any) -> Any:
    """The state of the view ``source``, or of an explorer's tab in sight. Else ``source``."""
    state = getattr(source, "state", source)
    return source[state.tab].state if hasattr(state, "tab") else state


def difference(source: Any) -> str:
    """How the saved page of ``source`` differs from what is in sight; empty if it does not.

    A page is made from the first of a tab's pages. Each setting of that one is either among the
    ``KEPT`` of its writer, or named here.
    """
    from viz_gcnn.state.base import TabState
    from viz_gcnn.state.coarsening.replay import ReplayState
    from viz_gcnn.state.filter.kernel import KernelState
    from viz_gcnn.state.settings import in_words, label_of
    from viz_gcnn.views.export import coarsening, filter

    state = state_in_sight(source)
    if not isinstance(state, TabState):
        return ""
    chosen = state.settings()
    if state.page_choice in chosen:
        pages = state.param[state.page_choice]
        saved, seen = label_of(pages, pages.default), label_of(pages, chosen[state.page_choice])
        return f"The saved page shows “{saved}”, and not “{seen}”, which is in sight."
    for kind, kept in ((KernelState, filter.KEPT), (ReplayState, coarsening.KEPT)):
        lost = [name for name in kind.setting_names() if name in chosen and name not in kept]
        if isinstance(state, kind) and lost:
            labels = in_words([state.param[name].label or name for name in lost])
            return f"The saved page differs from the picture in sight: it leaves out {labels}."
    return ""
