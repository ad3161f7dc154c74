"""Predictions for new rows and for a task's own, against what the saved run itself answers."""

import io
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.training import (
    Level,
    NodeTask,
    Objective,
    SavedRun,
    Settings,
    SignalTask,
    Trainer,
    load_run,
    node_task,
    predict,
    predict_task,
)
from tests.engine.training.runs.old_runs import FOLDER, PEOPLE, READINGS, TABLE, table_task

pytest.importorskip("pyarrow", reason="tables are read with it")

THEN = json.loads((FOLDER / "expected.json").read_text())
NEW = READINGS[:5]
X = np.random.default_rng(0).normal(size=(30, 4))


@cache
def old(name):
    return load_run(FOLDER / f"{name}.zip")


def trained(task):
    trainer = Trainer(task, Settings("GC2", K=2, epochs=2, device="cpu"))
    return SavedRun.of(trainer, trainer.fit())


def csv(frame, **options):
    return File("new.csv", frame.to_csv(**{"index": False} | options).encode())


def npz(**arrays):
    np.savez(stream := io.BytesIO(), **arrays)
    return File("new.npz", stream.getvalue())


def test_columns_match_by_name_and_ids_stay_as_typed():
    ids = ["007", "1.10", "1.1", "=A1", "NA"]
    frame = NEW.assign(age=41.5, label="", Patient_ID=ids).rename(columns={"c": "C"}).iloc[:, ::-1]
    found = predict(old("classes"), csv(frame))
    table, then = found.table, np.array(THEN["classes"]["answers"])
    assert list(table) == ["Patient_ID", "prediction", "p_north", "p_south"]
    assert table.Patient_ID.tolist() == ids
    np.testing.assert_allclose(table.iloc[:, 2:], then, rtol=1e-4)
    assert table.prediction.tolist() == [["north", "south"][at] for at in then.argmax(axis=1)]
    assert "'label', 'age'" in found.notices[0]


@pytest.mark.parametrize(
    ("file", "ids"),
    [
        (csv(NEW), {"row": [2, 3, 4, 5, 6]}),
        (csv(NEW, header=False), {"row": [1, 2, 3, 4, 5]}),
        (csv(NEW, sep=";", decimal=","), {"row": [2, 3, 4, 5, 6]}),
        (csv(NEW.assign(y=[3, 1, 4, 2, 5])), {"row": [2, 3, 4, 5, 6]}),
        (csv(NEW.set_axis([*"vwxyz"]).rename_axis("who"), index=True), {"who": [*"vwxyz"]}),
        (npz(X=NEW.to_numpy()), {"row": [0, 1, 2, 3, 4]}),
        (npz(X=NEW.to_numpy()[:, ::-1], names=[*"hgfedcba"], id=[*"vwxyz"]), {"id": [*"vwxyz"]}),
    ],
)
def test_a_quantity_comes_in_its_units_from_any_layout(file, ids):
    table = predict(old("quantity"), file).table
    np.testing.assert_allclose(table.pop("prediction"), THEN["quantity"]["answers"], rtol=1e-5)
    assert table.to_dict("list") == ids


def test_one_row_is_enough_and_the_id_can_be_named():
    frame = NEW[:1].assign(id=1, prediction="mine")
    table = predict(old("classes"), csv(frame), id="prediction").table
    assert table.iloc[0, 0] == "mine"
    assert table.iloc[0, 1] in ("north", "south")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (None, "Give a file"),
        (csv(NEW.rename(columns={"b": "bb"})), "no column for 1 node.*'b'.*'bb'"),
        (csv(pd.concat([NEW, NEW.a + 1], axis=1)), "no column for 1 node.*'a'"),
        (csv(NEW.assign(c=[1, None, 1, 1, 1])), "row 3, column 'c' is empty"),
        (csv(NEW.assign(z=1.5), header=False), "no header, and 9 columns"),
        (npz(X=np.ones((2, 7))), r"shape \(samples, 8\)"),
        (npz(y=np.ones(8)), "as a matrix X"),
    ],
)
def test_rows_that_do_not_fit_are_refused(file, cause):
    with pytest.raises(ge.InputError, match=cause):
        predict(old("classes"), file)


