"""The parts of the Training tab's state."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from bokeh.document import Document

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.base.settings import declared
from gcnn_engine.coarsening import METHODS
from gcnn_engine.io.files import File
from gcnn_engine.nn.families import FAMILIES
from gcnn_engine.training import Settings, signal_task
from gcnn_engine.training.tasks.metrics import MAE
from gcnn_engine.training.tasks.nodes import NodeTask
from gcnn_engine.training.tasks.registry import TASKS, TaskType
from gcnn_engine.training.tasks.schema import Level, Objective
from gcnn_engine.training.tasks.task import DIGITS, SignalTask
from tests.app.test_training_lab import FRAME, TABLE, X, finished, on_the_table, words
from viz_gcnn.state.sessions import SessionStore
from viz_gcnn.state.training.tab import TrainingState
from viz_gcnn.state.workspace import Workspace


class Denoising(SignalTask):
    level, objective, metrics = Level.SAMPLE_NODE, Objective.QUANTITIES, (MAE,)


def denoising(*_, **__):
    parts = [(x + 0.1, 50 * x) for x in np.split(X, 3)]
    return Denoising(ge.path_graph(5), *parts)


def test_each_setting_has_a_parameter_with_its_declared_words_and_choices():
    form = TrainingState(Workspace("path"), active=False).form
    for name, setting in declared(Settings).items():
        if name != "method":
            parameter = form.param[name]
            assert (parameter.label, parameter.doc) == (setting.label, setting.help)
            offered = set(getattr(parameter, "objects", ())) - {None}
            assert offered == set(setting.options())


def test_what_is_registered_is_offered(monkeypatch):
    monkeypatch.setitem(FAMILIES, "mine", replace(FAMILIES["chebyshev"], label="Mine"))
    monkeypatch.setitem(METHODS, "mine", METHODS["graclus"])
    monkeypatch.setitem(TASKS, "from-file", TaskType("From a file", denoising))
    monkeypatch.setitem(TASKS, "from-graph", TaskType("From the graph", denoising, False))
    state = TrainingState(Workspace("path"), active=False)
    assert state.form.param.family.get_range()["Mine"] == "mine"
    assert "mine" in state.comparison.param.families.objects
    assert "mine" in state.comparison.param.methods.objects
    assert state.dataset.param.aim.get_range()["From a file"] == "from-file"
    assert state.dataset.param.data.get_range()["From the graph"] == "from-graph"


@pytest.mark.slow
def test_a_registered_task_is_drawn_under_its_own_metric(monkeypatch, tmp_path):
    monkeypatch.setitem(TASKS, "denoise", TaskType("Denoise", denoising))
    view = on_the_table(aim="denoise", architecture="GC4", epochs=3, seeds=1)
    root = view.body.get_root(Document())
    finished(view).compare()
    assert f"MAE <b>{view.history.latest.test.score:.4g}</b> on the test" in words(view, "train")
    chart = root.select_one({"name": "score"})
    assert chart.yaxis[0].axis_label == "MAE (lower is better)"
    assert all(chart.y_range.start <= y < chart.y_range.end for _, y in view.history.scores)
    for page in ("data", "inside", "runs", "compare"):
        assert "R²" not in words(view, page)
    view.save(tmp_path)
    bare = vg.TrainingView(data="karate")
    bare.open(tmp_path)
    assert "Validation MAE" in words(bare, "train")


def test_the_name_of_the_data_decides_nothing():
    task = signal_task(X, X[:, 0] > 0, k=2)
    task.name = DIGITS
    view = vg.TrainingView(task=task)
    assert view.run.graph is task.graph
    assert "held-out samples" in words(view, "train")


def test_a_run_carries_its_inputs():
    view = finished(on_the_table(epochs=1, K=2))
    inputs = view.run.inputs
    assert inputs == view.state.inputs()
    view.K = 3
    assert inputs != view.state.inputs()
    assert inputs.settings() == view.run.settings
    assert inputs.data.request.options["source"] is TABLE


def test_a_verdict_is_shown_only_under_its_settings():
    view = vg.TrainingView(data="karate", epochs=2, seeds=1)
    view.compare()
    assert "No graph" in words(view, "compare")
    view.epochs = 3
    assert "No graph" not in words(view, "compare")
    view.epochs = 2
    assert "No graph" in words(view, "compare")


def test_a_refused_setting_is_forgotten_when_it_is_put_back():
    state = TrainingState(Workspace("path"), active=False)
    state.dataset.data, jobs = "karate", state.workspace.jobs
    state.active, jobs.current_page = True, lambda: lambda _: None
    for architecture, error in (("GC4-X", True), ("GC4-GC4-GC2", False)):
        state.form.architecture = architecture
        state.wait()
        assert bool(jobs.error) == error


@pytest.mark.slow
def test_a_reloaded_page_has_the_finished_run_its_history_and_its_comparison():
    old, new = finished(on_the_table(epochs=1, seeds=1)), vg.TrainingView("path", data="karate")
    old.seed, old.page = 1, "runs"
    finished(old).compare()
    assert new.state.register() == ""
    new.state.restore(old.state.register())
    assert (new.run, new.status, new.page, list(new.runs)) == (old.run, "finished", "runs", [1])
    assert new.state.settings() == old.state.settings()
    assert "No graph" in words(new, "compare")
    old.state.close()


def test_the_store_holds_the_latest_closed_pages_once_each():
    store = SessionStore(capacity=2)
    tokens = [store.register(lambda page=page: [page]) for page in range(4)]
    assert store.claim(tokens[3]) == [3]
    for token in tokens:
        store.close(token)
    assert [store.claim(token) for token in tokens] == [None, [1], [2], None]
    assert store.claim(tokens[1]) is None


def test_the_store_lets_go_of_a_closed_page_without_being_used_again():
    class Page(list):
        def __del__(self):
            freed.set()

    store, freed = SessionStore(seconds=0), threading.Event()
    store.close(store.register(Page))
    assert freed.wait(30)


def test_unknown_settings_are_refused():
    view = vg.TrainingView("path", active=False)
    with pytest.raises(AttributeError, match="epochs"):
        view.epoch = 3


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["quantities", "labels"])
def test_every_page_draws_a_task_on_the_nodes_that_has_no_classes(objective):
    kind = type("Mine", (NodeTask,), {"objective": Objective(objective)})
    task = kind(ge.ring_graph(120), X, (X[:, :2] > 0) * 1.0, *np.split(np.arange(120), 3))
    view = vg.TrainingView(task=task, epochs=2)
    view.body.get_root(Document())
    said = {page: words(finished(view), page) for page in ("train", "data", "inside", "runs")}
    assert f"Validation {task.metric.label}, on 40 held-out nodes" in said["train"]
    assert "not a function" not in said["train"]


def test_a_remedy_is_a_button_on_the_page():
    rows = FRAME.assign(label=np.arange(120) % 3).to_csv(index=False)
    view = vg.TrainingView("path", data="table", file=File("counts.csv", rows.encode()))
    view.page = "data"
    [button] = view.body.select(lambda each: getattr(each, "label", "") == "Regress them instead")
    button.clicks += 1
    assert (view.aim, view.run.schema.objective) == ("regress", Objective.QUANTITIES)
