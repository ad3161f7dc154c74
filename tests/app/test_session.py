import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import pytest
from bokeh.document import Document
from bokeh.io.doc import patch_curdoc
from panel.io.state import set_curdoc

from viz_gcnn.views import session


def test_a_users_thread_is_not_taken_for_the_page_that_the_server_is_handling():
    document = Document()
    document._session_context = object
    with patch_curdoc(document), set_curdoc(document), ThreadPoolExecutor(1) as pool:
        assert session.current_page() is not None
        assert pool.submit(session.current_page).result() is None


def test_an_event_that_bokeh_handles_on_a_worker_thread_has_its_page():
    document = Document()
    document._session_context = object
    with patch_curdoc(document), ThreadPoolExecutor(1) as pool:
        assert pool.submit(copy_context().run, session.current_page).result() is not None


@pytest.mark.slow
def test_opening_a_tab_defines_no_browser_component():
    script = """
import panel as pn, viz_gcnn as vg
from viz_gcnn.state.explorer import TABS

vg.Explorer
before = pn.custom.JSComponent.__subclasses__()
[getattr(vg, name) for name in (*TABS.values(), "ModelView", "ConstructView")]
print(len(pn.custom.JSComponent.__subclasses__()) - len(before))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0"
