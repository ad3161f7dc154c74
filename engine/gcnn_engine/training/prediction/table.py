"""A network's outputs as a table, under the user's ids and in the user's units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.io.samples.matching import listed
from gcnn_engine.io.tables.table import distinct
from gcnn_engine.training.tasks.schema import Level, Objective, Schema

#: Pairs, since the user's names may repeat ours or each other.
type Columns = list[tuple[str, Any]]


@dataclass(frozen=True, eq=False)
class Predictions:
    """A ``table`` with a row for each answer, and ``notices`` of what was assumed or left out."""

    table: pd.DataFrame
    notices: tuple[str, ...] = ()


def prediction_table(
    schema: Schema,
    nodes: pd.Index,
    ids: pd.Index,
    outputs: Floats,
    extra: Sequence[tuple[str, Any]] = (),
) -> pd.DataFrame:
    """The ``ids`` under their name, the prediction, the ``extra`` columns and each probability.

    ``outputs`` is (ids, outputs) or, if each sample is answered at each of the ``nodes``,
    (ids, nodes, outputs). The table then has a row for each sample and node.
    """
    if (bad := ~np.isfinite(outputs).reshape(len(ids), -1).all(axis=1)).any():
        raise InputError(
            f"The network has no finite answer for {counted(int(bad.sum()), 'row')}: "
            f"{listed(ids[bad])}. Check that their values are in the units that it was trained on."
        )
    columns: Columns = [(str(ids.name or "id"), ids)]
    if schema.level is Level.SAMPLE_NODE:
        each_node = nodes[np.tile(np.arange(len(nodes)), len(ids))]
        columns = [(columns[0][0], ids.repeat(len(nodes))), ("node", each_node)]
    outputs = outputs.reshape(-1, len(schema.outputs))
    columns += answer_columns("prediction", schema, schema.answers(outputs))
    columns += extra
    if schema.objective is not Objective.QUANTITIES:
        shares = values_of(schema, outputs)
        columns += zip((f"p_{name}" for name in schema.outputs), shares.T, strict=True)
    headings, values = zip(*columns, strict=True)
    series = (pd.Series(each).reset_index(drop=True) for each in values)
    return pd.DataFrame(dict(zip(distinct(list(headings)), series, strict=True)))


def values_of(schema: Schema, outputs: Floats) -> Floats:
    """(rows, outputs) ``outputs`` as probabilities or, for quantities, in the targets' units."""
    if schema.objective is Objective.QUANTITIES:
        return schema.target_scaler.undo(outputs) if schema.target_scaler else outputs
    classes = schema.objective is Objective.CLASSES
    return np.asarray(special.softmax(outputs, axis=1) if classes else special.expit(outputs))


def answer_columns(heading: str, schema: Schema, answers: Any) -> Columns:
    """What `Schema.answers` gives, as one column with this ``heading``, or one for each quantity.

    The labels that hold are listed in one cell.
    """
    if schema.objective is Objective.CLASSES:
        return [(heading, answers)]
    rows = answers.reshape(len(answers), -1)
    if schema.objective is Objective.LABELS:
        names = np.array([str(name) for name in schema.outputs])
        return [(heading, ["; ".join(names[row]) for row in rows])]
    if rows.shape[1] == 1:
        return [(heading, rows[:, 0])]
    return [(f"{heading}_{name}", each) for name, each in zip(schema.outputs, rows.T, strict=True)]
