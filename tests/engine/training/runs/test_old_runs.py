"""Runs that release 0.1.0 saved open whole, predict the same and resume."""

import json
import zipfile

import numpy as np
import pytest

from gcnn_engine.training import SavedRun, Trainer, load_run, train_into
from tests.engine.training.runs.old_runs import FOLDER, NAMES, answers, case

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


@pytest.mark.parametrize("name", NAMES)
def test_it_opens_whole_and_knows_its_data(name):
    run, task = load_run(FOLDER / f"{name}.zip"), case(name)[0]
    assert_as_then(run, name)
    assert run.history.losses
    assert (run.assessment, list(run.metrics)) == (None, list(EXPECTED[name]["metrics"]))
    assert run.fits(task)
    for field in ("kind", "level", "objective", "metrics", "outputs", "sizes", "features"):
        assert getattr(run.schema, field) == getattr(task.schema, field)


@pytest.mark.parametrize("name", ["classes", "quantity", "nodes"])
def test_the_same_seed_gives_the_same_numbers(name):
    trainer = Trainer(*case(name)[:2], report_every=4)
    assert_as_then(SavedRun.of(trainer, trainer.fit()), name)


def test_an_unfinished_run_ends_where_the_unbroken_one_did(tmp_path):
    with zipfile.ZipFile(FOLDER / "unfinished.zip") as archive:
        archive.extractall(tmp_path)
    assert load_run(tmp_path).metrics["step"] == 8
    train_into(tmp_path, *case("unfinished")[:2], resume=True)
    assert_as_then(load_run(tmp_path), "classes")
    assert list(load_run(tmp_path).metrics["baselines"]) == ["constant", "linear"]
