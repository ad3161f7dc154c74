"""`node_task`: predicting one attribute of the nodes from the others and from the edges."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Ints
from gcnn_engine.base.errors import InputError, Message, Remedy, check_integer
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.formats.vocabulary import find, plain
from gcnn_engine.io.options import NONE
from gcnn_engine.io.samples.given import given_splits
from gcnn_engine.io.samples.ids import is_id, is_numeric, words
from gcnn_engine.io.samples.matching import listed
from gcnn_engine.io.samples.roles import Roles, several
from gcnn_engine.io.samples.subjects import can_repeat, has_subject_name
from gcnn_engine.io.samples.times import as_dates, has_time_name
from gcnn_engine.training.tasks import features as node_features
from gcnn_engine.training.tasks.features import attribute_matrix, columns_of
from gcnn_engine.training.tasks.nodes import KINDS, NO_FEATURES, NodeTask, node_ids
from gcnn_engine.training.tasks.options import SplitOptions
from gcnn_engine.training.tasks.parts import stratified
from gcnn_engine.training.tasks.rows import Rows, SplitMethod
from gcnn_engine.training.tasks.schema import Objective, Scaling, Schema
from gcnn_engine.training.tasks.selection import useful_columns
from gcnn_engine.training.tasks.splits import SPLITS, Splitter
from gcnn_engine.training.tasks.targets import FEW_VALUES, Targets, read_targets

_LABELS = ("y", "label", "labels", "nodelabel", "nodelabels", "target", "class")
_TOO_FEW = "There are too few labels to hold any out: scores are on the training nodes."
_REMEDIES = {objective: ("objective", objective.value) for objective in Objective}


def node_task(
    graph: Any,
    label: str | Sequence[str] | None = None,
    features: Sequence[str] | None = None,
    *,
    objective: str | None = None,
    ignore: Sequence[str] = (),
    include: Sequence[str] = (),
    split: str | ArrayLike | None = None,
    group: str | Literal[False] | None = None,
    shares: Sequence[float] | None = None,
    folds: int | None = None,
    per_class: int | None = None,
    seed: int = 0,
    fold_case: bool | None = None,
) -> NodeTask:
    """Predict an attribute of the nodes, which may be empty for most of them.

    Args:
        graph: Anything that `as_graph` takes. A split among its attributes, or masks, are used.
        label: The attribute, or several of 0s and 1s or of quantities. By default, y or label.
        features: The attributes to learn from; with none, the network has only the edges. By
            default the other numeric ones but for ids, unless they do worse in validation.
        objective: "classes", "labels" or "quantities". By default, as the label suggests.
        ignore: Attributes that are no features.
        include: Attributes that are features, whatever the default would do.
        split: "random", "time", or "train", "validation" or "test" (0, 1 or 2) for each node.
        group: The attribute whose nodes stay in one split, or "none".
        shares: Of training, validation and test.
        folds: How many, to cross-validate. The task is the first, and its ``folds`` make all.
        per_class: So many labels of each class train, and the rest are held out.
        seed: Draws the split.
        fold_case: Whether labels that differ only in letter case are one class.
    """
    graph, given = as_graph(graph), None if isinstance(split, str) else split
    asked: Any = split if given is None else None
    how = SplitOptions(
        group=NONE if group is False else group, split=asked, shares=shares, folds=folds
    )
    table = graph.attributes.rename(columns=str)
    labels = _columns(table, several(label) or [_likely_label(table)], unpack=False)
    if features is not None:
        features = several(features)
        features = [] if features == [NONE] and NONE not in table else _columns(table, features)
        if answer := set(labels) & set(features):
            raise InputError(f"{listed(answer)} is the answer, so it cannot also be a feature.")
    if per_class is not None and (folds or how.group not in (None, NONE) or asked == "time"):
        raise InputError("A number of labels a class is a split of its own. Ask for one split.")
    ignored, included = (_columns(table, several(each)) for each in (ignore, include))
    recipe = _NodeRecipe(
        graph,
        labels,
        features,
        ignored,
        included,
        objective,
        how,
        given,
        per_class,
        seed,
        fold_case,
    )
    return recipe.make()


@dataclass(frozen=True, eq=False)
class _NodeRecipe:
    """All that decides a task, so that it can be made again for a fold or for an older run."""

    graph: Graph
    labels: list[str]
    features: Sequence[str] | None
    ignored: list[str]
    included: list[str]
    objective: str | None
    how: SplitOptions
    given: Any
    per_class: int | None
    seed: int
    fold_case: bool | None
    legacy: bool = False

    def make(self) -> NodeTask:
        table = self.graph.attributes.rename(columns=str)
        answers = table[self.labels].reset_index(drop=True)
        ordinal = _is_ordinal(self.graph, answers.iloc[:, 0])
        y = read_targets(answers, self.objective, self.fold_case, _REMEDIES, ordinal, 10)
        if y.objective is Objective.CLASSES and len(pd.unique(y.values)) < 2:
            raise InputError(f"{listed(self.labels)} needs two different values to learn from.")
        roles, used = self._roles(table)
        if self.per_class is None:
            classes = y.objective is Objective.CLASSES
            splitter = Splitter(roles, y.labelled, y.strata, classes, self.how, self.seed)
            folds, notices = splitter.folds(), y.notices + splitter.notices
        else:
            folds = [
                _few_labels(roles, y, check_integer("per_class", self.per_class, 1), self.seed)
            ]
            notices = [*y.notices, folds[0].description]
            notices += ["That sets aside the data's own split."] if roles.splits else []
        names = self.features
        if names is None:
            names, ids = self._offered(table, {*self.labels, *self.ignored, *used})
            if ids:
                cause = f"Left out {listed(ids)}, as ids or row numbers."
                notices.append(Message(cause, Remedy("keep one", "include", ids[0])))
        values = attribute_matrix(table, names) if names else None
        makers = tuple(partial(self._fold, y, names, values, rows, notices) for rows in folds)
        made = makers[0]()
        made.folds, made.legacy_tasks = makers if len(makers) > 1 else (), self._legacy_tasks
        return made

    def _roles(self, table: pd.DataFrame) -> tuple[Roles, list[str]]:
        """What the attributes say of the split, and which of them said it."""
        told = {*self.labels, *self.ignored, *self.included, *(self.features or ())}
        others = [at for at, name in enumerate(table) if name not in told]
        splits, marks = given_splits(table, others)
        roles, used = Roles(node_ids(self.graph), splits), list(table.columns[marks])
        if self.given is not None:
            roles.take_split(self.given)
        group, table = self.how.group, table.reset_index(drop=True)
        named = [name for name in table.columns[others] if has_subject_name(name)]
        named = [name for name in named if can_repeat(table[name])]
        if group not in (None, NONE):
            named, roles.groups_asked = [_attribute(table, str(group))], True
        if named and group != NONE and not self.legacy:
            column = table[named[0]]
            if roles.groups_asked or 3 <= column.nunique() < column.count():
                roles.groups, roles.groups_matter = column, True
        if self.how.split == "time":
            columns = [table.iloc[:, at] for at in others]
            found = [dates for each in columns if (dates := as_dates(each)) is not None]
            found += [each for each in columns if is_numeric(each) and has_time_name(each.name)]
            if not found:
                raise InputError("A split by time needs an attribute of dates or times.")
            roles.times, named = found[0], [*named, str(found[0].name)]
        return roles, used + named

    def _offered(self, table: pd.DataFrame, taken: set[str]) -> tuple[list[str], list[str]]:
        """The numeric and the packed attributes that are not ``taken``, and the ids among them."""
        names: list[str] = []
        ids: list[str] = []
        for name in table:
            column, kind = table[name], table[name].dtype.kind
            if name in taken:
                continue
            if name in self.included or kind == "O":
                found = [each for each in columns_of(table, name) if each not in taken]
                names += found if name in self.included or name not in found else []
            elif kind in "iuf":
                (names if _is_of_array(name) or not is_id(column) else ids).append(name)
        return names, ids

    def _fold(
        self, y: Targets, names: Sequence[str], values: Any, rows: Rows, notices: list[str]
    ) -> NodeTask:
        graph, notices, parts = self.graph, [*notices], rows.parts
        if "validation" not in parts:
            parts = {"train": y.labelled, "validation": y.labelled}
            notices.append(
                "There are too few labels to hold any out: scores are on the training nodes."
            )
        elif self._may_choose(names) and len(parts["validation"]) >= 5:
            kept = useful_columns(graph, values, y, parts["train"], parts["validation"])
            if dropped := [name for name, keep in zip(names, kept, strict=True) if not keep]:
                cause = f"Left out {listed(dropped)}: the validation nodes do better without."
                notices.append(Message(cause, Remedy("keep them", "include", dropped[0])))
                names, values = [name for name in names if name not in dropped], values[:, kept]
        scaling = None
        if names and self.legacy:
            scaling = Scaling.of_signals(values)
        elif names:
            untested = np.setdiff1d(np.arange(graph.n_nodes), parts.get("test", []))
            scaling = node_features.feature_scaling(values, untested)
        inputs = node_features.as_features(graph, values if names else None, scaling)[0]
        labels = np.empty((graph.n_nodes, *y.values.shape[1:]), y.values.dtype)
        labels[:], labels[y.labelled] = y.values[0], y.values
        task = KINDS[y.objective](graph, inputs, labels, **parts, names=y.names)
        task.name, task.rows = (
            f"{graph.title}: {', '.join(self.labels[:3])}",
            replace(rows, parts=task.nodes),
        )
        task.split_seed, task.legacy = self.seed, self.legacy
        task.features, task.scaling = tuple(names), scaling
        task.notices = (f"The features are {listed(names)}." if names else NO_FEATURES, *notices)
        return task

    def _may_choose(self, names: Sequence[str]) -> bool:
        """Not among what the user named, nor in an array or a packed cell: those are features."""
        told = self.features is not None or self.included or any(map(_is_of_array, names))
        return not told and 0 < len(names) < node_features.WIDE

    def _legacy_tasks(self, schema: Schema, _: Graph) -> Iterator[NodeTask]:
        """Release 0.1.0 always classified, drew its own split, and scaled by all the nodes."""
        how = SplitOptions(split="random", shares=self.how.shares)
        old: dict[str, Any] = {
            "features": schema.features,
            "objective": "classes",
            "fold_case": False,
        }
        with suppress(InputError):
            yield replace(self, how=how, given=None, legacy=True, **old).make()


def _is_of_array(name: str) -> bool:
    """Whether a feature is named like "x 0", as the columns of an array are."""
    return " " in name and name.rpartition(" ")[2].isdigit()


def _attribute(table: pd.DataFrame, name: str) -> str:
    at = table.columns.get_loc(name) if name in table else find(table.columns, [plain(name)])
    if at is None:
        held = f"They have {listed(table.columns)}." if len(table.columns) else "Add a node table."
        raise InputError(f"The nodes have no attribute {name!r}. {held}")
    return str(table.columns[at])


def _columns(table: pd.DataFrame, names: Sequence[str], unpack: bool = True) -> list[str]:
    """The columns that the user's ``names`` stand for. See `columns_of`."""
    found = []
    for name in names:
        parts = columns_of(table, name) if name not in table else []
        name = name if parts else _attribute(table, name)
        found += parts or (columns_of(table, name) if unpack else [name])
    return list(dict.fromkeys(found))


