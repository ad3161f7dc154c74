"""The data of the runs in release-0.1.0/, and the script that wrote them.

Run with release 0.1.0 on the path, it writes each run, and what that release went on to predict.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import gcnn_engine as ge
from gcnn_engine.io.files import File
from gcnn_engine.training import (
    SavedRun,
    Settings,
    Trainer,
    node_task,
    read_task,
    signal_task,
    zip_run,
)

FOLDER = Path(__file__).parent / "release-0.1.0"
NAMES = ("classes", "quantity", "nodes", "dates", "unfinished", "ids")
SETTINGS = Settings(
    "GC2-P2-FC4", K=3, learning_rate=0.02, batch_size=16, epochs=6, keep="best", device="cpu"
)

_steps = np.arange(60 * 8).reshape(60, 8)
READINGS = pd.DataFrame((280 + 3 * np.sin(_steps**2)).round(3), columns=list("abcdefgh"))
TABLE = READINGS.assign(label=np.where(READINGS.a > READINGS.e, "north", "south"))
#: Release 0.1.0 took the numbers for a node, and drew its rows at random.
VISITS = TABLE.assign(
    number=np.arange(60), subject=np.arange(60) // 4, seen=pd.date_range("2020", periods=60)
)
BY_DATE = READINGS.set_axis(pd.date_range("2020-01-01", periods=8), axis=1)
PEOPLE = replace(
    ge.ring_graph(30),
    attributes={
        "age": READINGS.a[:30],
        "height": np.arange(30.0),
        "club": list("x" * 15 + "y" * 15),
    },
)


def table_task(table=TABLE, **options):
    return read_task(File("table.csv", table.to_csv(index=False).encode()), k=3, **options)


def case(name):
    """A run's task, its settings, and samples to predict."""
    if name == "nodes":
        return node_task(PEOPLE, "club"), replace(SETTINGS, architecture="GC4", epochs=20), PEOPLE
    if name == "quantity":
        return table_task(READINGS.assign(y=1000 + 50 * READINGS.c)), SETTINGS, READINGS[:5]
    if name == "ids":
        return table_task(VISITS), SETTINGS, VISITS[:5]
    if name == "dates":
        return signal_task(BY_DATE, TABLE.label, k=3), SETTINGS, BY_DATE[:5].to_numpy()
    return table_task(), SETTINGS, READINGS[:5]


def answers(run, name):
    samples = case(name)[2]
    return np.asarray(run.predict(samples) if name == "quantity" else run.probabilities(samples))


if __name__ == "__main__":
    expected = {}
    for name in NAMES:
        trainer = Trainer(*case(name)[:2], report_every=4)
        if name in ("unfinished", "ids"):
            trainer.observers.append(lambda trainer, now: now.step == 8 and trainer.pause())
        run = SavedRun.of(trainer, trainer.fit())
        (FOLDER / f"{name}.zip").write_bytes(zip_run(run))
        expected[name] = {"answers": answers(run, name).tolist(), "metrics": run.metrics}
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")
