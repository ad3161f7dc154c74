"""What a reader asks when a file can be read in more than one way."""

import json
from dataclasses import dataclass
from typing import Any

from gcnn_engine.base.errors import InputError


@dataclass(frozen=True)
class Question:
    """A choice that is the user's to make, answered by one keyword of the reader.

    >>> print(Question("Is row 1 a header?", "header", {"Yes": True, "No": False}))
    Is row 1 a header? Pass header=True or header=False.
    """

    text: str
    option: str
    #: The values of the option, each under a label fit for a button.
    answers: dict[str, Any]

    def __str__(self) -> str:
        ways = [f"{self.option}={_literal(value)}" for value in self.answers.values()]
        return f"{self.text} Pass {' or '.join(ways)}."


def _literal(value: object) -> str:
    """As Python would read it back, with text in double quotes."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


class Ambiguous(InputError):
    """Reading cannot go on until ``question`` is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question)
        self.question = question
