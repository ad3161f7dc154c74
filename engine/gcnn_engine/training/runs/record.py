"""A run's graph, task and curves as plain values, and back. What comes back is checked."""

from dataclasses import asdict, replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError, check_choice, check_integer
from gcnn_engine.graphs.edges import from_edges
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.training.runs.names import from_plain, to_plain
from gcnn_engine.training.scoring.assessment import Assessment, Interval, Scored
from gcnn_engine.training.snapshot import Curve, Evaluation, FilterGains, History, Snapshot, Status
from gcnn_engine.training.tasks.nodes import KARATE
from gcnn_engine.training.tasks.schema import Level, Metric, Objective, Origin, Scaling, Schema
from gcnn_engine.training.tasks.splits import SPLITS
from gcnn_engine.training.tasks.task import DIGITS

CURVES = ("losses", "validation_losses", "scores")


def graph_record(graph: Graph) -> dict[str, Any]:
    """The nodes' attributes are left out: they are data, and may be private."""
    low, high, weights = graph.edges()
    kept = {name: getattr(graph, name) for name in ("title", "positions", "geographic")}
    edges = {"sources": low, "targets": high, "weights": weights}
    return edges | kept | {"grid_shape": graph.grid_shape, "names": to_plain(tuple(graph.names))}


def graph_from(record: dict[str, Any]) -> Graph:
    names = list(from_plain(record["names"]))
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
    record = vars(schema) | {"metrics": _plain(schema.metrics)}
    record["outputs"] = to_plain(schema.outputs)
    scalings = {name: record.pop(name) for name in ("scaling", "target_scaler")}
    return record, {name: value and vars(value) for name, value in scalings.items()}


def schema_from(record: dict[str, Any], arrays: dict[str, Any], n_nodes: int) -> Schema:
    channels, outputs = (
        check_integer("channels", record["channels"], 1),
        from_plain([*record["outputs"]]),
    )
    if "level" not in record:  # version 1, whose three kinds implied the rest
        check_choice("The kind of task", kind := record["kind"], ("classify", "regress", "nodes"))
        implied = Objective.QUANTITIES if kind == "regress" else Objective.CLASSES
        record = record | {
            "level": Level.NODE if kind == "nodes" else Level.SAMPLE,
            "objective": implied,
            "metrics": map(vars, implied.metrics(len(outputs))),
            "origin": {DIGITS: Origin.DIGITS, KARATE: Origin.KARATE}.get(record["name"]),
        }

    def scaling(found: dict[str, Any] | None, *shape: int) -> Scaling | None:
        parts = found and [found[part].astype(float).reshape(shape) for part in ("offset", "scale")]
        return Scaling(*parts) if parts else None

    level, seed = Level(record["level"]), record["split_seed"]
    inputs = (channels,) if level in (Level.NODE, Level.GRAPH) else (n_nodes, channels)
    return Schema(
        level=level,
        objective=Objective(record["objective"]),
        metrics=_metrics(record["metrics"]),
        origin=record["origin"] and Origin(record["origin"]),
        outputs=outputs,
        channels=channels,
        sizes={split: int(record["sizes"][split]) for split in SPLITS if split in record["sizes"]},
        chance=float(record["chance"]),
        split_seed=None if seed is None else int(seed),
        features=tuple(map(str, record["features"])),
        scaling=scaling(arrays["scaling"], *inputs),
        target_scaler=scaling(arrays.get("target_scaler") or arrays.get("units"), len(outputs)),
        notices=tuple(map(str, record["notices"])),
        legacy=bool(record.get("legacy", True)),
        **{name: str(record[name]) for name in ("kind", "name", "digest")},
    )


def history_record(history: History) -> dict[str, Any]:
    """Scores and curves. The answers for single samples are left out, like the samples."""
    now = history.latest
    scored = ("validation", history.validation), ("test", now.test)
    told = ("status", "step", "total_steps", "epoch", "seconds", "message", "warning")
    record = {name: each and {"loss": each.loss, "scores": each.scores} for name, each in scored}
    record |= {name: getattr(now, name) for name in told}
    if final := now.assessment:
        record["assessment"] = asdict(replace(final, metrics=())) | {
            "metrics": _plain(final.metrics)
        }
    return record | {name: getattr(history, name) for name in CURVES}


def history_from(
    record: dict[str, Any], untrained: dict[str, Any] | None, schema: Schema
) -> History:
    check_choice("The status", record["status"], get_args(Status))

    def scored(name: str) -> Evaluation | None:
        if not (found := record[name]):
            return None
        loss, keys = float(found["loss"]), [metric.key for metric in schema.metrics]
        if "scores" not in found:  # version 1 kept one score, and the RMSE follows from the loss
            unit = schema.target_scaler.scale[0] if schema.target_scaler else 1
            found["scores"] = {"rmse": loss**0.5 * unit, keys[0]: found["score"]}
        return Evaluation(
            loss, {key: float(found["scores"][key]) for key in keys}, np.empty((0, 0))
        )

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
        assessment=_assessment(record["assessment"], schema) if "assessment" in record else None,
    )
    first = Snapshot("ready", 0, total, 0.0, 0.0)
    if untrained:
        frequencies = untrained["frequencies"].astype(float).ravel()
        gains = untrained["gains"].astype(float).reshape(-1, len(frequencies))
        first = replace(first, responses=FilterGains(frequencies, gains))
    return History(first, latest, latest.validation, *map(curve, CURVES))


def _plain(metrics: tuple[Metric, ...]) -> list[dict[str, Any]]:
    return [vars(replace(metric, compute=None)) for metric in metrics]


def _metrics(records: Any) -> tuple[Metric, ...]:
    first, *others = (Metric(**each | {"compute": None}) for each in records)
    return first, *others


def _assessment(record: dict[str, Any], schema: Schema) -> Assessment:
    metrics = _metrics(record["metrics"])
    keys = [metric.key for metric in metrics]
    check_choice("The scored split", record["split"], SPLITS)
    for key in (record["judged_by"], schema.metric.key):
        check_choice("The score", key, keys)

    def interval(ends: Any) -> Interval | None:
        return None if ends is None else (float(ends[0]), float(ends[1]))

    def numbers(scores: dict[str, Any]) -> dict[str, float | None]:
        return {key: None if scores[key] is None else float(scores[key]) for key in keys}

    def scored(found: dict[str, Any]) -> Scored:
        return Scored(
            scores=numbers(found["scores"]),
            intervals={key: interval(found["intervals"].get(key)) for key in keys},
            lead=interval(found["lead"]),
            **{name: str(found[name]) for name in ("key", "name", "detail")},
        )

    constant, *others = map(scored, record["baselines"])
    return Assessment(
        record["split"],
        metrics,
        scored(record["network"]),
        (constant, *others),
        record["judged_by"],
        str(record["basis"]),
        tuple(map(str, record["notes"])),
        tuple(map(numbers, record.get("folds", ()))),
    )
