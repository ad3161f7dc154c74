import gc
import sys
import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from bokeh.document import Document

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.io.files import File
from gcnn_engine.training import Trainer, load_run, signal_task, zip_run
from viz_gcnn.plots.training.network import Embedding
from viz_gcnn.views.widgets import Text

X = np.random.default_rng(0).normal(size=(120, 5))
FRAME = pd.DataFrame(X, columns=list("abcde")).assign(label=np.where(X[:, 0] > 0, "<b>up", "down"))
TABLE = File("trials.csv", FRAME.to_csv(index=False).encode())


def words(view, page):
    view.page = page
    return " ".join(text.object for text in view.body.select(Text))


def on_the_table(**settings):
    return vg.TrainingView("path", data="table", file=TABLE, device="cpu", **settings)


def finished(view):
    view.start()
    view.wait()
    return view


def weights(view):
    return torch.nn.utils.parameters_to_vector(view.model.parameters())


def test_data_brings_its_own_settings_but_not_over_those_asked_for():
    view = vg.TrainingView(epochs=10, data="karate")
    assert (view.architecture, view.family, view.epochs) == ("GC4-GC4-GC2", "gcn", 10)
    assert "epochs=10" in view.python()
    assert "family" not in view.python()
    view.state.dataset.take(TABLE)
    assert (view.architecture, view.activation, view.status) == ("GC16-FC64", "relu", "ready")
    view.K = 2
    view.split_seed = 1
    assert (view.K, view.run.schema.split_seed) == (2, 1)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["label", "a"])
def test_every_page_draws_and_the_users_text_stays_text(target):
    view = on_the_table(epochs=3, target=target, seeds=2)
    view.body.get_root(Document())
    finished(view).compare()
    said = {page: words(view, page) for page in ("train", "data", "inside", "runs", "compare")}
    assert ("R² <b>" if target == "a" else "test samples right") in said["train"]
    assert ("&lt;b&gt;up" in said["data"]) == (target == "label")
    assert "trials.csv: GC16-FC64" in said["runs"]
    assert "a rewired graph" in said["compare"]


def test_a_table_is_matched_to_the_users_own_graph():
    view = vg.TrainingView(replace(ge.path_graph(5), names=list("edcbz")), architecture="GC1-P16")
    with pytest.raises(ge.InputError):
        view.state.dataset.take(TABLE)
    assert view.page == "data"
    assert "'z'" in view.problem
    with pytest.raises(ge.InputError, match="'z'"):
        view.start()
    view.graph = graph = replace(ge.path_graph(5), names=list("edcba"))
    assert (view.run.graph, view.problem) == (graph, "")
    view.workspace.K = 2
    assert view.run.settings.K == 2


def test_the_advised_k_reaches_a_table_on_part_of_the_graph():
    graph = replace(ge.path_graph(7), names=list("abcdefg"))
    view = vg.TrainingView(graph, data="karate")
    vg.GraphView(view.workspace).state.apply_advice()
    view.state.dataset.take(TABLE)
    assert (view.run.graph.n_nodes, view.run.settings.K) == (5, ge.check_up(graph).K.value)
    assert view.K != view.loaded.settings.K
    view.workspace.K = 3
    assert view.run.settings.K == 3


def test_the_open_graphs_nodes_can_be_classified():
    view = vg.TrainingView("karate", data="nodes", per_class=2, epochs=40)
    assert finished(view).history.latest.test.score > 0.8
    view.graph = "path"
    assert "no node attribute" in words(view, "data")


@pytest.mark.slow
def test_named_data_trains_with_its_protocol(data_dir):
    view = vg.TrainingView("path", data="cora")
    assert finished(view).history.latest.test.score > 0.78
    assert "140 nodes to train on" in words(view, "data")


