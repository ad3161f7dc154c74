"""The splits that data brings: a column of words or numbers, or a mask for each part."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.errors import InputError, counted
from gcnn_engine.io.formats.vocabulary import plain
from gcnn_engine.io.samples.ids import is_numeric, words

SPLIT = ("split", "splits", "set", "subset", "partition", "datasplit")
PARTS = ("train", "validation", "test")
_SPELLINGS = {
    spelling: part
    for part, spellings in {
        "train": "train training trn learn entrainement entraînement entrenamiento treino",
        "validation": "validation val valid validate dev validierung validacion validación",
        "test": "test testing tst holdout prueba teste",
        "": "none nan na unused unlabeled unlabelled predict",
    }.items()
    for spelling in spellings.split()
}
_MASK = re.compile(r"(is)?(train|training|val|valid|validation|test)(masks?)?(\d*)")


def split_names(given: Any) -> np.ndarray:
    """Each row's "train", "validation" or "test", or "" for none, from words or from 0, 1 and 2.

    >>> split_names([0, 2, 1]).tolist(), split_names(["Val ", None]).tolist()
    (['train', 'test', 'validation'], ['validation', ''])
    """
    names = _spelt(pd.Series(np.ravel(given)))
    if (wrong := ~names.isin([*PARTS, ""])).any():
        raise InputError(
            f"The split must say train, validation or test, not {names[wrong].iloc[0][:40]!r} "
            f"({counted(int(wrong.sum()), 'row')})."
        )
    return np.asarray(names, dtype=str)


def _spelt(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    if numbers.count() == column.replace("", None).count():
        counts = numbers[numbers >= 0].value_counts()  # −1 is in no part
        if sorted(counts.index) in ([0, 1, 2], [1, 2, 3]):
            return numbers.map(dict(zip(sorted(counts.index), PARTS, strict=True))).fillna("")
        if sorted(counts.index) in ([0, 1], [0, 2], [1, 2]):  # either may mean "train"
            larger = counts.sort_index().idxmax()
            parts = dict.fromkeys(counts.index, "test") | {larger: "train"}
            return numbers.map(parts).fillna("")
    texts = column.astype("string").fillna("").str.strip().str.casefold().astype(object)
    return texts.map({text: _SPELLINGS.get(text, text) for text in texts.unique()})


def is_split(column: pd.Series) -> bool:
    """Words such as train and test are a split under any name, and numbers under a usual one."""
    named = plain(column.name) in SPLIT or "split" in words(column.name)
    if is_numeric(column) and not named:
        return False
    if is_numeric(column) and plain(column.name) in ("set", "subset"):  # these may be counted, too
        return set(column.dropna()) == {0, 1, 2} and column.mode().tolist() == [0]
    found = set(_spelt(column.drop_duplicates() if not is_numeric(column) else column)) - {""}
    if named:
        return not found.isdisjoint(PARTS)
    worded = pd.to_numeric(column[:100], errors="coerce").isna().all()
    return bool(worded) and {"train"} < found <= set(PARTS)


def given_splits(frame: pd.DataFrame, among: Iterable[int]) -> tuple[list[np.ndarray], list[int]]:
    """The splits ``among`` some columns of ``frame``, as `split_names`, and their positions."""
    masks: dict[int, dict[str, Any]] = {}
    columns, taken = [], []
    for at in among:
        column = frame.iloc[:, at]
        if found := _MASK.fullmatch(plain(column.name)):
            spelt = column.astype("string").str.casefold()
            flags = spelt.map({"true": 1, "1": 1, "1.0": 1, "false": 0, "0": 0, "0.0": 0})
            if flags.count() == column.count():
                marked = bool(found[1] or found[3])
                parts = masks.setdefault(int(found[4] or 0), {})
                parts[_SPELLINGS[found[2]]] = at, (flags == 1).to_numpy(), marked
                continue
        if is_split(column):
            columns.append(at)
    splits = []
    for _, parts in sorted(masks.items()):
        # PyG's WikiCS has several training masks and one test mask.
        parts = masks.get(0, {}) | parts
        counts = sum(mask.astype(int) for _, mask, _ in parts.values())
        if not any(marked for *_, marked in parts.values()) and (
            len(parts) < 2 or np.max(counts) > 1
        ):
            continue  # readings that happen to be called test or valid
        if "train" not in parts and "test" not in parts:
            continue
        if np.max(counts) > 1:
            raise InputError(
                f"The masks put {counted(int(np.sum(counts > 1)), 'row')} in more than one part."
            )
        rest = "train" if "train" not in parts else "test" if len(parts) == 1 else ""
        splits.append(np.select([mask for _, mask, _ in parts.values()], list(parts), rest))
        taken += [at for at, *_ in parts.values()]
    splits += [split_names(frame.iloc[:, at]) for at in columns]
    return splits, sorted({*taken, *columns})
