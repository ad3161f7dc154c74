"""Panel's private parts, which a new release may move without notice."""

from types import SimpleNamespace

import panel as pn
import panel_material_ui as pmui
from bokeh.document import Document
from pyviz_comms import Comm

from viz_gcnn.views import internals


def test_a_responsive_widget_waits_less_than_others_for_more_moves():
    def wait_of(slider):
        document, waits = Document(), []
        model = slider.get_root(document)
        document._session_context = lambda: SimpleNamespace(server_context=None)
        document.add_timeout_callback = lambda _, milliseconds: waits.append(milliseconds)
        model.data.value = 1
        return waits.pop()

    assert wait_of(internals.responsive(pmui.IntSlider())) == 12 < wait_of(pmui.IntSlider())


def test_a_notebook_output_is_connected_once_its_comm_is_open():
    layout, comm = pn.Column(), Comm()
    layout.get_root(Document())
    assert internals.notebook_connections(layout) == []
    layout.get_root(Document(), comm)
    assert internals.notebook_connections(layout) == [False]
    comm._comm = object()
    assert internals.notebook_connections(layout) == [True]
