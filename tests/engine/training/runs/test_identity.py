"""A run knows its data by its names and units too, and names of any usual type are kept."""

import datetime as dt
import json
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import numpy as np
import pandas as pd
import pytest

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.training import SavedRun, Trainer, load_run, node_task, signal_task, zip_run
from gcnn_engine.training.runs.names import from_plain, to_plain
from tests.engine.training.runs.old_runs import (
    BY_DATE,
    FOLDER,
    PEOPLE,
    READINGS,
    SETTINGS,
    TABLE,
    case,
    table_task,
)

DAYS = pd.date_range("2020-03-27", periods=8)
QUANTITY = READINGS.assign(y=1000 + 50 * READINGS.c)


def reopened(task, settings=SETTINGS):
    trainer = Trainer(task, replace(settings, epochs=1))
    run = SavedRun.of(trainer, trainer.fit())
    return run, load_run(File("run.zip", zip_run(run)))


def people(**names):
    table = PEOPLE.attributes.rename(columns=names)
    return node_task(replace(PEOPLE, attributes=table), "club", list(table.columns[:2]))


@pytest.mark.slow
def test_the_same_features_under_other_names_do_not_resume():
    run, other = reopened(people(), case("nodes")[1])[1], people(age="height", height="age")
    assert other.schema.digest == run.schema.digest
    with pytest.raises(ge.InputError, match="other features"):
        run.trainer(other)
    assert not load_run(FOLDER / "nodes.zip").fits(other)


@pytest.mark.slow
@pytest.mark.parametrize("old", [True, False], ids=["0.1.0", "now"])
@pytest.mark.parametrize(
    ("name", "changed", "message"),
    [
        ("classes", lambda: table_task(TABLE.rename(columns={"a": "b", "b": "a"})), "'a' where"),
        ("classes", lambda: table_task(TABLE.rename(columns={"h": "z"})), "other nodes"),
        ("classes", lambda: table_task(TABLE.replace({"north": "cat", "south": "dog"})), "classes"),
        ("classes", lambda: table_task(TABLE.replace({"north": 0, "south": 1})), "other classes"),
        ("quantity", lambda: table_task(QUANTITY.rename(columns={"y": "target"})), "quantities"),
        ("quantity", lambda: table_task(QUANTITY.assign(y=4 * QUANTITY.y)), "other units"),
        ("dates", lambda: signal_task(BY_DATE.set_axis(DAYS, axis=1), TABLE.label, k=3), "nodes"),
        ("dates", lambda: signal_task(2 * BY_DATE, TABLE.label, k=3), "other units"),
    ],
)
def test_the_same_numbers_with_another_meaning_do_not_resume(old, name, changed, message):
    task, settings, _ = case(name)
    run = load_run(FOLDER / f"{name}.zip") if old else reopened(task, settings)[1]
    other = changed()
    assert other.schema.digest == run.schema.digest
    assert (run.fits(task), run.fits(other)) == (True, False)
    with pytest.raises(ge.InputError, match=message):
        run.trainer(other)


@pytest.mark.slow
@pytest.mark.parametrize(
    "names",
    [
        DAYS,
        DAYS.tz_localize("Europe/Paris"),
        DAYS + pd.Timedelta("500ms"),
        DAYS.to_period("D"),
        DAYS - DAYS[0],
        pd.Index(DAYS.date),
        pd.interval_range(0, 8),
        pd.MultiIndex.from_product([["left", "right"], range(4)]),
        pd.Index([(("a", i), DAYS[i]) for i in range(8)], tupleize_cols=False),
        pd.Index([1, "one", 2.5, (1, 2), b"x", Decimal("1.10"), DAYS[0], "z"]),
    ],
    ids=lambda names: f"{type(names).__name__}-{type(names[0]).__name__}",
)
def test_names_of_nodes_and_classes_survive(names):
    table = READINGS.set_axis(names, axis=1)
    labels = pd.Series([names[-2], names[-1]]).take((TABLE.label == "north").astype(int))
    task = signal_task(table, labels, replace(ge.ring_graph(8), names=names))
    run, loaded = reopened(task)
    for found, given in ((loaded.graph.names, names), (loaded.schema.outputs, run.schema.outputs)):
        assert [(type(each), each) for each in found] == [(type(each), each) for each in given]
    assert loaded.fits(task)
    answers = loaded.predict(table.iloc[:, ::-1])
    assert answers.shape == (60,)
    assert answers.tolist() == run.predict(table.to_numpy()).tolist()
    assert set(answers) <= {names[-2], names[-1]}
    assert loaded.probabilities(table).columns.tolist() == list(run.schema.outputs)


@pytest.mark.parametrize(
    "name",
    [
        dt.datetime(2020, 1, 2, 3, 4, tzinfo=dt.UTC),
        dt.time(3, 4),
        dt.timedelta(-1, 5, 7),
        pd.Timedelta(-1_000_000_001),
        pd.Timestamp("2020-01-01 00:00:00.000000001+05:30"),
        pd.Period("2020Q3", "Q-MAR"),
        pd.Period("2020-01-08", "W"),
        np.datetime64("2020-01-01T00:00:00.000000001"),
        frozenset({1, ("a", None)}),
        Fraction(1, 3),
        UUID(int=7),
        1 + 2j,
        np.int32(4),
    ],
    ids=lambda name: type(name).__name__,
)
def test_rarer_names_come_back_equal(name):
    assert from_plain(json.loads(json.dumps(to_plain(name)))) == name


def test_an_old_run_on_dates_predicts_from_a_table_headed_by_them():
    run = load_run(FOLDER / "dates.zip")
    expected = run.probabilities(BY_DATE.to_numpy())
    for table in (BY_DATE, BY_DATE.set_axis(BY_DATE.columns.strftime("%Y-%m-%d"), axis=1)):
        np.testing.assert_array_equal(run.probabilities(table.iloc[:, ::-1]), expected)
