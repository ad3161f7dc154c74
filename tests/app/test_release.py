"""Nothing global holds on to a view that is no longer used."""

import gc
import weakref

import panel as pn
import pytest
from bokeh.document import Document

import viz_gcnn as vg
from viz_gcnn.state.explorer import TABS


def visit_every_page(name):
    view = getattr(vg, name)("karate")
    layout = view.__panel__()
    root, choice = layout.get_root(Document()), view.state.page_choice
    for page in view.state.param[choice].objects if choice in view.state.param else ():
        setattr(view, choice, page)
    layout._cleanup(root)  # as Panel does when a session ends
    del pn.state._views[root.ref["id"]]
    return weakref.ref(view.workspace)


@pytest.mark.slow
@pytest.mark.parametrize("name", TABS.values())
def test_a_view_is_collected_once_its_page_has_closed(name):
    workspace = visit_every_page(name)
    for _ in range(3):  # HoloViews drops a plot's options only after the plot has gone
        gc.collect()
    assert workspace() is None
