import errno
import io
import json
import os
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import gcnn_engine as ge
from gcnn_engine.base import progress
from gcnn_engine.io.files import File
from gcnn_engine.training import (
    SavedRun,
    Settings,
    Trainer,
    load_run,
    node_task,
    save_run,
    signal_task,
    train_into,
    zip_run,
)
from gcnn_engine.training.runs import checkpoints
from gcnn_engine.training.runs.folder import VERSION, claimed

GRID = replace(ge.grid_graph(4), names=[f"n{i}" for i in range(16)])
X = 280 + np.random.default_rng(0).normal(size=(120, 16))
Y = np.where(X[:, :8].sum(1) > X[:, 8:].sum(1), "north", "south")
TASK = signal_task(X, Y, GRID)
SMALL = Settings("GC2-P4-FC8", K=3, learning_rate=0.02, batch_size=16, epochs=10, device="cpu")
FIXTURES = Path(__file__).parent


def trained(task=TASK, settings=SMALL):
    trainer = Trainer(task, settings)
    return SavedRun.of(trainer, trainer.fit())


def assert_same(one, other):
    torch.testing.assert_close(one.state["model"], other.state["model"], rtol=0, atol=0)
    assert one.metrics | {"seconds": 0} == other.metrics | {"seconds": 0}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


@pytest.fixture
def often(monkeypatch):
    monkeypatch.setattr(checkpoints, "_EVERY", 0)
    monkeypatch.setattr(checkpoints, "_SHARE", np.inf)


@pytest.mark.slow
@pytest.mark.parametrize("family", ge.nn.FAMILIES)
def test_a_reopened_run_predicts_as_the_trained_network_did(family):
    trainer = Trainer(TASK, replace(SMALL, family=family, epochs=2), tree=None)
    run = SavedRun.of(trainer, trainer.fit())
    loaded = load_run(File("run.zip", zip_run(run)))
    raw = TASK.scaling.undo(TASK.splits["test"][0])
    expected = torch.tensor(run.history.latest.test.outputs).softmax(1)
    table = pd.DataFrame(raw[..., 0], columns=GRID.names).iloc[:, ::-1].assign(note="spare")
    np.testing.assert_allclose(loaded.probabilities(table), expected, atol=1e-4)
    assert loaded.predict(table.iloc[0, :-1].astype(float)) == TASK.classes[expected[0].argmax()]
    assert (loaded.history.losses, loaded.metrics) == (run.history.losses, run.metrics)
    assert loaded.fits(TASK)


@pytest.mark.slow
def test_a_chosen_hierarchy_is_kept(tmp_path):
    tree = ge.coarsen(GRID, 2, seed=5)
    trainer = Trainer(TASK, SMALL, tree=tree)
    save_run(SavedRun.of(trainer, trainer.fit()), tmp_path)
    assert not np.array_equal(ge.coarsen(GRID, 2).parents[0], tree.parents[0])
    np.testing.assert_array_equal(load_run(tmp_path).model.tree.parents[0], tree.parents[0])


@pytest.mark.slow
def test_regressions_and_node_runs_predict_in_the_users_terms(tmp_path):
    y = 1000 + 50 * X[:, 3]
    save_run(
        trained(signal_task(X, y, GRID), replace(SMALL, architecture="", epochs=60, decay=1)),
        tmp_path,
    )
    np.testing.assert_allclose(load_run(tmp_path).predict(X), y, atol=10)
    graph = replace(GRID, attributes={"height": np.arange(16.0), "side": ["N"] * 8 + ["S"] * 8})
    task = node_task(graph, "side", features=["height"])  # by default it passes for row numbers
    run = trained(task, replace(SMALL, architecture="GC4", epochs=60))
    loaded = load_run(File("run.zip", zip_run(run)))
    assert loaded.graph.attributes.empty
    assert loaded.predict(graph.attributes[::-1])[[0, 15]].tolist() == ["N", "S"]
    with pytest.raises(ge.InputError, match="without its data"):
        loaded.predict()


@pytest.mark.slow
@pytest.mark.parametrize("changes", [{}, {"optimizer": "sgd"}, {"keep": "best", "patience": 4}])
def test_an_interrupted_or_extended_run_ends_where_an_unbroken_one_does(tmp_path, often, changes):
    settings = replace(SMALL, **changes)

    def interrupt(stage, fraction):
        if stage == "Training" and fraction > 0.4:
            raise progress.Cancelled

    with pytest.raises(progress.Cancelled), progress.listen(interrupt):
        train_into(tmp_path / "cut", TASK, settings)
    assert load_run(tmp_path / "cut").metrics["step"] == 20
    train_into(tmp_path / "short", TASK, replace(settings, epochs=5))
    whole = trained(settings=settings)
    for name in ("cut", "short", "cut"):
        assert_same(train_into(tmp_path / name, TASK, settings, resume=True), whole)
    assert load_run(tmp_path / "cut").history.losses == whole.history.losses


