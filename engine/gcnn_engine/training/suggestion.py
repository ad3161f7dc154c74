"""Settings that suit a task, so that the first run on new data is a fair one."""

import math
from dataclasses import replace

from gcnn_engine.training.protocols import DIGITS_PROTOCOL, GCN_PROTOCOL
from gcnn_engine.training.settings import Settings
from gcnn_engine.training.tasks.schema import Level, Objective, Origin
from gcnn_engine.training.tasks.task import Task

#: Three tanh layers of width 4, 4 and 2 under a softmax, as in the appendix of the GCN paper.
KARATE_PROTOCOL = replace(
    GCN_PROTOCOL,
    architecture="GC4-GC4-GC2",
    activation="tanh",
    readout="dense",
    dropout=0.0,
    weight_decay=0.0,
    patience=0,
    epochs=300,
)

_STEPS = 1_500
#: The most nodes that are flattened into the first dense layer.
_FLATTENED = 256


def suggested(task: Task) -> Settings:
    """For a ``task`` on the digits or on nodes, the papers' networks; otherwise a small ChebNet,
    sized to the graph, that trains for about 1,500 steps and keeps the weights that validate best.
    """
    if task.origin is Origin.DIGITS:
        return DIGITS_PROTOCOL
    if task.origin is Origin.KARATE:
        return KARATE_PROTOCOL
    if task.level is Level.NODE:
        return replace(GCN_PROTOCOL, bias=True, patience=0, keep="best")
    nodes, samples = task.graph.n_nodes, len(task.targets("train"))
    levels = max(0, math.ceil(math.log2(nodes / _FLATTENED)))
    if task.per_node:
        architecture = "GC16-GC16"
    elif levels:
        first = min(2, levels)
        architecture = f"GC16-P{2**first}-GC32-P{2 ** max(1, levels - first)}-FC128"
    else:
        architecture = "GC16-FC64"
    batch_size = 32 if samples < 5_000 else 100
    epochs = min(200, max(10, round(_STEPS / math.ceil(samples / batch_size))))
    return Settings(
        architecture,
        K=4 if nodes < 100 else 8,
        decay=round(0.2 ** (1 / epochs), 3),
        dropout=0.0 if task.objective is Objective.QUANTITIES else 0.3,
        batch_size=batch_size,
        epochs=epochs,
        keep="best",
    )
