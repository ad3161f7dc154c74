"""Runs that release 0.1.0 saved open whole, predict the same and resume."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from gcnn_engine.training import SavedRun, Trainer, load_run, train_into
from tests.engine.training.runs.old_runs import FOLDER, NAMES, VISITS, answers, case, table_task

EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def assert_as_then(run, name):
    np.testing.assert_allclose(answers(run, name), EXPECTED[name]["answers"], rtol=1e-4)
    now, then = run.metrics, EXPECTED[name]["metrics"]
    assert list(now)[: len(then)] == list(then)
    now["warning"] = run.history.latest.warning  # that release had no baselines to warn of
    assert (now["status"], bool(now["warning"])) == (then["status"], bool(then["warning"]))
    # That release fitted its constant on the held-out rows themselves.
    chance = {key for key in then if key.startswith("chance_")}
    for key in then.keys() - {"status", "warning", "message", "seconds", *chance}:
        assert now[key] == (then[key] and pytest.approx(then[key], rel=1e-4, abs=1e-5))


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_it_opens_whole_and_knows_its_data(name):
    run, task = load_run(FOLDER / f"{name}.zip"), case(name)[0]
    assert_as_then(run, name)
    assert run.history.losses
    assert (run.assessment, list(run.metrics)) == (None, list(EXPECTED[name]["metrics"]))
    assert run.fits(task)
    task = run.own_task(task)
    for field in ("kind", "level", "objective", "metrics", "outputs", "sizes", "features"):
        assert getattr(run.schema, field) == getattr(task.schema, field)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["classes", "quantity", "nodes"])
def test_the_same_seed_gives_the_same_numbers(name):
    task, settings, _ = case(name)
    trainer = Trainer(load_run(FOLDER / f"{name}.zip").own_task(task), settings, report_every=4)
    assert_as_then(SavedRun.of(trainer, trainer.fit()), name)


@pytest.mark.slow
def test_an_unfinished_run_ends_where_the_unbroken_one_did(tmp_path):
    with zipfile.ZipFile(FOLDER / "unfinished.zip") as archive:
        archive.extractall(tmp_path)
    assert load_run(tmp_path).metrics["step"] == 8
    train_into(tmp_path, *case("unfinished")[:2], resume=True)
    assert_as_then(load_run(tmp_path), "classes")
    assert list(load_run(tmp_path).metrics["baselines"]) == ["constant", "linear"]


@pytest.mark.slow
def test_a_run_that_took_ids_for_a_node_resumes_with_them_and_with_its_split(tmp_path):
    with zipfile.ZipFile(FOLDER / "ids.zip") as archive:
        archive.extractall(tmp_path)
    task, settings, _ = case("ids")
    assert ("number" in task.graph.names, task.rows.method) == (False, "time")
    digest = load_run(tmp_path).schema.digest
    for epochs in (6, 7):  # the second time, it has been saved by this release
        run = train_into(tmp_path, task, replace(settings, epochs=epochs), resume=True)
        assert ("number" in run.graph.names, run.schema.digest) == (True, digest)
    assert table_task(VISITS, split="random", include="number").digest == digest
    assert not run.fits(table_task(VISITS.assign(a=VISITS.b)))
