import io
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from bokeh.document import Document
from bokeh.plotting import figure

import gcnn_engine as ge
import viz_gcnn as vg
from tests.app.pages import on_a_page, slow_work
from tests.graphs import AWKWARD
from viz_gcnn.plots.handles import Handles
from viz_gcnn.state.filter.design import PRESETS
from viz_gcnn.state.filter.kernel import MODES
from viz_gcnn.state.spectrum import SpectrumState


def shown(view):
    """The values on each of a view's canvases, once it is rendered."""
    root = view.__panel__().get_root(Document())
    return lambda canvas: np.array(root.select_one({"name": f"{canvas}-nodes"}).data["v"])


@pytest.mark.slow
def test_state_is_read_and_set_on_the_view():
    view = vg.FilterView(nx.relabel_nodes(nx.path_graph(9), lambda n: f"n{n}"), K=3, node_name="n2")
    values = shown(view)
    assert (view.node, np.flatnonzero(~np.isnan(values("filter"))).tolist()) == (2, [0, 1, 2, 3, 4])
    view.node, view.K = 8, 2
    assert (view.node_name, np.flatnonzero(~np.isnan(values("filter"))).tolist()) == ("n8", [7, 8])
    view.graph = np.ones((3, 3))
    assert len(values("filter")) == 3


@pytest.mark.parametrize(
    ("wrong", "meant"), [("k", "K"), ("presets", "preset"), ("nodename", "node_name")]
)
def test_an_unknown_setting_is_refused_with_the_nearest_name(wrong, meant):
    message = f"FilterView has no setting named '{wrong}'. Did you mean '{meant}'"
    with pytest.raises(TypeError, match=message):
        vg.FilterView("ring", **{wrong: 3})
    view = vg.FilterView("ring")
    with pytest.raises(AttributeError, match=message):
        setattr(view, wrong, 3)
    assert not hasattr(view, wrong)


def test_a_subclass_of_a_view_keeps_its_state():
    class Mine(vg.FilterView):
        pass

    assert Mine("ring", preset="heat").state.preset == "heat"


def test_a_bad_graph_leaves_the_old_one():
    workspace = vg.Workspace("ring", node=5)
    with pytest.raises(ge.InputError):
        workspace.open(np.ones((2, 3)))
    assert (workspace.example, workspace.node) == ("ring", 5)


def test_a_tab_out_of_sight_waits_and_then_catches_up():
    view = vg.FilterView("ring", node=1)
    view.active, view.node = False, 9
    assert view.picture.node == 1
    view.active = True
    assert view.picture.node == 9


def test_the_recurrence_grows_by_one_hop_a_term():
    view = vg.FilterView("path", K=6, node=30)
    whole, total = view.picture, 0
    for k in range(6):
        view.state.param.update(term=k, alone=True)
        total += whole.design.filter.theta[k] * view.picture.kernel.values
        view.alone = False
        assert len(view.picture.kernel.support.nodes) == 2 * k + 1
        assert np.allclose(view.picture.kernel.values, total)
    assert np.allclose(total, whole.kernel.values)


def test_editing_starts_from_the_filter_on_screen():
    view = vg.FilterView("ring", K=5)
    expected = view.picture.design.filter.theta.copy()
    view.state.move_coefficient(2, 0.5)
    expected[2] = 0.5
    assert np.array_equal(view.picture.design.filter.theta, expected)
    view.state.type_coefficients("1, −2 3")
    assert (view.K, view.picture.design.filter.theta.tolist()) == (3, [1, -2, 3])
    with pytest.raises(ge.InputError, match="finite numbers"):
        view.state.type_coefficients("1, two")
    view.state.move_gain(0, 7.0)
    assert view.picture.design.curves()[2][0] == pytest.approx(7)


def test_a_dragged_point_ends_where_the_filter_is_even_after_a_late_picture():
    handles, plot = Handles("points", lambda *_: None), SimpleNamespace(handles={}, state=figure())
    handles.place([0, 1], [0, 0])
    handles._attach(plot)
    points, dragged = (
        plot.state.js_event_callbacks["pan"][0].args[name] for name in ("points", "dragged")
    )
    for height in (0.3, 0.6):
        dragged.data = {"to": [1, height, 0]}
    handles.place([0, 1], [0, 0.3])
    dragged.data = {"to": [1, 0.9, 0]}
    handles.place([0, 1], [0, 0.9])
    assert points.data["y"].tolist() == [0, 0.9]


def test_smoothing_a_constant_attribute_returns_it_and_names_the_laplacian():
    club = nx.karate_club_graph()
    nx.set_node_attributes(club, 280, "kelvin")
    view = vg.FilterView(club, K=4, preset="heat", signal="kelvin", show="filtered")
    table = pd.read_csv(io.BytesIO(view.state.table()))
    assert "combinatorial Laplacian" in table.columns[-1]
    assert np.allclose(table.iloc[:, -1], 280, rtol=1e-12)


@pytest.mark.parametrize("name", ["one node", "no edges", "many isolated", "star"])
@pytest.mark.slow
def test_every_page_draws_on_awkward_graphs(name):
    workspace = vg.Workspace(AWKWARD[name], K=3)
    view, spectrum = vg.FilterView(workspace), vg.SpectrumView(workspace)
    values, modes = shown(view), shown(spectrum)
    assert np.isfinite(modes("mode")).all()
    for preset in PRESETS.values():
        view.state.choose(preset)
    view.on_rings, view.K = True, 1
    assert np.isfinite(values("filter")).sum() == 1
    spectrum.page = "signal"
    for mode in MODES.values():
        view.mode = mode
    assert np.allclose(view.instability.safe[0], 1)


def test_painting_makes_a_signal_that_every_tab_shares():
    view = vg.SpectrumView("path", page="signal", brush=-1.0)
    view.state.paint(np.array([[10.0, 0], [20.0, 0]]))
    assert np.flatnonzero(view.workspace.signal_values() == -1).tolist() == list(range(9, 22))
    assert view.transform.after.roughness < view.transform.before.roughness
    view.state.wipe()
    assert not view.transform.after.values.any()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "settings", "canvas"),
    [
        ("FilterView", {"mode": "kernel"}, "filter"),
        ("FilterView", {"mode": "families"}, "family-2"),
        ("FilterView", {"mode": "pins"}, "pins"),
        ("SpectrumView", {"page": "modes"}, "mode"),
        ("SpectrumView", {"page": "signal"}, "after"),
    ],
)
def test_no_picture_outlives_its_graph_when_work_is_cancelled(kind, settings, canvas, monkeypatch):
    view = getattr(vg, kind)("karate", **settings)
    values = shown(view)
    with monkeypatch.context() as cancelled:
        cancelled.setattr(type(view.state), "compute", lambda *_: None)
        view.graph = ge.ring_graph(7)
    assert np.isnan(values(canvas)).tolist() == [True] * 7
    view.laplacian = "combinatorial"
    assert canvas == "pins" or not np.isnan(values(canvas)).any()


def test_cancelled_modes_can_be_found_again():
    state = SpectrumState(on_a_page("karate"))
    jobs = state.workspace.jobs
    with slow_work():
        state.laplacian = "combinatorial"
        jobs.cancel()
    assert (state.fourier, jobs.cancelled) == (None, "Finding the Fourier modes")
    jobs.retry()
    jobs.wait()
    assert (state.fourier.lap.kind, jobs.cancelled) == ("combinatorial", "")
