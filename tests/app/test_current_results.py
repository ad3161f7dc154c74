"""A result is shown only under the settings that made it, and a message while its cause holds."""

import re
from dataclasses import replace

import numpy as np
import panel as pn
import param
import pytest
from bokeh.document import Document
from bokeh.models import ColorBar

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.io.files import File
from tests.app.pages import on_a_page, slow_work
from viz_gcnn.state.coarsening.studies import CoarseningState
from viz_gcnn.state.construct import ConstructState
from viz_gcnn.state.filter.comparisons import FilterState
from viz_gcnn.state.spectrum import SpectrumState
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.views import chrome, widgets

GAPS = replace(ge.path_graph(4), attributes={"heat": [1, 5, 2, 3], "rain": [1, np.nan, 2, 3]})


def paged_view(kind, graph, **settings):
    """A rendered view whose errors are notices, and its Bokeh model."""
    view = kind(graph, **settings)
    root = view.body.get_root(Document())
    view.workspace.jobs.current_page = lambda: lambda _: None
    return view, root


def test_a_failed_build_leaves_no_graph_to_use():
    view, _ = paged_view(vg.ConstructView, "karate", construction="words", n_words=20)
    jobs = view.workspace.jobs
    view.vectors = "file"
    jobs.wait()
    assert (view.built, "word2vec" in jobs.error) == (None, True)
    labelled = {getattr(each, "label", ""): each for each in view.body.select()}
    assert labelled["Use this graph in every tab"].disabled
    with pytest.raises(ge.InputError, match="no result"):
        view.state.use()
    view.vectors = "counts"
    jobs.wait()
    assert (view.built.graph.n_nodes, jobs.error) == (20, "")


def test_a_graph_cannot_be_used_while_its_successor_is_being_built():
    state = ConstructState(on_a_page("karate"))
    state.workspace.jobs.wait()
    with slow_work():
        state.k = 3
        assert state.stale
        with pytest.raises(ge.InputError, match="still being computed"):
            state.use()
    state.workspace.jobs.wait()
    assert not state.stale


def test_refused_vectors_put_the_choice_of_vectors_back():
    state = ConstructState(on_a_page("karate"), construction="words", n_words=20)
    jobs = state.workspace.jobs
    jobs.wait()
    state.take("vectors", File("vectors.txt", b"not vectors at all\n"))
    jobs.wait()
    assert (state.vectors, state.built.graph.n_nodes, bool(jobs.error)) == ("counts", 20, True)
    state.k = 3
    assert jobs.error == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "settings", "canvas"),
    [
        (vg.FilterView, {"show": "filtered"}, "filter"),
        (vg.SpectrumView, {"page": "signal"}, "after"),
    ],
)
def test_a_refused_signal_leaves_no_colours_and_no_scale(kind, settings, canvas):
    view, root = paged_view(kind, GAPS, **settings)
    (bar,) = (each for each in root.select_one({"name": canvas}).below if type(each) is ColorBar)
    assert bar.visible
    view.signal = "rain"
    view.workspace.jobs.wait()
    assert view.workspace.jobs.error
    assert np.isnan(root.select_one({"name": f"{canvas}-nodes"}).data["v"]).all()
    assert not bar.visible


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "label", "change"),
    [
        (vg.FilterView, "CSV", {"K": 3}),
        (vg.CoarseningView, "Cluster assignment (CSV)", {"levels": 2}),
        (vg.MotifView, "Clusters as CSV", {"motif": "edge"}),
    ],
)
def test_nothing_is_downloaded_under_settings_that_did_not_make_it(kind, label, change):
    view, _ = paged_view(kind, "karate")
    jobs = view.workspace.jobs
    (button,) = (each for each in view.body.select() if getattr(each, "label", "") == label)
    with slow_work():
        setattr(view, *next(iter(change.items())))
        assert button.disabled
        jobs.cancel()
        assert button.disabled
    jobs.retry()
    jobs.wait()
    assert not button.disabled


