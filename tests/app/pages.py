"""State objects as they run on a page: work is on threads, and errors are notices."""

import threading
from contextlib import contextmanager

import pytest

from viz_gcnn.state import jobs
from viz_gcnn.state.workspace import Workspace


def on_a_page(source, **settings):
    """A workspace whose results are delivered by `jobs.wait()`, if not at once."""
    workspace = Workspace(source, **settings)
    workspace.jobs.current_page = lambda: lambda _: None
    return workspace


@contextmanager
def slow_work():
    """Work that is asked for in this block does not start before its end."""
    gate, work = threading.Event(), jobs.Jobs._work
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jobs, "_SHOWN_AT_ONCE", 0)
        patch.setattr(jobs.Jobs, "_work", lambda *arguments: gate.wait() and work(*arguments))
        try:
            yield
        finally:
            gate.set()
