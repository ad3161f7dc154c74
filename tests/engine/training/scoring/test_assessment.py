"""A finished run is scored as scikit-learn scores it, beside baselines on the same rows."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn import metrics as reference
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.utils.class_weight import compute_class_weight, compute_sample_weight

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.training import (
    BackgroundRun,
    NodeClassification,
    Objective,
    SavedRun,
    Settings,
    SignalClassification,
    SignalRegression,
    SignalTask,
    Snapshot,
    Trainer,
    assess,
    load_run,
    zip_run,
)
from gcnn_engine.training.scoring import linear
from gcnn_engine.training.scoring.linear import Inputs, fit_linear
from gcnn_engine.training.snapshot import Evaluation
from gcnn_engine.training.tasks.rows import SplitMethod

PATH = ge.path_graph(6)
SMALL = Settings("FC16", learning_rate=0.02, dropout=0, batch_size=50, epochs=10, device="cpu")
X, NOISE = np.split(np.random.default_rng(0).normal(size=(600, 8)), [6], axis=1)
TEST = slice(400, None)


def made(kind, y, x=X):
    return kind(PATH, *zip(np.split(x, [300, 400]), np.split(y, [300, 400]), strict=True))


def finished(task, settings=SMALL):
    trainer = Trainer(task, settings, filters=False)
    return SavedRun.of(trainer, trainer.fit())


def judged(task, outputs, settings=SMALL):
    """The assessment of a network that gave these ``outputs``."""
    test = Evaluation(0, {}, np.asarray(outputs, np.float32))
    return assess(task, settings, Snapshot("finished", 1, 1, 1, 0, test=test))


def logits(answers):
    return np.eye(2)[np.asarray(answers, int)]


@pytest.mark.slow
def test_two_classes_are_scored_as_scikit_learn_does_and_saved():
    y = X[:, 0] + NOISE[:, 0] > 1
    run = finished(made(SignalClassification, y))
    scores, answers = run.metrics, run.predict(X[TEST])
    assert scores["test_auc"] == pytest.approx(
        reference.roc_auc_score(y[TEST], run.probabilities(X[TEST])[True])
    )
    assert scores["test_balanced_accuracy"] == pytest.approx(
        reference.balanced_accuracy_score(y[TEST], answers)
    )
    for key in ("test_accuracy", "test_balanced_accuracy", "test_auc"):
        low, high = scores[f"{key}_interval"]
        assert scores[key] - 0.12 < low < scores[key] < high < scores[key] + 0.12
    constant = scores["baselines"]["constant"]
    assert (constant["test_accuracy"], constant["test_auc"]) == (np.mean(~y[TEST]), 0.5)
    theirs = LogisticRegression().fit(X[:300], y[:300]).decision_function(X[TEST])
    assert scores["baselines"]["linear"]["test_auc"] == pytest.approx(
        reference.roc_auc_score(y[TEST], theirs), abs=0.01
    )
    opened = load_run(File("run.zip", zip_run(run)))
    assert opened.assessment == run.assessment
    assert json.loads(json.dumps(opened.metrics, allow_nan=False)) == scores


def test_several_targets_have_their_errors_in_the_users_units():
    y = (X[:, :2] + 0.3 * NOISE) * [1, 50] + 7
    run = finished(made(SignalRegression, y))
    scores, pair = run.metrics, (y[TEST], run.predict(X[TEST]))
    each = reference.root_mean_squared_error(*pair, multioutput="raw_values")
    assert scores["test_rmse"] == pytest.approx(reference.mean_squared_error(*pair) ** 0.5, 1e-4)
    assert [scores[f"test_rmse_target {n}"] for n in (1, 2)] == pytest.approx(each, 1e-4)
    assert scores["test_mae"] == pytest.approx(reference.mean_absolute_error(*pair), 1e-4)
    theirs = LinearRegression().fit(X[:300], y[:300]).score(X[TEST], y[TEST])
    assert scores["baselines"]["linear"]["test_r2"] == pytest.approx(theirs, abs=0.005)


def test_the_constant_knows_only_the_training_rows():
    y = np.linspace(0, 10, 600)
    scores = finished(made(SignalRegression, y), replace(SMALL, epochs=1)).metrics
    expected = reference.r2_score(y[TEST], np.full(200, y[:300].mean()))
    assert scores["chance_r2"] == scores["baselines"]["constant"]["test_r2"]
    assert scores["chance_r2"] == pytest.approx(expected, 1e-4)


def test_the_linear_model_never_sees_the_test_rows():
    y, other = X[:, 0] > NOISE[:, 0], X.copy()
    other[TEST] *= 100
    first = fit_linear(made(SignalClassification, y))
    second = fit_linear(made(SignalClassification, np.append(y[:400], ~y[TEST]), other))
    np.testing.assert_array_equal(first.weights, second.weights)


def test_the_linear_model_does_not_depend_on_the_columns_units():
    y = X[:, 0] + X[:, 1] > NOISE[:, 0]
    tasks = [
        made(SignalClassification, y, x)
        for x in (X, X * [1e-4, 1e4, 1, 1, 1, 1] + [0, 9, 0, 0, 0, 50])
    ]
    outputs = [fit_linear(task).outputs(Inputs(task, "test")) for task in tasks]
    np.testing.assert_allclose(*outputs, atol=0.02)


@pytest.mark.slow
def test_several_labels_get_a_linear_model_even_if_one_never_holds():
    kind = type("Labels", (SignalTask,), {"objective": Objective.LABELS})
    y = X[:, :3] > [0, 0.5, 99]
    assert judged(made(kind, y), y[TEST] - 0.5).baselines[1].scores["f1"] > 0.95


def test_large_data_is_fitted_on_a_part_and_says_so(monkeypatch):
    monkeypatch.setattr(linear, "_MAX_ROWS", 200)
    monkeypatch.setattr(linear, "_MAX_WEIGHTS", 8)
    model = fit_linear(made(SignalClassification, X[:, 0] > 0))
    assert ("on 200 of the 300 training rows" in model.detail, model.weights.shape) == (
        True,
        (4, 2),
    )


@pytest.mark.slow
def test_sparse_features_stay_sparse():
    n, labels = 6_000, np.arange(6_000) % 3
    telling = sparse.csr_array((np.ones(n), (np.arange(n), labels)))
    features = sparse.hstack([telling, sparse.eye_array(n)], format="csr")
    task = NodeClassification(ge.ring_graph(n), features, labels, *np.split(np.arange(n), 3))
    fit_linear(made(SignalClassification, X[:, 0] > 0))  # loads the libraries
    tracemalloc.start()
    answers = fit_linear(task).outputs(Inputs(task, "test")).argmax(axis=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (answers == task.targets("test")).all()
    assert peak < 4 * 2_000 * n / 2  # half of the dense training rows


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "flipped", "words"),
    [
        (X[:, 0] * X[:, 1] > 0, 10, "beats guessing the commonest class and a linear model"),
        (X[:, 0] > 0, 30, "does not beat a linear model with no graph: its test accuracy is 85.0%"),
        (X[:, 0] * X[:, 1] > 0, 150, "does not beat guessing the commonest class or a linear"),
    ],
)
def test_the_verdict_names_what_is_not_beaten(rule, flipped, words):
    found = judged(
        made(SignalClassification, rule), logits(rule[TEST] ^ (np.arange(200) < flipped))
    )
    assert words in found.verdict
    assert found.warning == ("" if words.startswith("beats") else found.verdict)


@pytest.mark.slow
def test_a_lead_of_one_row_is_not_a_win():
    y = X[:, 0] > NOISE[:, 0]
    task = made(SignalClassification, y)
    answers = fit_linear(task).outputs(Inputs(task, "test")).argmax(axis=1)
    answers[(answers != y[TEST]).argmax()] ^= 1
    assert "does not clearly beat a linear model" in judged(task, logits(answers)).warning


@pytest.mark.slow
def test_the_rows_of_the_task_decide_the_intervals():
    y, widths = NOISE[:, 0] > 0, {}
    answers = y[TEST] ^ (np.arange(200) < 80)
    subjects = pd.Series(np.arange(600) // 40, name="subject")
    for basis, changes in {
        "200 samples": {},
        "5 groups": {"method": SplitMethod.GROUP, "groups": subjects, "units": subjects.to_numpy()},
        "5 stretches of time": {"method": SplitMethod.TIME},
    }.items():
        task = made(SignalClassification, y)
        task.rows = replace(task.rows, **changes)
        found = judged(task, logits(answers))
        assert basis in found.basis
        widths[basis] = np.ptp(found.network.intervals["accuracy"])
    assert widths["5 groups"] == widths["5 stretches of time"] > 4 * widths["200 samples"]


@pytest.mark.slow
def test_a_test_set_of_one_class_has_no_auc():
    y = np.append(X[:400, 0] > 0, np.ones(200, bool))
    found = judged(made(SignalClassification, y), logits(X[TEST, 0] > 0))
    assert (found.report()["test_auc"], found.report()["test_auc_interval"]) == (None, None)


@pytest.mark.slow
@pytest.mark.parametrize(("missed", "warned"), [(True, True), (False, False)])
def test_one_answer_throughout_is_noted_unless_it_is_right(missed, warned):
    y = np.arange(600) % 25 == 0
    answers = y[TEST] & (np.arange(200) < (1 if missed else 200))
    notes = judged(made(SignalClassification, y), logits(answers)).notes
    assert any("“False” for 99.5% of the test samples" in note for note in notes) == warned
    assert bool(notes) == warned


def test_one_value_throughout_is_noted():
    found = judged(made(SignalRegression, X[:, 0]), 0.01 * X[TEST, :1])
    assert "nearly the same value" in found.warning


def test_balanced_weights_are_scikit_learns():
    rng = np.random.default_rng(0)
    y, outputs = rng.choice(3, 50, p=[0.7, 0.2, 0.1]), torch.tensor(rng.normal(size=(50, 3)))
    weights = Objective.CLASSES.balancing(y, 3)
    assert weights == pytest.approx(compute_class_weight("balanced", classes=np.arange(3), y=y))
    expected = reference.log_loss(y, outputs.softmax(1), sample_weight=weights[y])
    assert Objective.CLASSES.loss(outputs, torch.tensor(y), weights) == pytest.approx(expected)
    labels = np.eye(3)[y]
    expected = [
        reference.log_loss(one, p, sample_weight=compute_sample_weight("balanced", one))
        for one, p in zip(labels.T, outputs.sigmoid().T, strict=True)
    ]
    loss = Objective.LABELS.loss(
        outputs, torch.tensor(labels), Objective.LABELS.balancing(labels, 3)
    )
    assert loss == pytest.approx(np.mean(expected))


@pytest.mark.slow
def test_class_weights_find_a_rare_class_and_are_judged_by_that():
    task, settings = (
        made(SignalClassification, X[:, 0] + NOISE[:, 0] > 1.8),
        replace(SMALL, epochs=3),
    )
    plain, weighted = (
        finished(task, replace(settings, class_weights=w)) for w in ("none", "balanced")
    )
    key = "test_balanced_accuracy"
    assert weighted.metrics[key] > plain.metrics[key] + 0.1
    assert weighted.metrics["baselines"]["linear"][key] > plain.metrics["baselines"]["linear"][key]
    assert "its test balanced accuracy" in weighted.assessment.verdict
    assert not weighted.history.latest.warning


def test_a_task_with_a_loss_of_its_own_refuses_class_weights():
    own = type("Own", (SignalClassification,), {"loss": lambda _, outputs, y: outputs.mean()})
    with pytest.raises(ge.InputError, match="takes no class weights"):
        Trainer(made(own, X[:, 0] > 0), replace(SMALL, class_weights="balanced"))


def test_the_baselines_wait_until_the_run_has_finished(monkeypatch):
    from gcnn_engine.training.scoring import assess as module

    trainer, steps = Trainer(made(SignalRegression, X[:, 0]), SMALL), []
    monkeypatch.setattr(module, "fit_linear", lambda t: steps.append(trainer.step) or fit_linear(t))
    run = BackgroundRun(trainer)
    assert SavedRun.of(trainer, run.history).assessment is None
    run.launch(lambda: None)
    run.wait()
    assert SavedRun.of(trainer, run.history).assessment is run.history.latest.assessment is not None
    assert steps == [trainer.total_steps]
