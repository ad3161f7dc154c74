"""A task that is defined wholly here trains, saves, reopens and is offered by the Training tab."""

import numpy as np
import pytest

import viz_gcnn as vg
from gcnn_engine import path_graph
from gcnn_engine.io.files import File
from gcnn_engine.io.samples.read import read_samples
from gcnn_engine.training import TASKS, Level, Metric, Objective, SignalTask, TaskType, load_run


@pytest.mark.slow
def test_a_new_task_needs_one_entry(monkeypatch, tmp_path):
    def worst_error(outputs, targets):
        return (outputs - targets).abs().max()

    class Gain(SignalTask):
        level, objective = Level.SAMPLE_NODE, Objective.QUANTITIES
        metrics = (Metric("worst", "worst error", worst_error, higher_is_better=False),)

    def make(source, graph, **_):
        x = read_samples(source).signals
        return Gain(path_graph(4), *[(part, 100 + 10 * part) for part in np.split(x, [80, 100])])

    x = np.random.default_rng(0).uniform(-1, 1, (120, 4)).round(3)
    rows = "".join(f"{a},{b},{c},{d},{a > 0}\n" for a, b, c, d in x)
    with monkeypatch.context() as registered:
        registered.setitem(TASKS, "gain", TaskType("Gain at each node", make))
        view = vg.TrainingView()
        data = view.state.dataset
        assert data.param.aim.get_range()["Gain at each node"] == "gain"
        data.take(File("x.csv", f"a,b,c,d,label\n{rows}".encode()))
        data.aim = "gain"
        view.architecture, view.learning_rate, view.epochs = "GC8", 0.03, 30
        view.start()
        view.wait()
        view.save(tmp_path)

    assert "gain" not in TASKS
    run = load_run(tmp_path)
    worst = np.abs(run.predict(x[100:]) - (100 + 10 * x[100:])).max()
    assert run.metrics["test_worst"] == pytest.approx(worst, rel=1e-4)
    assert worst < run.metrics["chance_worst"] / 3
    assert (run.schema.kind, run.schema.metric) == ("gain", Gain.metrics[0])
    elsewhere = vg.TrainingView(data="karate")
    elsewhere.open(tmp_path)
    assert elsewhere.history.scores == run.history.scores