def test_cancelled_loading_of_data_says_so_and_can_be_taken_up_again():
    state = TrainingState(on_a_page("karate"), active=False)
    state.dataset.data, jobs = "karate", state.workspace.jobs
    with slow_work():
        state.active = True
        jobs.cancel()
    assert (state.dataset.loaded, jobs.cancelled) == (None, "Loading the data")
    jobs.retry()
    jobs.wait()
    assert (state.current.run.graph.n_nodes, jobs.cancelled) == (34, "")


def test_an_error_is_in_sight_only_with_its_page():
    state = FilterState(on_a_page(GAPS, signal="rain"), show="filtered")
    jobs = state.workspace.jobs
    jobs.wait()
    error = jobs.error
    for change in ({"active": False}, {"mode": "pins"}):
        with state.param.update(change):
            jobs.wait()
            assert jobs.error == ""
        jobs.wait()
        assert jobs.error == error != ""


def test_a_refused_signal_takes_the_comparison_with_it():
    state = CoarseningState(vg.Workspace(GAPS), mode="compare")
    assert state.comparison
    state.workspace.signal = "rain"
    assert (state.comparison, bool(state.problem)) == (None, True)
    state.mode = "field"
    assert state.problem == ""


@pytest.mark.parametrize(
    "then",
    [
        lambda state: state.step(),
        lambda state: setattr(state, "mode", "pooling"),
        lambda state: setattr(state, "active", False),
        lambda state: setattr(state.workspace, "node", 33 - state.workspace.node),
        lambda state: state.workspace.open("ring"),
    ],
)
def test_a_refusal_ends_with_the_next_action(then):
    state = CoarseningState(vg.Workspace("karate"))
    state.go(0, 0)
    state.workspace.node = int(state.moment.decision.node)
    state.attempt(state.visit_next)
    assert "settled at decision 1." in state.workspace.jobs.error
    then(state)
    assert state.workspace.jobs.error == ""


def test_the_mode_in_the_box_is_the_one_drawn():
    state = SpectrumState(vg.Workspace("karate"))
    box = widgets.number(state.param.mode, "Mode")
    for _ in range(2):
        box.value = 500
        assert (box.value, state.mode) == (33, 33)
    state.workspace.open(ge.ring_graph(7))
    assert box.value == 6


def test_an_emptied_or_refused_number_box_gets_its_number_back():
    class Owner(param.Parameterized):
        levels = param.Integer(4, bounds=(1, 9))
        rate = param.Number(0.5, bounds=(0, 1), inclusive_bounds=(False, True))

    owner = Owner()
    levels, rate = (widgets.number(owner.param[name], name) for name in ("levels", "rate"))
    levels.value, rate.value = None, 0
    assert (levels.value, owner.levels, rate.value, owner.rate) == (4, 4, 0.5, 0.5)
    levels.value, owner.rate = 7, 0.25
    assert (owner.levels, rate.value, levels.start, levels.end) == (7, 0.25, 1, 9)


def test_an_unknown_name_is_forgotten_once_a_node_is_selected():
    workspace = vg.Workspace("karate", node=0)
    box = chrome.node_finder(workspace)
    box.value = "nobody"
    assert (box.error_state, bool(workspace.jobs.error)) == (True, True)
    workspace.node = 5
    assert (box.value, box.error_state, workspace.jobs.error) == ("5", False, "")


def test_a_typed_node_is_brought_into_view():
    view = vg.SpectrumView(ge.path_graph(200), node=0)
    canvas, box = view.canvas("path"), chrome.node_finder(view.workspace)
    canvas.set_graph(view.graph, view.workspace.xy)
    canvas.focus([0, 1])
    far = view.workspace.xy[[199]]
    assert not len(canvas._window.contains(far))
    box.value = "199"
    assert len(canvas._window.contains(far))


def test_a_merged_nodes_degree_is_shown_as_its_edges_and_its_inner_weight():
    view = vg.CoarseningView(ge.path_graph(4), levels=2, visit={0: [0, 3]}, level=1, decision=0)
    said = " ".join(pane.object or "" for pane in view.body.select(pn.pane.HTML))
    # Each pair holds one edge, and one runs between them.
    assert "d<sub>i</sub> = 1 + 2×1 = 3." in said
    assert "|inside|score|1|1|3|1|0.667|" in re.sub(r"(<[^>]*>)+", "|", said)
