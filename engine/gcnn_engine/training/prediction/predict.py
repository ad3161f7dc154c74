"""`predict` answers for a file of new rows, and `predict_task` for the rows of a task."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError
from gcnn_engine.base.progress import report
from gcnn_engine.io import files
from gcnn_engine.nn.network import Network
from gcnn_engine.training.prediction.new_rows import NewRows, read_new_rows
from gcnn_engine.training.prediction.table import (
    Columns,
    Predictions,
    answer_columns,
    prediction_table,
)
from gcnn_engine.training.runs.saved import SavedRun
from gcnn_engine.training.tasks.schema import Level, Objective, Split
from gcnn_engine.training.tasks.task import Task


def predict(run: SavedRun, source: files.Source | None = None, **options: Any) -> Predictions:
    """What ``run`` answers for each row of a file, in the file's order.

    Args:
        run: A trained run, as `load_run` gives.
        source: A table, or an .npz, .npy or .mat file, laid out like the training data. Columns
            are matched by name, and the others are left out. A run on nodes takes a node table,
            or None if it uses no features.
        options: ``id`` is the column that names the rows, if not the one that would be found.
            ``ignore`` lists columns that are no nodes. The rest are as for `read_table`.

    >>> from gcnn_engine.training import Trainer, karate_task, suggested
    >>> trainer = Trainer(task := karate_task(), suggested(task))
    >>> predict(SavedRun.of(trainer, trainer.fit())).table.iloc[0, :2].to_dict()
    {'id': 0, 'prediction': 'group A'}
    """
    schema, graph = run.schema, run.graph
    if source is not None:
        rows = read_new_rows(files.load(source), schema, graph, **options)
    elif schema.level is Level.NODE:
        rows = NewRows(graph.names.rename("id"), None, [])
    else:
        raise InputError("Give a file of the samples to predict.")
    outputs = run.outputs(rows.inputs)[rows.nodes]
    if (status := run.history.latest.status) != "finished":
        rows.notices.append(f"The run is {status}, at epoch {run.history.latest.epoch:.3g}.")
    return Predictions(prediction_table(schema, graph.names, rows.ids, outputs), (*rows.notices,))


def predict_task(
    model: torch.nn.Module, task: Task, *, test: bool = True, batch_size: int = 100
) -> Predictions:
    """What ``model`` answers for the rows of ``task``, in their order, with truth and split.

    Args:
        model: A network on the CPU, which no other thread is using.
        task: What it was trained on. Rows with no target are answered too.
        test: Whether to include the test rows.
        batch_size: How many samples go through the model at once.
    """
    schema, splits = task.schema, task.rows.splits
    known = {split: rows for split, rows in task.rows.parts.items() if test or split != "test"}
    rows, outputs = _outputs(model.eval(), task, known, batch_size)
    order = np.argsort(rows)
    order = order[test | (splits[rows[order]] != "test")]
    rows, outputs = rows[order], outputs[order]
    each = task.graph.n_nodes if schema.level is Level.SAMPLE_NODE else 1
    extra = [*_truth(task, known, rows, each), ("split", splits[rows].repeat(each))]
    table = prediction_table(schema, task.graph.names, task.rows.ids[rows], outputs, extra)
    withheld = len(known) < len(task.rows.parts)
    return Predictions(table, ("The test rows come once a run finishes.",) if withheld else ())


@torch.no_grad()
def _outputs(
    model: torch.nn.Module, task: Task, known: dict[Split, Ints], size: int
) -> tuple[Ints, Floats]:
    """Rows of ``task``, and the outputs of ``model`` for them."""
    data = task.batches(torch.device("cpu"), sparse=isinstance(model, Network))
    dtype = next(model.parameters()).dtype
    if task.level is Level.NODE:
        outputs = model(data["train"].inputs.to(dtype)).reshape(task.graph.n_nodes, -1)
        return np.arange(len(outputs)), outputs.numpy()
    parts = [(rows, data[split].inputs) for split, rows in known.items()]
    if task.unlabelled is not None:
        parts.append((task.rows.unlabelled, torch.from_numpy(task.unlabelled)))
    batches, found = [batch for _, inputs in parts for batch in inputs.split(size)], []
    for done, batch in enumerate(batches):
        report("Predicting", done / len(batches))
        found.append(model(batch.to(dtype)))
    return np.concatenate([rows for rows, _ in parts]), torch.cat(found).numpy()


def _truth(task: Task, known: dict[Split, Ints], rows: Ints, each: int) -> Columns:
    """The targets of these ``rows``, which have ``each`` apiece, with gaps where there are none."""
    schema, labelled = task.schema, np.concatenate([*known.values()])
    targets = np.concatenate([task.targets(split) for split in known])
    labelled, first = np.unique(labelled, return_index=True)
    targets = targets[first].reshape(len(first) * each, -1)
    if schema.objective is Objective.CLASSES:
        answers = np.fromiter(schema.outputs, object)[targets[:, 0]]
    elif schema.objective is Objective.LABELS:
        answers = targets > 0
    elif scaler := schema.target_scaler:  # without the digits that float32 did not keep
        unit = 10.0 ** (5 - np.floor(np.log10(scaler.scale)))
        answers = np.round(scaler.undo(targets) * unit) / unit + 0.0
    else:
        answers = targets
    have, want = ((at[:, None] * each + np.arange(each)).ravel() for at in (labelled, rows))
    columns = answer_columns("truth", schema, answers)
    return [
        (name, pd.Series(values, have).convert_dtypes().reindex(want)) for name, values in columns
    ]
