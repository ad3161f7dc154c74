"""The Training tab's predictions, splits and scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from bokeh.document import Document

import gcnn_engine as ge
import viz_gcnn as vg
from gcnn_engine.io.files import File
from gcnn_engine.training import NodeTask, Objective, train_into
from tests.app.test_training_lab import FRAME, X, finished, on_the_table, words
from tests.app.test_training_results import paused
from viz_gcnn.views.components import SortableTable


def csv(frame, name="rows.csv"):
    return File(name, frame.to_csv(index=False).encode())


def shown(view):
    """The page of predictions that is in sight."""
    view.page = "predict"
    content = view.body.select(SortableTable)[0].content
    return pd.DataFrame(content["rows"], columns=[each[0] for each in content["columns"]])


def drawn(root, source):
    return pd.DataFrame(root.select_one({"name": source}).data)


@pytest.mark.slow
def test_predictions_follow_the_run_and_hold_back_the_test_rows_until_it_finishes():
    view = on_the_table(epochs=20)
    assert "no trained network" in words(view, "predict")
    assert set(paused(view).predicted.table.split) == {"train", "validation"}
    table = finished(view).predicted.table
    assert table.truth.tolist() == FRAME.label.tolist()
    tested = table[table.split == "test"]
    score = view.history.latest.test.score
    assert (tested.prediction == tested.truth).mean() == pytest.approx(score)
    view.reset()
    assert shown(view).empty


def test_all_rows_are_sorted_though_one_page_is_sent():
    view = finished(on_the_table(epochs=2, page="predict"))
    values = np.sort(view.predicted.table.p_down)
    for expected in (values, values[::-1]):
        view.state.prediction.sort("p_down")
        np.testing.assert_allclose(shown(view).p_down.astype(float), expected[:50], atol=1e-3)


@pytest.mark.slow
def test_new_rows_are_predicted_by_an_opened_run_and_a_refused_file_leaves_no_table(tmp_path):
    first = finished(on_the_table(epochs=2, page="predict"))
    first.save(tmp_path)
    view = vg.TrainingView(data="karate")
    view.open(tmp_path)
    assert "drop new rows here" in words(view, "predict")
    view.state.prediction.take(csv(FRAME[:3].assign(label="", name=["x", "y", "z"])))
    assert shown(view).name.tolist() == ["x", "y", "z"]
    np.testing.assert_allclose(view.predicted.table.p_down, first.predicted.table.p_down[:3], 1e-5)
    view.state.prediction.take(csv(FRAME.drop(columns="b")))
    assert "no column for 1 node" in words(view, "predict")
    assert shown(view).empty


def test_a_model_of_your_own_predicts_its_rows():
    view = on_the_table(epochs=1, page="predict")
    view.model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(5, 2))
    table = finished(view).predicted.table
    held = table[table.split == "validation"]
    assert (held.prediction == held.truth).mean() == pytest.approx(view.history.validation.score)


@pytest.mark.slow
def test_a_setting_with_no_effect_is_not_shown_as_used():
    view = finished(on_the_table(epochs=1, family="gcn", K=9))
    assert "GC16-FC64 (GCN)" in words(view, "runs")
    assert "K=9" not in words(view, "runs") + words(view, "train")
    [box] = view.body.select(lambda each: getattr(each, "label", "").startswith("Momentum"))
    assert (box.label, box.disabled) == ("Momentum (unused)", True)
    view.optimizer = "sgd"
    assert (box.label, box.disabled) == ("Momentum", False)


def test_a_node_regression_is_drawn_in_its_units():
    kind, y = type("Mine", (NodeTask,), {"objective": Objective.QUANTITIES}), 500 + 20 * X[:, 0]
    task = kind(ge.ring_graph(120), X, y, *np.split(np.arange(120), 3))
    view = vg.TrainingView(task=task, epochs=5)
    root = view.body.get_root(Document())
    finished(view)
    points, answers = drawn(root, "fit-points"), view.state.saver()().predict(X)
    np.testing.assert_allclose(points[["x", "y"]].T, [y[:80], answers[:80]], rtol=1e-5)
    np.testing.assert_allclose(drawn(root, "training-values-nodes").v, answers, rtol=1e-5)


@pytest.mark.slow
def test_a_network_that_does_not_beat_its_baselines_is_told_of_first(tmp_path):
    finished(on_the_table(epochs=1, learning_rate=1e-9)).save(tmp_path)
    view = on_the_table()
    view.open(tmp_path)
    final = view.history.latest.assessment
    for page in ("train", "runs", "predict"):
        said = words(view, page)
        score = "prediction" if page == "predict" else final.text(final.metric)
        assert said.index("does not beat") < said.rindex(score)
    assert all(each.text(final.metric) in words(view, "train") for each in final.baselines)


@pytest.mark.slow
def test_inside_and_predict_name_the_same_rows_and_a_blank_label_is_predicted():
    frame = FRAME.assign(trial=[f"T{at}" for at in range(120)])
    frame.loc[[4, 9], "label"] = ""
    view = finished(
        vg.TrainingView("path", data="table", file=csv(frame), epochs=2, page="predict")
    )
    table, inspector = view.predicted.table.set_index("trial"), view.run.inspector
    assert table.index[table.split == "unlabelled"].tolist() == ["T4", "T9"]
    assert table.prediction.tolist() == view.state.saver()().predict(FRAME).tolist()
    for place, name in enumerate(inspector.names):
        assert inspector.follow(place).answer[0, 1] == pytest.approx(table.p_down[name], abs=1e-5)


@pytest.mark.slow
def test_the_split_is_chosen_and_drawn_by_subject_or_by_date():
    dates = pd.date_range("2020-01-01", periods=120).strftime("%Y-%m-%d")
    frame = FRAME.assign(ward=[f"w{at % 12}" for at in range(120)], day=dates)
    view = vg.TrainingView("path", data="table", file=csv(frame), split="time", page="data")
    root = view.body.get_root(Document())
    view.shares = (50, 25, 25)
    marks = drawn(root, "split-marks")
    assert marks.split.tolist() == ["train"] * 60 + ["validation"] * 30 + ["test"] * 30
    assert marks.tip.iloc[-1].startswith(dates[-1])
    view.state.dataset.param.update(split="auto", group="ward", split_seed=1)
    view.split = "random"
    marks = drawn(root, "split-marks")
    assert sorted(marks.tip.str.split(": 10 in ").str[0]) == sorted(set(frame.ward))


@pytest.mark.slow
def test_folds_give_the_means_that_the_command_gives(tmp_path):
    view = finished(on_the_table(epochs=2, folds=3))
    expected = train_into(tmp_path, view.loaded.task, view.run.settings).assessment
    assert view.state.saver()().assessment.network.scores == pytest.approx(expected.network.scores)
    said = words(view, "train")
    assert "mean of 3 folds" in said
    assert "first fold" not in said


def test_the_nodes_features_and_a_quantity_as_their_target_are_chosen():
    values = {"income": 500 + 20 * X[:, 0], "age": X[:, 0] + X[:, 1], "height": X[:, 2]}
    graph = replace(ge.ring_graph(120), attributes=values)
    view = vg.TrainingView(graph, data="nodes", page="data")
    assert view.run.schema.outputs == ("income",)

    def box(label):
        return view.body.select(lambda each: getattr(each, "label", "") == label)[0]

    box("Node features").value = "chosen"
    assert view.run.schema.features == ("age", "height")
    box("Predict").value = "age"
    assert (view.run.schema.outputs, view.run.schema.features) == (("age",), ("height",))
    box("Node features").value = "none"
    assert view.run.schema.features == ()
