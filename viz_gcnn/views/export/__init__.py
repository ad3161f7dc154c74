"""A view or a run as one HTML file, which opens offline with no Python."""

import os
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

from gcnn_engine.base.errors import InputError
from gcnn_engine.base.writing import write_whole


def save_page(source: Any, path: str | os.PathLike[str]) -> Path:
    """Write ``source`` as a web page at ``path``, which must end in .html and is replaced.

    It is a Filter, Coarsening or Training view, an `Explorer` on such a tab, or a `SavedRun`.
    """
    path = checked_path(path)
    write_whole(path, page_writer(source)())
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

    state = getattr(source, "state", source)
    if hasattr(state, "tab"):
        return page_writer(source[state.tab])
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
