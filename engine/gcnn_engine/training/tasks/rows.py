"""Where each row of the user's data went: its name, its split, its subject and its time."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Ints
from gcnn_engine.training.tasks.schema import Split


class SplitMethod(StrEnum):
    """What decided the split."""

    GIVEN = "given"
    TIME = "time"
    GROUP = "group"
    RANDOM = "random"


@dataclass(frozen=True, eq=False)
class Rows:
    """A task's samples, or its nodes, in the order of the user's data.

    >>> parts = {"train": np.array([0, 3]), "validation": np.array([1])}
    >>> Rows(pd.Index(list("abcd"), name="id"), parts, np.array([2])).splits.tolist()
    ['train', 'validation', 'unlabelled', 'train']
    """

    #: The id column under its name, or else row numbers under "row". Ids may repeat.
    ids: pd.Index
    #: For each split, the row of each of the task's targets.
    parts: dict[Split, Ints]
    #: The rows with no target. For samples, `Task.unlabelled` has their inputs.
    unlabelled: Ints = field(default_factory=lambda: np.arange(0))
    method: SplitMethod = SplitMethod.GIVEN
    #: How the split was made, in a sentence.
    description: str = ""
    #: Each row's subject and its date or time, named after their columns.
    groups: pd.Series | None = None
    times: pd.Series | None = None
    #: Rows that share a number are not independent: they have one subject, or are equal.
    units: Ints | None = None

    @property
    def splits(self) -> np.ndarray:
        """Each row's split, or "unlabelled", or "unused" if it has a target but no split."""
        names = np.full(len(self.ids), "unused", dtype=object)
        names[self.unlabelled] = "unlabelled"
        for split in reversed(self.parts):  # with very few labels, a training node validates too
            names[self.parts[split]] = split
        return names

    def units_of(self, split: Split) -> Ints:
        """A number for each target of a ``split``, which is equal where they are dependent."""
        return self.parts[split] if self.units is None else self.units[self.parts[split]]

    def table(self) -> pd.DataFrame:
        """Indexed by `ids`: the column "split", and "group" and "time" if there are any."""
        known = {"group": self.groups, "time": self.times}
        columns = {name: each.array for name, each in known.items() if each is not None}
        return pd.DataFrame({"split": self.splits} | columns, index=self.ids)
