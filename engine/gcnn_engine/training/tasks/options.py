"""The choices that decide a split. A command's help lists them, so no large library is imported."""

from collections.abc import Sequence
from dataclasses import dataclass

from gcnn_engine.base.settings import setting, validate
from gcnn_engine.io.options import NONE


@dataclass(frozen=True, kw_only=True)
class SplitOptions:
    """Keywords of `read_task`, `signal_task` and `node_task`. None leaves a choice to the data."""

    group: str | None = setting(
        None, "Subject column", f"The column whose rows stay in one split, or {NONE}."
    )
    split: str | None = setting(
        None,
        "Split",
        "Hold out rows at random, or the latest. By default, as the data suggests.",
        choices={"random": "At random", "time": "By time"},
    )
    shares: Sequence[float] | None = setting(
        None,
        "Shares",
        "The shares that train, validate and test; 70 15 15 by default.",
        bounds=(0, None),
        open="low",
        length=3,
    )
    folds: int | None = setting(
        None, "Folds", "Cross-validate: train so many times, each on other rows.", bounds=(2, 100)
    )

    def __post_init__(self) -> None:
        validate(self)
