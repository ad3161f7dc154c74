"""What a reader asks, or says that it assumed, when a file can be read in more than one way."""

import os
import re
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from gcnn_engine.base.errors import InputError, Message, Remedy


class Question(Message):
    """A choice that is the user's to make, answered by one ``option`` of the reader.

    ``answers`` are the values of the option, each under a label fit for a button. ``others``
    are answers by another option. As a notice, it says what was assumed and how to settle it.

    >>> Question("Is row 1 a header?", "header", {"Yes": True, "No": False})
    'Is row 1 a header? Pass header=True or header=False.'
    """

    text: str
    option: str
    answers: dict[str, Any]

    def __new__(cls, text: str, option: str, answers: dict[str, Any], *others: Remedy) -> Self:
        text = re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", text)  # quoted cells may reach a terminal
        remedies = (Remedy(label, option, value) for label, value in answers.items())
        question = super().__new__(cls, text, *remedies, *others)
        question.text, question.option, question.answers = text, option, answers
        return question

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.cause, self.option, self.answers, *self.remedies[len(self.answers) :]

    @staticmethod
    def _join(
        cause: str, remedies: tuple[Remedy, ...], spell: Callable[[Remedy], str], verb: str
    ) -> str:
        return f"{cause} {verb.capitalize()} {' or '.join(map(spell, remedies))}."


class Ambiguous(InputError):
    """Reading cannot go on until ``question`` is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.question = question


class Assumption(Message):
    """A notice of something that the source did not say, and that may therefore be wrong."""


class AssumptionWarning(UserWarning):
    """A reader assumed something that its source does not say. The graph's notices say so too."""


def warn_of(notices: Iterable[str]) -> None:
    """Warn of each assumption among the ``notices``, from the line that called the engine."""
    engine = (str(Path(__file__).parents[1]) + os.sep,)
    for notice in notices:
        if isinstance(notice, Assumption | Question):
            warnings.warn(AssumptionWarning(notice), stacklevel=2, skip_file_prefixes=engine)
