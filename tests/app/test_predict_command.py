"""``viz-gcnn predict``, on a run that release 0.1.0 saved."""

import io
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from gcnn_engine.training import load_run
from tests.engine.training.runs.old_runs import FOLDER, READINGS
from viz_gcnn.cli import main

IDS = ["=1+1", "007", "Zoë"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.unpack_archive(FOLDER / "classes.zip", "run")
    READINGS[:3].assign(trial=IDS).iloc[:, ::-1].to_csv("new.csv", index=False)
    READINGS[:3].drop(columns="d").to_csv("short.csv", index=False)
    Path("out.csv").write_text("old")


def test_it_writes_or_prints_the_table_and_text_stays_text(capsys):
    assert main(["predict", "run", "new.csv"]) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert main(["predict", "run", "new.csv", "-o", "out.csv"]) == 0
    table = pd.read_csv("out.csv")
    assert table.equals(printed)
    assert list(table) == ["trial", "prediction", "p_north", "p_south"]
    assert table.trial.tolist() == ["'=1+1", "007", "Zoë"]
    assert table.prediction.tolist() == load_run("run").predict(READINGS[:3]).tolist()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run short.csv -o out.csv", "no column for 1 node"),
        ("run -o out.csv", "Give a file"),
        ("new.csv new.csv -o out.csv", "as a saved run"),
        ("run new.csv -o out.csv --id name", "no column 'name'"),
        ("run new.csv -o new.csv", "Will not write"),
        ("run new.csv -o run/run.json", "Will not write"),
        ("run new.csv -o nowhere/out.csv", "Cannot write"),
        ("run new.csv -o out.csv", "No space"),
    ],
)
def test_a_failure_names_its_cause_and_changes_no_file(line, cause, capsys, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    monkeypatch.setattr(os, "fsync", full)
    before = contents()
    assert main(["predict", *line.split()]) == 2
    assert cause in capsys.readouterr().err
    assert contents() == before
