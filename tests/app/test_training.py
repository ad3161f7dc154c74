from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
import torch
from bokeh.document import Document

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.training import Settings, Trainer, digits_task, suggested
from viz_gcnn.plots.model import tiles
from viz_gcnn.plots.model.sheet import Sheet
from viz_gcnn.plots.training.network import show_kernels
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.state.workspace import Workspace

QUICK = {"architecture": "GC4-P16", "K": 3, "epochs": 1, "device": "cpu"}


@pytest.fixture
def view():
    view = vg.TrainingView(**QUICK)
    yield view
    view.stop()


def words(view):
    return " ".join(text.object for text in view.body.select(vg.views.widgets.Text))


def test_the_tabs_defaults_are_the_engines():
    state = TrainingState(Workspace("grid"), active=False)
    assert Settings(**state.form.values()) == Settings()


@pytest.mark.slow
def test_the_tab_trains_as_the_engine_does(view):
    assert (view.status, view.history.latest.step) == ("ready", 0)
    view.start()
    view.pause()
    assert view.status == "paused"
    view.resume()
    view.wait()
    *_, last = Trainer(task := digits_task(), replace(suggested(task), **QUICK)).run()
    assert view.status == "finished"
    assert view.history.scores[-1][1] == pytest.approx(last.validation.score, abs=0.002)
    assert f"{view.history.validation.score:.1%}" in words(view)


def test_settings_never_replace_a_run_that_has_begun(view):
    view.epochs = 1000
    view.start()
    model = view.model
    view.K = 5
    assert (view.status, view.model) == ("running", model)
    view.stop()
    view.architecture = "GC3-P3"
    with pytest.raises(ge.InputError, match="power of 2"):
        view.start()
    assert (view.status, view.model) == ("stopped", model)


@pytest.mark.slow
def test_reset_keeps_the_last_curves_behind_a_new_network(view):
    view.start()
    view.wait()
    finished = view.history
    view.K = 5
    view.reset()
    assert (view.status, view.previous, view.history.losses) == ("ready", finished, ())
    assert view.model.layers.conv1.K == 5


@pytest.mark.slow
def test_a_model_set_from_python_is_the_one_trained(view):
    model = ge.nn.build("GC2-P16", ge.grid_graph(28), K=2)
    before = model.layers.conv1.weight.detach().clone()
    view.model = model
    view.learning_rate = 0.01
    view.start()
    view.wait()
    for wrong in ("GC2", ge.nn.build("GC2", ge.path_graph(5))):
        with pytest.raises(ge.InputError):
            view.model = wrong
    assert view.model is model
    assert not torch.equal(model.layers.conv1.weight, before)


def test_trains_on_the_shared_graph_only_if_it_has_784_nodes(view):
    view.graph = "karate"
    assert view.model.graph.grid_shape == (28, 28)
    assert "uses the 28×28 grid</b>, not the open graph, Karate club" in words(view)
    view.graph = ring = ge.ring_graph(784)
    view.method = "heavy-edge"
    assert (view.model.graph, view.model.tree.method) == (ring, "heavy-edge")
    view.tree = ge.coarsen(ring, 4, visit={0: [5]})
    assert view.model.tree is view.tree
    view.family = "cnn"
    assert view.model.graph.grid_shape == (28, 28)


@pytest.mark.slow
def test_every_family_is_drawn(view):
    root = view.body.get_root(Document())
    for family in ge.nn.FAMILIES:
        view.family = family
        (sheet,) = root.select_one({"name": "kernels-image"}).data["image"]
        assert np.isin(sheet, [2, 254]).any()  # each kernel's peak is at an end of the palette
        assert ("not a function of" in words(view)) == (family in ("local", "cnn"))
    view.architecture = "FC8"
    assert "no convolution" in words(view)


@pytest.mark.slow
def test_a_diverging_run_says_so_on_the_page(view):
    view.body.get_root(Document())
    view.state.form.param.update(architecture="GC2-P16-FC8", optimizer="sgd", learning_rate=1e15)
    view.start()
    view.wait()
    assert view.status == "failed"
    assert "Lower the learning rate" in words(view)


def test_kernels_are_drawn_at_their_nodes():
    sheet, xy = Sheet("kernels"), np.array([[2.0, 0], [1, 0], [0, 0], [9, 0]])
    show_kernels(sheet, np.array([[-2.0, 0, 0.5, 0]]), xy)
    (image,) = sheet.figure.select_one({"name": "kernels-image"}).data["image"]
    across = [code for code, _ in groupby(image[tiles.CELL // 2]) if code]
    assert across == [int(128.5 + 126 * 0.25**0.5), 1, 2]
