"""A task from the user's own signals and targets: split, scaled, and on a graph."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice, counted
from gcnn_engine.base.foreign import detached
from gcnn_engine.constructions.features import feature_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.samples.copies import equal_rows
from gcnn_engine.io.samples.frames import Samples, from_memory
from gcnn_engine.io.samples.matching import MANY_GRAPHS, as_samples, listed, on_nodes
from gcnn_engine.io.samples.roles import Choices, several
from gcnn_engine.training.tasks.options import SplitOptions
from gcnn_engine.training.tasks.rows import Rows
from gcnn_engine.training.tasks.schema import Objective, Scaling, Schema
from gcnn_engine.training.tasks.splits import Splitter
from gcnn_engine.training.tasks.targets import Targets, read_targets
from gcnn_engine.training.tasks.task import (
    SignalClassification,
    SignalLabelling,
    SignalRegression,
    Task,
)

MIN_SAMPLES = 10
_REMEDIES = {Objective.CLASSES: ("task", "classify"), Objective.QUANTITIES: ("task", "regress")}
_KINDS = {
    kind.objective: kind for kind in (SignalClassification, SignalLabelling, SignalRegression)
}


def signal_task(
    signals: Any,
    targets: Any,
    graph: Any = None,
    *,
    task: Literal["classify", "regress"] | None = None,
    split: str | ArrayLike | None = None,
    group: str | ArrayLike | None = None,
    shares: Sequence[float] | None = None,
    folds: int | None = None,
    seed: int = 0,
    features: Sequence[object] | None = None,
    ignore: Sequence[object] = (),
    include: Sequence[object] = (),
    k: int = 8,
    scale: bool = True,
    fold_case: bool | None = None,
    names: Sequence[object] | None = None,
) -> Task:
    """Classify or regress signals. Ids, subjects and dates are found among the columns and index.

    Args:
        signals: A DataFrame, or a (samples, nodes[, channels]) array.
        targets: (samples[, labels or quantities]). Samples with a blank are kept for prediction.
        graph: Columns are matched to its nodes by name, by an attribute or, if it has no names, by
            order. If they name only some, the task's graph is the subgraph on those.
        task: By default, as the targets suggest.
        split: "random", "time", or "train", "validation" or "test" (0, 1 or 2) for each sample.
        group: The column of the subjects, or "none", or each sample's subject.
        shares: Of training, validation and test.
        folds: How many, to cross-validate. The task is the first, and its ``folds`` make all.
        seed: Draws the split.
        features: The only columns that are nodes.
        ignore: Columns that are no nodes.
        include: Columns that are nodes, though they look like ids or times.
        k: Without a graph, each column is joined to so many, by correlation in the training rows.
        scale: Whether to centre and scale the signals, by the training rows.
        fold_case: Whether labels that differ only in letter case are one class.
        names: Of an array's columns.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(200, 5))
    >>> made = signal_task(x, x.sum(axis=1), k=2)
    >>> made.kind, made.schema.sizes
    ('regress', {'train': 140, 'validation': 30, 'test': 30})
    """
    if any(isinstance(x, list | tuple) and x and _is_graph(x[0]) for x in (graph, signals)):
        raise InputError(MANY_GRAPHS)
    graph = None if graph is None else as_graph(graph)
    read = partial(_in_memory, signals, targets, graph, names)
    return made_by(
        read,
        task=task,
        split=split,
        group=group,
        shares=shares,
        folds=folds,
        seed=seed,
        features=features,
        ignore=ignore,
        include=include,
        k=k,
        scale=scale,
        fold_case=fold_case,
    )


def _in_memory(signals: Any, targets: Any, graph: Any, names: Any, chosen: Choices) -> Samples:
    return from_memory(signals, targets, graph, names, chosen, {})


def made_by(
    read: Callable[[Choices], Samples],
    *,
    split: Any = None,
    group: Any = None,
    shares: Any = None,
    folds: int | None = None,
    features: Any = None,
    ignore: Any = (),
    include: Any = (),
    **options: Any,
) -> Task:
    """The task of the samples that ``read`` gives. The keywords are those of `signal_task`."""
    given, subjects = (None if isinstance(each, str) else each for each in (split, group))
    subjects = None if subjects is None or np.ndim(subjects) == 0 else subjects
    how = SplitOptions(split=split if given is None else None, shares=shares, folds=folds)
    chosen = Choices(
        ignore=several(ignore),
        include=several(include),
        features=None if features is None else several(features),
        group=group if subjects is None else False,
        ask=split is None,
    )
    return _Recipe(read, chosen, how, given, subjects, **options).make()


@dataclass(frozen=True, eq=False)
class _Recipe:
    """All that decides a task, so that it can be made again for a fold or for an older run."""

    read: Callable[[Choices], Samples]
    chosen: Choices
    how: SplitOptions
    #: The split and the subject of each sample, where the user gave them apart.
    given: Any
    subjects: Any
    task: str | None = None
    seed: int = 0
    k: int = 8
    scale: bool = True
    fold_case: bool | None = None

    def make(self) -> Task:
        if self.task is not None:
            check_choice("task", self.task, ("classify", "regress"))
        found = self._samples()
        asked = {way[1]: objective for objective, way in _REMEDIES.items()}.get(self.task or "")
        _check_size(len(found.signals), "samples")
        y = read_targets(found.targets, asked, self.fold_case, _REMEDIES)
        _check_size(len(y.labelled), "samples with a target")
        copies = None if self.how.split == "random" else equal_rows(found.signals)
        splitter = Splitter(
            found.roles,
            y.labelled,
            y.strata,
            y.objective is Objective.CLASSES,
            self.how,
            self.seed,
            None if copies is None else copies[y.labelled],
            self.chosen.legacy,
        )
        folds = splitter.folds()
        found.notices += y.notices + splitter.notices
        makers = tuple(partial(self._fold, found, y, rows) for rows in folds)
        made = makers[0]()
        made.folds, made.legacy_tasks = makers if len(makers) > 1 else (), self._legacy_tasks
        return made

    def _samples(self) -> Samples:
        found = self.read(self.chosen)
        values, roles = np.atleast_3d(found.signals), found.roles
        found.signals = values = on_nodes(found.graph, values) if found.graph else values
        if values.shape[1] == values.shape[2] > 2 and np.allclose(values[:9], values[:9].mT):
            raise InputError(f"Each sample is a symmetric matrix, which is a graph. {MANY_GRAPHS}")
        if self.given is not None:
            roles.take_split(self.given)
        if self.subjects is not None and not self.chosen.legacy:
            if np.shape(self.subjects) != (len(values),):
                raise InputError("The group must be a column's name, or have an entry a sample.")
            name = getattr(self.subjects, "name", None) or "group"
            roles.groups = pd.Series(np.asarray(detached(self.subjects)), name=name)
            roles.groups_asked = True
        return found

    def _fold(self, found: Samples, y: Targets, rows: Rows) -> Task:
        values, graph, parts, notices = found.signals, found.graph, rows.parts, [*found.notices]
        if {"train", "validation"} - parts.keys() or not (found.roles.splits or "test" in parts):
            raise InputError("There are too few samples to train on some and hold out others.")
        if y.objective is Objective.CLASSES:
            notices += _class_notices(y, rows)
        if count := len(rows.unlabelled):
            notices.append(f"Kept {counted(count, 'row')} with no target aside, for prediction.")
        train = values[parts["train"]]
        if graph is None:
            graph = _learned_graph(train, self.k, found.names)
            notices.append(
                f"Joined each column to those most correlated with it in training (k={self.k})."
            )
            notices += graph.notices
        scaling = Scaling.of_signals(train) if self.scale else None
        scaled = scaling.apply if scaling else partial(as_samples, graph)
        splits: Any = {split: (scaled(values[part]), y.of(part)) for split, part in parts.items()}
        made = _KINDS[y.objective](graph, **splits, names=y.names)
        made.name, made.rows, made.notices = found.name, rows, tuple(notices)
        made.scaling, made.split_seed, made.legacy = scaling, self.seed, self.chosen.legacy
        made.unlabelled = scaled(values[rows.unlabelled]) if count else None
        return made

    def _legacy_tasks(self, schema: Schema, graph: Graph) -> Iterator[Task]:
        """Release 0.1.0 used a split column or drew rows, and its nodes were those of ``graph``."""
        task = _REMEDIES.get(schema.objective, (None, None))[1]
        for features, split in product((None, list(graph.names)), (None, "random")):
            chosen = Choices(ignore=self.chosen.ignore, features=features, legacy=True)
            how = SplitOptions(split=split, shares=self.how.shares)
            with suppress(InputError):
                yield replace(self, chosen=chosen, how=how, task=task).make()


def _check_size(count: int, what: str) -> None:
    if count < MIN_SAMPLES:
        raise InputError(f"Training needs at least {MIN_SAMPLES} {what}, not {count}.")


def _is_graph(thing: object) -> bool:
    marks = ("edge_index", "nodes", "n_nodes", "nnz")
    return any(hasattr(thing, mark) for mark in marks)


def _class_notices(y: Targets, rows: Rows) -> Iterator[str]:
    counts = pd.Series(y.of(rows.parts["train"])).value_counts()
    counts = counts.reindex(pd.unique(y.values), fill_value=0)
    if len(rare := counts.index[counts < 3]):
        yield f"Too rare to learn, with under 3 training samples: {listed(rare)}."
    if "test" in rows.parts and len(tested := pd.unique(y.of(rows.parts["test"]))) == 1:
        yield f"Every test row has the class {listed(tested)}, so the test says little."


def _learned_graph(train: Floats, k: int, names: Sequence[object] | None) -> Graph:
    if train.shape[1] < 2:
        raise InputError("A graph needs at least 2 columns of numbers besides the target.")
    centred = train - train.mean(axis=0, dtype=np.float64) if train.shape[2] > 1 else train
    samples = centred.transpose(0, 2, 1).reshape(-1, train.shape[1])
    return feature_graph(samples, k, names=names)