@pytest.mark.slow
@pytest.mark.parametrize("failing_write", [1, 3, 9, 10])
def test_a_full_disk_leaves_the_last_checkpoint_whole(tmp_path, often, monkeypatch, failing_write):
    writes = []

    def fsync(descriptor):
        writes.append(descriptor)
        if len(writes) == failing_write:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(ge.InputError, match="No space left"):
        train_into(tmp_path, TASK, SMALL)
    assert len(contents(tmp_path)) == 0 if failing_write < 5 else load_run(tmp_path).state["step"]
    assert_same(train_into(tmp_path, TASK, SMALL, resume=True), trained())


@pytest.mark.slow
def test_nothing_is_overwritten_silently(tmp_path):
    run = train_into(tmp_path, TASK, SMALL)
    before = contents(tmp_path)
    for attempt, message in [
        (lambda: train_into(tmp_path, TASK, SMALL), "holds a run"),
        (lambda: save_run(run, tmp_path), "holds a run"),
        (lambda: train_into(tmp_path, TASK, replace(SMALL, K=4), resume=True), "K is 3, not 4"),
        (lambda: train_into(tmp_path, TASK, replace(SMALL, epochs=1), resume=True), "past epoch"),
        (lambda: train_into(tmp_path, signal_task(X, Y, GRID, seed=1), SMALL, resume=True), "data"),
        (lambda: train_into(tmp_path, TASK.on(ge.ring_graph(16)), SMALL, resume=True), "graph"),
    ]:
        with pytest.raises(ge.InputError, match=message):
            attempt()
    with claimed(tmp_path), pytest.raises(ge.InputError, match="Another process"):
        save_run(run, tmp_path, overwrite=True)
    assert contents(tmp_path) == before
    assert train_into(tmp_path, TASK, replace(SMALL, K=2), overwrite=True).settings.K == 2
    (tmp_path / "run.json").write_text('{"mine": 1}')
    with pytest.raises(ge.InputError, match="Will not replace"):
        save_run(run, tmp_path, overwrite=True)


def test_a_diverging_run_keeps_its_last_sound_checkpoint(tmp_path, often):
    with pytest.raises(ge.InputError, match=r"diverged.*last sound checkpoint"):
        train_into(tmp_path, TASK, replace(SMALL, optimizer="sgd", learning_rate=1e15))
    assert np.isfinite(load_run(tmp_path).probabilities(X)).all(axis=None)


def test_damaged_runs_are_refused(tmp_path):
    save_run(trained(), tmp_path / "run")
    parts = contents(tmp_path / "run")
    whole = shutil.make_archive(tmp_path / "whole", "zip", tmp_path, "run")
    assert load_run(whole).settings.K == 3
    manifest, graph = json.loads(parts["run.json"]), dict(np.load(tmp_path / "run/graph.npz"))

    def saved(**arrays):
        np.savez(stream := io.BytesIO(), **graph | arrays)
        return stream.getvalue()

    for name, content, message in [
        ("run.json", json.dumps(manifest | {"version": 9}), "format version 9"),
        (
            "run.json",
            json.dumps(manifest | {"settings": manifest["settings"] | {"K": 7}}),
            "Cannot read",
        ),
        ("run.json", "[", "Cannot read run.json"),
        ("checkpoint.npz", parts["checkpoint.npz"][:-99], "Cannot read checkpoint.npz"),
        ("graph.npz", saved(sources=graph["sources"] + 99), "node"),
        ("graph.npz", saved(weights=np.array([{}], dtype=object)), "Cannot read graph.npz"),
    ]:
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            for member, data in (parts | {name: content}).items():
                archive.writestr(member, data)
        with pytest.raises(ge.InputError, match=message):
            load_run(File("run.zip", stream.getvalue()))


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_run_of_each_format_version_still_opens(version):
    """Each is `train_into(folder, TASK, SMALL)`, with its `probabilities(X[:5])` beside it."""
    run = load_run(FIXTURES / f"version-{version}")
    expected = np.loadtxt(FIXTURES / f"version-{version}.txt")
    np.testing.assert_allclose(run.probabilities(X[:5]), expected, atol=1e-5)
    longer = replace(run, schema=TASK.schema, graph=GRID).trainer(TASK, replace(SMALL, epochs=11))
    assert (longer.step, longer.fit().latest.status) == (run.metrics["step"], "finished")
