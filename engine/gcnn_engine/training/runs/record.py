"""A run's graph, task and curves as plain values, and back. What comes back is checked."""

from dataclasses import fields, replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.training.snapshot import Curve, Evaluation, History, Responses, Snapshot, Status
from gcnn_engine.training.tasks.schema import Goal, Scaling, Schema
from gcnn_engine.training.tasks.splits import SPLITS

CURVES = ("losses", "validation_losses", "scores")


def graph_record(graph: Graph) -> dict[str, Any]:
    """The nodes' attributes are left out: they are data, and may be private."""
    low, high, weights = graph.edges()
    kept = {name: getattr(graph, name) for name in ("title", "positions", "geographic")}
    edges = {"sources": low, "targets": high, "weights": weights}
    return edges | kept | {"grid_shape": graph.grid_shape, "names": graph.names.tolist()}


def graph_from(record: dict[str, Any]) -> Graph:
    names = [tuple(name) if isinstance(name, list) else name for name in record["names"]]
    shape = record["grid_shape"] and tuple(
        check_integer("A side", n, 1) for n in record["grid_shape"]
    )
    if shape and shape[0] * shape[1] != len(names):
        raise InputError("The run's graph does not have the shape that it states.")
    graph = from_edges(
        record["sources"],
        record["targets"],
        record["weights"],
        n_nodes=len(names),
        undirected=True,
        names=pd.Index(names, tupleize_cols=False),
        positions=record["positions"],
        geographic=bool(record["geographic"]),
        grid_shape=shape,
        title=str(record["title"]),
    )
    return replace(graph, notices=())


def schema_record(schema: Schema) -> tuple[dict[str, Any], dict[str, Any]]:
    """What is readable, and the arrays."""
    record = {each.name: getattr(schema, each.name) for each in fields(schema)}
    scalings = {name: record.pop(name) for name in ("scaling", "units")}
    return record, {name: value and vars(value) for name, value in scalings.items()}


def schema_from(record: dict[str, Any], arrays: dict[str, Any], n_nodes: int) -> Schema:
    check_choice("The kind of task", record["kind"], get_args(Goal))
    channels, outputs = check_integer("channels", record["channels"], 1), tuple(record["outputs"])
    if (record["kind"] == "regress") != bool(arrays["units"]):
        raise InputError("The run's task and the units of its targets do not agree.")
    inputs = (channels,) if record["kind"] == "nodes" else (n_nodes, channels)

    def scaling(name: str, shape: tuple[int, ...]) -> Scaling | None:
        found = arrays[name]
        parts = (found[part].astype(float).reshape(shape) for part in ("offset", "scale"))
        return Scaling(*parts) if found else None

    seed = record["split_seed"]
    return Schema(
        record["kind"],
        str(record["name"]),
        outputs,
        channels,
        {split: int(record["sizes"][split]) for split in SPLITS if split in record["sizes"]},
        float(record["chance"]),
        str(record["digest"]),
        None if seed is None else int(seed),
        tuple(map(str, record["features"])),
        scaling("scaling", inputs),
        scaling("units", (len(outputs),)),
        tuple(map(str, record["notices"])),
    )


def history_record(history: History) -> dict[str, Any]:
    """Scores and curves. The answers for single samples are left out, like the samples."""
    now = history.latest
    scored = {"validation": history.validation, "test": now.test}
    told = ("status", "step", "total_steps", "epoch", "seconds", "message", "warning")
    return (
        {name: getattr(now, name) for name in told}
        | {
            name: found and {"loss": found.loss, "score": found.score}
            for name, found in scored.items()
        }
        | {name: getattr(history, name) for name in CURVES}
    )


def history_from(record: dict[str, Any], untrained: dict[str, Any] | None) -> History:
    check_choice("The status", record["status"], get_args(Status))

    def scored(name: str) -> Evaluation | None:
        found = record[name]
        return found and Evaluation(float(found["loss"]), float(found["score"]), np.empty((0, 0)))

    def curve(name: str) -> Curve:
        points = np.array(record[name], dtype=float).reshape(-1, 2)
        return tuple(map(tuple, points[np.isfinite(points).all(axis=1)].tolist()))

    total = check_integer("The number of steps", record["total_steps"], 1)
    latest = Snapshot(
        "paused" if record["status"] == "running" else record["status"],
        check_integer("The step", record["step"], 0, total),
        total,
        float(record["epoch"]),
        float(record["seconds"]),
        validation=scored("validation"),
        message=str(record["message"]),
        warning=str(record["warning"]),
        test=scored("test"),
    )
    first = Snapshot("ready", 0, total, 0.0, 0.0)
    if untrained:
        frequencies = untrained["frequencies"].astype(float).ravel()
        gains = untrained["gains"].astype(float).reshape(-1, len(frequencies))
        first = replace(first, responses=Responses(frequencies, gains))
    curves = map(curve, CURVES)
    return History(first, latest, latest.validation, *curves)