def test_a_node_table_is_answered_in_its_own_order():
    people = PEOPLE.attributes.rename_axis("member").reset_index()
    stranger = pd.DataFrame([{"member": 99, "age": 1.0, "height": 1.0}])
    found = predict(old("nodes"), csv(pd.concat([people, stranger]).iloc[::-1, ::-1]))
    assert found.table.member.tolist() == list(range(29, -1, -1))
    np.testing.assert_allclose(found.table.iloc[::-1, 2:], THEN["nodes"]["answers"], rtol=1e-4)
    assert "'99'" in found.notices[0]
    for frame, cause in ((people[1:], "no row.*'0'"), (people.drop(columns="age"), "column 'age'")):
        with pytest.raises(ge.InputError, match=cause):
            predict(old("nodes"), csv(frame))


def test_nodes_with_no_features_need_no_file_and_a_blank_label_is_predicted():
    clubs = PEOPLE.attributes.club.mask(np.arange(30) % 10 == 3)
    task = node_task(replace(PEOPLE, attributes={"club": clubs}), "club")
    run = trained(task)
    table = predict_task(run.model, task).table
    assert table.prediction.tolist() == run.predict().tolist()
    assert table.prediction.tolist() == predict(run).table.prediction.tolist()
    assert table.truth.fillna("").tolist() == clubs.fillna("").tolist()
    assert np.flatnonzero(table.split == "unlabelled").tolist() == [3, 13, 23]


@pytest.mark.slow
@pytest.mark.parametrize("level", [Level.SAMPLE, Level.SAMPLE_NODE, Level.NODE])
@pytest.mark.parametrize("objective", [Objective.LABELS, Objective.QUANTITIES])
def test_several_outputs_at_every_level(level, objective):
    y = 100 + np.stack([X, -3 * X], axis=2).round(2)
    y = y if level is Level.SAMPLE_NODE else y[:, 0]
    y = (y > [100, 99]) * 1 if objective is Objective.LABELS else y
    parts, about = np.split(np.arange(30), 3), {"objective": objective, "level": level}
    if level is Level.NODE:
        task = type("Mine", (NodeTask,), about)(ge.ring_graph(30), X, y, *parts, names=["u", "v"])
    else:
        splits = [(X[at], y[at]) for at in parts]
        task = type("Mine", (SignalTask,), about)(ge.ring_graph(4), *splits, names=["u", "v"])
    run, y = trained(task), y.reshape(-1, 2)
    own, new = predict_task(run.model, task).table, predict(run, npz(X=X)).table
    answers = run.predict(X).reshape(-1, 2)
    for table in (own, new):
        if objective is Objective.QUANTITIES:
            np.testing.assert_allclose(table[["prediction_u", "prediction_v"]], answers, rtol=1e-5)
        else:
            np.testing.assert_allclose(table[["p_u", "p_v"]], run.probabilities(X), rtol=1e-5)
            assert table.prediction.str.contains("v").tolist() == answers[:, 1].tolist()
    if objective is Objective.QUANTITIES:
        np.testing.assert_allclose(own[["truth_u", "truth_v"]].astype(float), y, rtol=1e-12)
    else:
        assert own.truth.tolist() == [["", "u", "v", "u; v"][u + 2 * v] for u, v in y]


def test_a_tasks_rows_keep_the_order_of_the_file_and_give_its_test_score():
    task, run = table_task(), old("classes")
    task = task if run.fits(task) else run.own_task(task)
    table = predict_task(run.model, task).table
    assert table.truth.tolist() == TABLE.label.tolist()
    assert table.prediction.tolist() == run.predict(READINGS).tolist()
    tested = table[table.split == "test"]
    assert (tested.truth == tested.prediction).mean() == pytest.approx(run.metrics["test_accuracy"])
    assert len(predict_task(run.model, task, test=False).table) == len(table) - len(tested)


def test_a_table_with_the_nodes_as_rows_is_turned_round():
    frame = NEW.set_axis([*"vwxyz"]).T.rename_axis("gene").iloc[::-1]
    table = predict(old("quantity"), csv(frame, index=True)).table
    assert table.iloc[:, 0].tolist() == [*"vwxyz"]
    np.testing.assert_allclose(table.prediction, THEN["quantity"]["answers"], rtol=1e-5)


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        ({"diagnosis": ["north", "south"]}, "row"),
        ({"day": ["2020-01-01", "2020-01-02"]}, "day"),
        ({"note": ["late", "ok"], "trial_no": [17, 4]}, "trial_no"),
        ({"id": [9, 3]}, "id"),
    ],
)
def test_the_ids_of_a_few_rows_are_found_and_the_answers_are_not_taken_for_them(columns, name):
    assert predict(old("classes"), csv(NEW[:2].assign(**columns))).table.columns[0] == name
