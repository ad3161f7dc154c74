"""Which of the nodes' attributes help. A network with a few useless features does worse than one
with none, which gives each node a weight of its own. No test label is looked at."""

import numpy as np
from scipy import sparse, stats

from gcnn_engine.base.arrays import Bools, Floats, Ints
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.training.tasks.objective import Objective
from gcnn_engine.training.tasks.targets import Targets

#: A lead in validation accuracy or R² that is worth acting on.
_MARGIN = 0.05
#: The chance that any of several useless columns is taken to be related to the target.
_FALSE_ALARM = 0.01
_MOST_ROWS = 5_000


def useful_columns(
    graph: Graph, values: Floats, y: Targets, train: Ints, validation: Ints
) -> Bools:
    """Which of the (nodes, columns) ``values`` to use: all, none, or those related to ``y``.

    Quick models are fitted on the ``train`` nodes and scored on the ``validation`` nodes: a linear
    one on the features and their means over two hops, and label propagation for the edges alone.
    """
    known = np.concat([train, validation])
    answers = y.of(known).reshape(len(known), -1)
    if classes := y.objective is Objective.CLASSES:
        codes = y.strata[np.searchsorted(y.labelled, known)]
        answers = np.eye(codes.max() + 1)[codes]
    answers = answers.astype(np.float64)
    taught, held = answers[: len(train)], answers[len(train) :]
    if not (taught != taught[0]).any():
        return np.ones(values.shape[1], bool)

    def score(guesses: Floats) -> float:
        if classes:
            return float((guesses.argmax(axis=1) == held.argmax(axis=1)).mean())
        errors = np.square(guesses - held).mean(axis=0) / (answers.var(axis=0) + 1e-300)
        return max(0.0, 1 - float(errors.mean()))

    loops = graph.weights / (graph.weights.max() or 1) + sparse.eye_array(graph.n_nodes)
    step = sparse.diags_array(1 / loops.sum(axis=1)) @ loops
    spread = np.zeros((graph.n_nodes, 1 + taught.shape[1]))
    spread[train] = np.column_stack([np.ones(len(train)), taught])
    for _ in range(4):
        spread = step @ spread
    mass, sums = spread[validation, :1], spread[validation, 1:]
    edges = score((sums + 1e-9 * taught.mean(axis=0)) / (mass + 1e-9))
    constant = score(np.broadcast_to(taught.mean(axis=0), held.shape))
    smooth, rows = step @ (step @ values), slice(None, None, 1 + len(train) // _MOST_ROWS)

    def with_columns(columns: Bools) -> float:
        return max(
            score(_linear(each[train[rows]], taught[rows], each[validation], classes))
            for each in (values[:, columns], smooth[:, columns])
        )

    chosen, related = np.ones(values.shape[1], bool), _related(values[known], answers)
    best = with_columns(chosen)
    if (
        related.any()
        and not related.all()
        and (fewer := with_columns(related)) > best + _MARGIN / 2
    ):
        chosen, best = related, fewer
    # Columns that are related to the target stay unless the edges do far better.
    needed = best + 4 * _MARGIN if related.any() else best - _MARGIN
    if edges > max(needed, constant + max(2 * _MARGIN, len(held) ** -0.5)):
        return np.zeros_like(chosen)
    return chosen


def _linear(inputs: Floats, answers: Floats, queries: Floats, classes: bool) -> Floats:
    from sklearn.linear_model import LogisticRegression, Ridge

    centre, scale = inputs.mean(axis=0), inputs.std(axis=0) + 1e-9
    inputs, queries = (inputs - centre) / scale, (queries - centre) / scale
    if not classes:
        return np.reshape(Ridge().fit(inputs, answers).predict(queries), (len(queries), -1))
    model = LogisticRegression(max_iter=1_000).fit(inputs, answers.argmax(axis=1))
    return np.asarray(np.eye(answers.shape[1])[model.predict(queries)])


def _related(values: Floats, answers: Floats) -> Bools:
    """Whether each column varies with the ``answers`` beyond chance, in an F-test on ranks."""
    ranks = stats.rankdata(values, axis=0)
    ranks, basis = ranks - ranks.mean(axis=0), answers - answers.mean(axis=0)
    weights, _, used, _ = np.linalg.lstsq(basis, ranks, rcond=1e-9)
    share = np.square(basis @ weights).sum(axis=0) / (np.square(ranks).sum(axis=0) + 1e-9)
    chance = stats.beta.sf(share, used / 2, max(len(ranks) - used - 1, 1) / 2)
    alone = chance < _FALSE_ALARM / values.shape[1]
    # Columns that are each too weak to show may show together, by Fisher's method.
    together = stats.combine_pvalues(np.maximum(chance, 1e-300)).pvalue < _FALSE_ALARM
    return np.asarray(alone if alone.any() else np.full(len(chance), together))
