"""On the Training tab, a result or a message is shown only while its cause holds."""

import queue
import threading
from dataclasses import replace

import pytest

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.training import Trainer
from tests.app.test_training_lab import TABLE, finished, on_the_table, words

OWN = replace(ge.path_graph(5), names=list("edcba"))


def as_on_a_page(view):
    """Gives the queue of what background work posts to the page."""
    posted = queue.SimpleQueue()
    view.workspace.jobs.current_page = lambda: posted.put
    return posted


def paused(view):
    view.run.background.trainer.observers.append(lambda t, now: now.step == 10 and t.pause())
    return finished(view)


@pytest.mark.slow
@pytest.mark.parametrize("table_first", [True, False])
def test_a_reopened_run_puts_its_table_on_the_graph_that_it_holds(table_first, tmp_path):
    first = vg.TrainingView(OWN, data="table", file=TABLE, split_seed=3, epochs=20, K=2)
    paused(first).save(tmp_path)
    view = vg.TrainingView("path", data="karate")
    steps = [lambda: view.open(tmp_path), lambda: view.state.dataset.take(TABLE)]
    for step in reversed(steps) if table_first else steps:
        step()
    assert (view.status, view.K, view.runs) == ("paused", 2, {})
    assert view.run.task.graph.has_weights_of(OWN)
    assert "not loaded" not in words(view, "train")
    ends = [finished(each).history.latest.test.loss for each in (view, first)]
    assert ends[0] == pytest.approx(ends[1])


def test_other_data_takes_the_place_of_a_reopened_run(tmp_path):
    finished(on_the_table(epochs=1)).save(tmp_path)
    view = vg.TrainingView("karate", data="karate")
    view.open(tmp_path)
    view.data = "nodes"
    assert (view.status, list(view.runs)) == ("ready", [1])


def test_a_table_dropped_before_its_graph_moves_to_it_unless_told_otherwise():
    view = vg.TrainingView("path", data="karate")
    view.state.dataset.take(TABLE)
    assert view.run.graph.title == "Correlation graph"
    view.graph = OWN
    assert view.run.graph is OWN
    view.joined = "data"
    view.graph = replace(OWN)
    assert view.run.graph.title == "Correlation graph"


@pytest.mark.slow
@pytest.mark.parametrize("change", [{"architecture": "GC3"}, {"seeds": 2}, {"families": ["gcn"]}])
def test_a_verdict_goes_with_any_of_its_inputs(change):
    view = on_the_table(epochs=1, seeds=1)
    view.compare()
    [(name, value)] = change.items()
    before = getattr(view, name)
    setattr(view, name, value)
    assert "No graph" not in words(view, "compare")
    setattr(view, name, before)
    assert "No graph" in words(view, "compare")


def test_compare_promises_an_answer_only_while_it_works(monkeypatch):
    view, reloaded = on_the_table(epochs=1, seeds=1), vg.TrainingView("path", data="karate")
    words(view, "compare")
    posted, go_on, step, seen = as_on_a_page(view), threading.Event(), Trainer.train_step, set()

    def held_after_one_run(trainer):
        seen.add(trainer)
        if len(seen) > 1:
            go_on.wait()
        return step(trainer)

    monkeypatch.setattr(Trainer, "train_step", held_after_one_run)
    try:
        view.compare()
        while view.result is None:
            posted.get(timeout=60)()
        assert "The answer comes" in words(view, "compare")
        assert epochs_box(view).disabled
        reloaded.state.restore(view.state.register())
        view.workspace.jobs.cancel()
    finally:
        go_on.set()
    for page in (view, reloaded):
        assert "cut short" in words(page, "compare")
        assert not epochs_box(page).disabled


def epochs_box(view):
    [box] = view.body.select(lambda each: getattr(each, "label", "") == "Epochs")
    return box


def test_the_epochs_of_compare_lock_during_a_run():
    view = paused(on_the_table(epochs=20, page="compare"))
    assert epochs_box(view).disabled
    view.stop()
    assert not epochs_box(view).disabled


@pytest.mark.slow
@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("cure", [{"architecture": "GC2"}, {"data": "karate"}, {"file": None}])
def test_an_architecture_error_goes_with_its_cause(trained, cure):
    view = finished(on_the_table(epochs=1)) if trained else on_the_table()
    as_on_a_page(view)
    view.architecture = "GC4-X"
    finished(view)
    assert "'X'" in view.workspace.jobs.error
    setattr(view, *next(iter(cure.items())))
    view.wait()
    assert view.workspace.jobs.error == ""


@pytest.mark.slow
def test_no_run_is_dropped_and_the_best_keeps_its_weights(monkeypatch):
    monkeypatch.setattr("viz_gcnn.state.training.history.MAX_WEIGHTS", 2)
    view = finished(on_the_table(epochs=15))
    view.epochs, view.learning_rate = 1, 1e-9
    for _ in range(4):
        finished(view)
    assert {n: bool(run.saved) for n, run in view.runs.items()} == {1: 1, 2: 0, 3: 0, 4: 1}
    said = words(view, "runs")
    assert all(f"Run {n}" in said for n in range(1, 6))
    assert "curves and scores are kept of run 2, 3:" in said


def test_a_stopped_run_reopens_as_stopped(tmp_path):
    view = paused(on_the_table(epochs=20))
    view.stop()
    view.save(tmp_path)
    view.reset()
    view.state.recall(1)
    (other := on_the_table()).open(tmp_path)
    assert (view.status, other.status, other.history.latest.step) == ("stopped", "stopped", 10)
