"""A task from the user's own signals and targets: split, scaled, and on a graph."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_choice, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.constructions.features import feature_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.training.tasks.nodes import MAX_CLASSES
from gcnn_engine.training.tasks.samples import (
    MANY_GRAPHS,
    as_numbers,
    listed,
    match_nodes,
    named_like,
    on_nodes,
    with_readings,
)
from gcnn_engine.training.tasks.schema import Scaling
from gcnn_engine.training.tasks.splits import SHARES, choose_split, quantile_strata
from gcnn_engine.training.tasks.task import (
    SignalClassification,
    SignalRegression,
    Task,
    as_quantities,
)

Aim = Literal["classify", "regress"]

MIN_SAMPLES = 10
#: Whole numbers with more values than this are taken for a quantity, not for classes.
_FEW_VALUES = 20


def signal_task(
    signals: Any,
    targets: Any,
    graph: Any = None,
    *,
    task: Aim | None = None,
    split: ArrayLike | None = None,
    shares: Sequence[float] = SHARES,
    seed: int = 0,
    k: int = 8,
    scale: bool = True,
    fold_case: bool | None = None,
    names: Sequence[object] | None = None,
) -> Task:
    """Classify or regress ``signals``, of shape (samples, nodes) or (samples, nodes, channels).

    A DataFrame's columns, or an array's by their ``names``, are matched to the nodes of ``graph``,
    by name or else by an attribute. If they name only some, the task's graph is the subgraph on
    those, as its ``notices`` say.

    Without a graph, each column is joined to the ``k`` most correlated with it. That graph and
    the scaling come from the training samples alone. ``split`` may say "train", "validation" or
    "test" for each sample; otherwise they are drawn, stratified, by ``shares`` and ``seed``.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(200, 5))
    >>> made = signal_task(x, x.sum(axis=1), k=2)
    >>> made.kind, made.schema.sizes
    ('regress', {'train': 140, 'validation': 30, 'test': 30})
    """
    if isinstance(graph, list | tuple) and any(map(_is_graph, graph[:1])):
        raise InputError(MANY_GRAPHS)
    if isinstance(signals, list | tuple) and any(map(_is_graph, signals[:1])):
        raise InputError(MANY_GRAPHS)
    names = signals.columns if isinstance(signals, pd.DataFrame) else names
    notices: list[str] = []
    if graph is None:
        values = as_numbers(signals)
    elif names is None:
        values = on_nodes(graph := as_graph(graph), signals)
    else:
        graph, values, notices = _by_name(as_graph(graph), signals, list(names))
    if values.shape[1] == values.shape[2] > 2 and np.allclose(values[:9], values[:9].mT):
        raise InputError(f"Each sample is a symmetric matrix, which is a graph. {MANY_GRAPHS}")
    if len(values) < MIN_SAMPLES:
        raise InputError(f"Training needs at least {MIN_SAMPLES} samples, not {len(values)}.")
    y, quantities = _as_targets(targets, len(values))
    if task is None:
        task = _likely_aim(y, notices)
    check_choice("task", task, ("classify", "regress"))
    if task == "classify":
        y = _as_labels(y, fold_case)
        strata = pd.factorize(y, sort=True)[0]
    else:
        strata = quantile_strata(as_quantities(y)[:, 0])
    parts = choose_split(strata, seed, shares, split)
    if not len(parts[0]) or not len(parts[1]) or (split is None and not len(parts[2])):
        raise InputError("There are too few samples to train on some and hold out others.")
    if task == "classify":
        notices += _rare_classes(y, parts[0])
    train = values[parts[0]]
    if graph is None:
        graph = _learned_graph(train, k, names)
        notices.append(f"Joined each column to those most correlated with it in training (k={k}).")
        notices += graph.notices
    scaling = Scaling.of_signals(train) if scale else None
    first, second, *third = (
        (scaling.apply(values[part]) if scaling else values[part], y[part])
        for part in parts
        if len(part)
    )
    made: Task
    if task == "classify":
        made = SignalClassification(graph, first, second, *third)
    else:
        made = SignalRegression(graph, first, second, third[0] if third else None, quantities)
    made.scaling, made.split_seed, made.notices = scaling, seed, tuple(notices)
    return made


def _by_name(graph: Graph, signals: Any, names: list[object]) -> tuple[Graph, Floats, list[str]]:
    """The nodes that have readings, those readings in their order, and what was left out."""
    graph, renamed = named_like(graph, names)
    if isinstance(signals, pd.DataFrame):
        text = [at for at, dtype in enumerate(signals.dtypes) if dtype.kind not in "biuf"]
        graph, notices = with_readings(graph, names, aside=text)
        values = on_nodes(graph, signals)
    else:
        values = as_numbers(signals)
        if len(names) != values.shape[1]:
            raise InputError(
                f"There are {counted(len(names), 'name')} for signals of shape {values.shape}."
            )
        graph, notices = with_readings(graph, names)
        values = values[:, match_nodes(graph, names)]
    if left := len(names) - graph.n_nodes:
        notices.append(f"Left out {counted(left, 'column')}, as no node has their name.")
    return graph, values, renamed + notices


def _is_graph(thing: object) -> bool:
    marks = ("edge_index", "nodes", "n_nodes", "nnz")
    return any(hasattr(thing, mark) for mark in marks)


def _as_targets(targets: Any, count: int) -> tuple[Any, list[str] | None]:
    """The targets as an array, with their names if they have any."""
    names = None
    if isinstance(targets, pd.DataFrame):
        names = list(map(str, targets.columns))
    elif isinstance(targets, pd.Series) and targets.name is not None:
        names = [str(targets.name)]
    y = np.asarray(detached(targets))
    y = y.astype(str) if y.dtype.kind == "S" else y
    if y.ndim not in (1, 2) or len(y) != count or not y.size:
        raise InputError(f"There are {count:,} samples, but the targets have the shape {y.shape}.")
    if (blank := pd.isna(y).reshape(count, -1).any(axis=1)).any():
        raise InputError(
            f"Found {counted(int(blank.sum()), 'sample')} with no target, the first at index "
            f"{blank.argmax()}. Drop them."
        )
    return y[:, 0] if y.shape[1:] == (1,) else y, names


def _is_one_hot(y: Any) -> bool:
    return bool(y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all())


def _likely_aim(y: Any, notices: list[str]) -> Aim:
    if y.dtype.kind not in "iuf" or _is_one_hot(y):
        return "classify"
    distinct = np.unique(y)
    if y.ndim == 2 or not np.isfinite(distinct).all():
        return "regress"
    if len(distinct) <= 2:
        return "classify"
    if (distinct % 1).any():
        return "regress"
    few = len(distinct) <= min(_FEW_VALUES, len(y) // 3)
    taken, other = ("classes", "regress") if few else ("a quantity", "classify")
    notices.append(
        f"Took the target's {len(distinct):,} whole numbers for {taken}. "
        f'If that is wrong, choose task="{other}".'
    )
    return "classify" if few else "regress"


def _as_labels(y: Any, fold_case: bool | None) -> Any:
    if _is_one_hot(y):
        y = y.argmax(axis=1)
    if y.ndim != 1:
        raise InputError("Classification takes one target. Several can be regressed together.")
    if y.dtype.kind == "f" and np.isfinite(y).all() and not (y % 1).any():
        y = y.astype(np.int64)
    codes, classes = pd.factorize(y)
    if len(classes) > min(MAX_CLASSES, len(y) // 2):
        raise InputError(
            f"The target has {len(classes):,} different values in {len(y):,} samples, so it is not "
            'a class. Choose another target, or task="regress" if it is a quantity.'
        )
    spellings = pd.Series(classes).astype(str)
    folded = spellings.str.normalize("NFKC").str.casefold().str.strip(" .")
    if folded.is_unique or fold_case is False:
        return y
    if fold_case is None:
        alike = spellings[folded == folded[folded.duplicated()].iloc[0]]
        text = f"The labels {listed(alike)} differ only in letter case or the like."
        raise Ambiguous(Question(text, "fold_case", {"One class": True, "Different": False}))
    return spellings.groupby(folded).transform("first").to_numpy()[codes]


def _rare_classes(y: Any, train: Ints) -> list[str]:
    counts = pd.Series(y[train]).value_counts().reindex(pd.unique(y), fill_value=0)
    rare = counts.index[counts < 3]
    return [f"Too rare to learn, with under 3 training samples: {listed(rare)}."] * bool(len(rare))


def _learned_graph(train: Floats, k: int, names: Sequence[object] | None) -> Graph:
    if train.shape[1] < 2:
        raise InputError("A graph needs at least 2 columns of numbers besides the target.")
    centred = train - train.mean(axis=0, dtype=np.float64) if train.shape[2] > 1 else train
    samples = centred.transpose(0, 2, 1).reshape(-1, train.shape[1])
    return feature_graph(samples, k, names=names)
