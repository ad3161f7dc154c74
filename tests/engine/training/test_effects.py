"""A setting is called unused exactly when changing it changes nothing."""

from dataclasses import replace

import numpy as np
import pytest

import gcnn_engine as ge
from gcnn_engine.base.settings import declared
from gcnn_engine.training import (
    NodeClassification,
    SavedRun,
    Settings,
    SignalClassification,
    SignalRegression,
    Trainer,
    unused,
)
from gcnn_engine.training.effects import check_used

RNG = np.random.default_rng(0)
POINTS, X = RNG.random((16, 2)), RNG.normal(size=(16, 16))
GRAPH, Y = ge.knn_graph(POINTS, 3), X[:, 0] > 0.5
TASKS = {
    "classes": SignalClassification(GRAPH, (X, Y), (X, Y)),
    "pixels": SignalClassification(ge.grid_graph(4), (X, Y), (X, Y)),
    "quantity": SignalRegression(GRAPH, (X, X[:, 0]), (X, X[:, 0])),
    "nodes": NodeClassification(GRAPH, X, Y, np.arange(12), np.arange(12, 16)),
}
OTHER = {
    "K": 6,
    "family": "gcn-single",
    "kind": "combinatorial",
    "method": "variation",
    "momentum": 0.1,
    "weight_decay": 5.0,
    "dropout": 0.2,
    "batch_size": 5,
    "bias": False,
    "activation": "tanh",
    "readout": "dense",
    "lmax": "estimate",
    "decay_on": "first",
    "modes": 8,
    "spline_over": "eigenvalue",
    "shared": True,
    "class_weights": "balanced",
}
ALWAYS = "architecture optimizer learning_rate decay init epochs seed device patience keep"


def outputs(task, settings):
    trainer = Trainer(task, settings, filters=False)
    for _ in range(3):
        trainer.train_step()
    return trainer.evaluate().outputs


def test_every_setting_is_accounted_for():
    assert declared(Settings).keys() == {*OTHER, *ALWAYS.split()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("data", "architecture", "changes"),
    [
        ("classes", "GC4-P4-FC8", {"optimizer": "sgd"}),
        ("classes", "GC4-P2", {"family": "local", "weight_decay": 0}),
        ("classes", "GC4-D30", {"family": "spline"}),
        ("classes", "GC4-D", {"family": "nonparametric"}),
        ("pixels", "C4-P2", {}),
        ("quantity", "FC8", {}),
        ("quantity", "L2", {}),
        ("nodes", "GC4", {"family": "gcn"}),
        ("nodes", "GC4-FC8", {"family": "interpolated"}),
        ("nodes", "L4", {}),
    ],
)
def test_unused_settings_change_nothing_and_the_others_do(data, architecture, changes):
    task = TASKS[data]
    settings = Settings(architecture, K=4, learning_rate=0.05, device="cpu", **changes)
    before = outputs(task, settings)
    same = {
        name
        for name, value in OTHER.items()
        if np.array_equal(before, outputs(task, replace(settings, **{name: value})))
    }
    assert same == unused(settings, task).keys()


def test_only_a_request_that_cannot_be_met_is_refused():
    task, gcn = TASKS["classes"], Settings("GC4", K=10, family="gcn", dropout=0)
    check_used(["dropout", "epochs"], [gcn], task)
    check_used(["K"], [gcn, replace(gcn, family="chebyshev")], task)
    with pytest.raises(ge.InputError, match=r'GCN has no K.*pass family="chebyshev"'):
        check_used(["K"], [gcn], task)


def test_a_run_resumes_whatever_its_unused_settings_were():
    task, settings = TASKS["nodes"], Settings("GC4", K=10, family="gcn", epochs=1)
    trainer = Trainer(task, settings)
    run = SavedRun.of(trainer, trainer.fit())
    assert run.trainer(task, replace(settings, K=3)).step == 1
    with pytest.raises(ge.InputError, match="family is gcn"):
        run.trainer(task, replace(settings, family="chebyshev"))