@pytest.mark.slow
def test_a_paused_run_is_saved_reopened_and_finished(tmp_path):
    view = on_the_table(epochs=20)
    view.run.background.trainer.observers.append(lambda t, now: now.step == 20 and t.pause())
    finished(view).save(tmp_path)
    other = on_the_table()
    other.open(tmp_path)
    assert (other.status, other.epochs, other.history.latest.step) == ("paused", 20, 20)
    assert torch.equal(weights(finished(other)), weights(finished(view)))

    bare = vg.TrainingView(data="karate")
    bare.open(tmp_path)
    assert (bare.status, bare.run.task) == ("stopped", None)
    assert "Its data is not loaded" in words(bare, "train")
    assert load_run(File("again.zip", zip_run(bare.state.saver()()))).metrics["step"] == 20


@pytest.mark.slow
def test_earlier_runs_are_kept_and_come_back():
    view = finished(on_the_table(epochs=2))
    first = weights(view)
    for seed in range(1, 3):
        view.seed = seed
        finished(view)
    assert (list(view.runs), view.number) == ([1, 2], 3)
    view.state.recall(1)
    assert (list(view.runs), view.number, view.seed) == ([2, 3], 1, 0)
    assert torch.equal(weights(view), first)


def test_a_closed_pages_run_waits_for_its_token_and_no_other():
    view, new = on_the_table(epochs=9999), vg.TrainingView(data="karate")
    view.start()
    run, token = view.run, view.state.register()
    view.state.close()
    run.background.wait()
    assert (run.status, len(token)) == ("paused", 32)
    for guess in ("", token[:-1], "runs/1"):
        new.state.restore(guess)
        assert new.status == "ready"
    new.state.restore(token)
    assert (new.run, new.status, new.file, new.epochs) == (run, "running", TABLE, 9999)
    assert new.state.register() not in ("", token)
    new.stop()
    new.state.close()
    (late := on_the_table()).state.restore(token)
    assert late.run is not run


@pytest.mark.slow
def test_runs_take_turns(monkeypatch):
    views, steps, step = [on_the_table(epochs=60) for _ in range(3)], [], Trainer.train_step
    everyone = threading.Event()

    def watched(trainer):
        everyone.wait()
        steps.append(trainer)
        return step(trainer)

    monkeypatch.setattr(Trainer, "train_step", watched)
    for view in views:
        view.start()
    everyone.set()
    for view in views:
        view.wait()
    assert all(len(set(steps[at : at + 10])) == 1 for at in range(0, len(steps), 10))
    assert len(set(steps[:200])) == 3
    assert torch.equal(weights(views[0]), weights(views[2]))


@pytest.mark.slow
def test_memory_is_flat_over_a_long_run(monkeypatch):
    monkeypatch.setattr("gcnn_engine.training.snapshot.MAX_POINTS", 50)
    monkeypatch.setattr("gcnn_engine.inspection.timeline.MAX_FRAMES", 20)
    view = vg.TrainingView(task=signal_task(X, X[:, 0], k=2), epochs=150, architecture="GC2")
    trainer, sizes = view.run.background.trainer, []
    trainer.report_every = 1

    def measure(_, now):
        if now.step == 0:
            tracemalloc.start()
        if now.step in (150, 450):
            # The interpreter's own cache of attribute names takes thousands of steps to fill.
            (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])

    trainer.observers.append(measure)
    finished(view)
    tracemalloc.stop()
    assert sizes[1] - sizes[0] < 30_000


@pytest.mark.slow
def test_a_verdict_goes_when_the_data_changes():
    view = vg.TrainingView(data="karate", epochs=2, seeds=1)
    view.state.compare()
    assert "No graph" in words(view, "compare")
    view.state.dataset.take(TABLE)
    assert view.result is None
    assert "No graph" not in words(view, "compare")


def test_an_outlier_does_not_set_the_embeddings_scale():
    points, plot = np.random.default_rng(0).random((1000, 2)), Embedding()
    points[0] = 500
    plot.show(points, ge.path_graph(1000), np.zeros(1000, int), np.arange(0))
    drawn, axis = plot.figure.select_one({"name": "embedding-nodes"}).data["x"], plot.figure.x_range
    assert -0.15 < axis.start < drawn.min() < drawn[0] == drawn.max() < axis.end < 1.15
    np.testing.assert_allclose(drawn[1:], points[1:, 0], atol=1e-6)