def _likely_label(table: pd.DataFrame) -> str:
    stems = list(dict.fromkeys(name.removesuffix(" 0") for name in table))
    if len(found := [name for name in stems if plain(name) in _LABELS]) != 1:
        held = f" They have {listed(found or table.columns)}." if len(table.columns) else ""
        raise InputError(f"Name one target: the attribute of the nodes to predict.{held}")
    return str(found[0])


def _is_ordinal(graph: Graph, label: pd.Series) -> bool | None:
    """Whether whole numbers are a quantity, as neighbours that differ only a little show."""
    if label.dtype.kind not in "iuf" or (count := label.nunique()) < 6:
        return None
    named = words(label.name)[-1:]
    if named in (["label"], ["labels"]):
        return False
    ranks = label.rank(method="dense").to_numpy(np.float64, na_value=np.nan)
    low, high, _ = graph.edges()
    steps, known = np.abs(ranks[low] - ranks[high]), ranks[~np.isnan(ranks)]
    steps, chance = (
        steps[~np.isnan(steps)],
        np.abs(known - np.random.default_rng(0).permutation(known)),
    )
    if np.count_nonzero(steps) < 20:
        return None
    same = (steps == 0).mean()
    if steps[steps > 0].mean() < 0.6 * chance[chance > 0].mean():
        # Communities are often numbered in a row, but then few edges leave them.
        return bool(same < 0.7 or (count > FEW_VALUES and named != ["y"]))
    codes = named == ["y"] and label.min() == 0 and label.max() == count - 1
    return False if codes or same > 0.3 + (chance == 0).mean() else None


def _few_labels(roles: Roles, y: Targets, per_class: int, seed: int) -> Rows:
    if y.objective is not Objective.CLASSES:
        raise InputError(f"The target has no classes, so there are no {per_class} labels a class.")
    codes: Ints = y.strata
    order = np.random.default_rng(check_integer("The seed", seed, 0)).permutation(len(codes))
    taught = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy() < per_class
    rest = np.sort(order[~taught])
    found = [
        np.sort(order[taught]),
        *(rest[half] for half in stratified(codes[rest], (1, 1), seed)),
    ]
    return Rows(
        roles.ids,
        {split: y.labelled[part] for split, part in zip(SPLITS, found, strict=True) if len(part)},
        np.setdiff1d(np.arange(len(roles.ids)), y.labelled),
        SplitMethod.RANDOM,
        f"Drew {per_class:,} of each class to train on, and halved the rest.",
    )
