"""A task from the user's own signals and targets: split, scaled, and on a graph."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, Message, Remedy, check_choice, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.constructions.features import feature_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.samples.matching import (
    MANY_GRAPHS,
    as_numbers,
    listed,
    match_nodes,
    named_like,
    on_nodes,
    with_readings,
)
from gcnn_engine.training.tasks.nodes import MAX_CLASSES
from gcnn_engine.training.tasks.rows import Rows
from gcnn_engine.training.tasks.schema import Objective, Scaling
from gcnn_engine.training.tasks.splits import SHARES, choose_split, quantile_strata
from gcnn_engine.training.tasks.task import SignalClassification, SignalRegression, Task

MIN_SAMPLES = 10
#: Whole numbers with more values than this are taken for a quantity, not for classes.
_FEW_VALUES = 20


def signal_task(
    signals: Any,
    targets: Any,
    graph: Any = None,
    *,
    task: Literal["classify", "regress"] | None = None,
    split: ArrayLike | None = None,
    shares: Sequence[float] = SHARES,
    seed: int = 0,
    k: int = 8,
    scale: bool = True,
    fold_case: bool | None = None,
    names: Sequence[object] | None = None,
) -> Task:
    """Classify or regress (samples, nodes[, channels]) ``signals``, as ``task`` says or else as
    their (samples[, quantities]) ``targets`` suggest.

    A DataFrame's columns, or an array's by their ``names``, are matched to the nodes of ``graph``,
    by name or else by an attribute. If they name only some, the task's graph is the subgraph on
    those. Without a graph, each column is joined to the ``k`` most correlated with it. That graph,
    and the scaling if ``scale``, come from the training samples alone. ``split`` may say "train",
    "validation" or "test" for each sample; otherwise they are drawn, stratified, by ``shares`` and
    ``seed``. ``fold_case`` says whether labels that differ only in letter case are one class.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(200, 5))
    >>> made = signal_task(x, x.sum(axis=1), k=2)
    >>> made.kind, made.schema.sizes
    ('regress', {'train': 140, 'validation': 30, 'test': 30})
    """
    if any(isinstance(x, list | tuple) and x and _is_graph(x[0]) for x in (graph, signals)):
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
    if task is not None:
        check_choice("task", task, ("classify", "regress"))
    if classify := _are_classes(y, notices) if task is None else task == "classify":
        y = _as_labels(y, fold_case)
        strata = pd.factorize(y, sort=True)[0]
    else:
        strata = quantile_strata(Objective.QUANTITIES.as_numbers(y)[0][:, 0])
    parts = choose_split(strata, seed, shares, split)
    if not len(parts[0]) or not len(parts[1]) or (split is None and not len(parts[2])):
        raise InputError("There are too few samples to train on some and hold out others.")
    if classify and len(rare := _rare_classes(y, parts[0])):
        notices.append(f"Too rare to learn, with under 3 training samples: {listed(rare)}.")
    train = values[parts[0]]
    if graph is None:
        graph = _learned_graph(train, k, names)
        notices.append(f"Joined each column to those most correlated with it in training (k={k}).")
        notices += graph.notices
    scaling = Scaling.of_signals(train) if scale else None
    splits: list[Any] = [
        (scaling.apply(values[part]) if scaling else values[part], y[part]) if len(part) else None
        for part in parts
    ]
    kind = SignalClassification if classify else SignalRegression
    made = kind(graph, splits[0], splits[1], splits[2], quantities)
    made.scaling, made.split_seed, made.notices = scaling, seed, tuple(notices)
    held = dict(zip(made.splits, parts, strict=False))
    made.rows = Rows(pd.RangeIndex(len(values), name="row"), held)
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


def _are_classes(y: Any, notices: list[str]) -> bool:
    if y.dtype.kind not in "iuf" or _is_one_hot(y):
        return True
    distinct = np.unique(y)
    if y.ndim == 2 or not np.isfinite(distinct).all():
        return False
    if len(distinct) <= 2 or (distinct % 1).any():
        return len(distinct) <= 2
    few = len(distinct) <= min(_FEW_VALUES, len(y) // 3)
    taken, other = ("classes", "regress") if few else ("a quantity", "classify")
    cause = f"Took the target's {len(distinct):,} whole numbers for {taken}."
    notices.append(Message(cause, Remedy(f"{other} them instead", "task", other)))
    return few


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
            "a class. Choose another target.",
            Remedy("take it for a quantity", "task", "regress"),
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


def _rare_classes(y: Any, train: Ints) -> pd.Index:
    counts = pd.Series(y[train]).value_counts().reindex(pd.unique(y), fill_value=0)
    return counts.index[counts < 3]


def _learned_graph(train: Floats, k: int, names: Sequence[object] | None) -> Graph:
    if train.shape[1] < 2:
        raise InputError("A graph needs at least 2 columns of numbers besides the target.")
    centred = train - train.mean(axis=0, dtype=np.float64) if train.shape[2] > 1 else train
    samples = centred.transpose(0, 2, 1).reshape(-1, train.shape[1])
    return feature_graph(samples, k, names=names)
