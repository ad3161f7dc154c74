"""What a reader asks when a file can be read in more than one way."""

from collections.abc import Callable
from typing import Any, Self

from gcnn_engine.base.errors import InputError, Message, Remedy


class Question(Message):
    """A choice that is the user's to make, answered by one ``option`` of the reader.

    ``answers`` are the values of the option, each under a label fit for a button.

    >>> Question("Is row 1 a header?", "header", {"Yes": True, "No": False})
    'Is row 1 a header? Pass header=True or header=False.'
    """

    text: str
    option: str
    answers: dict[str, Any]

    def __new__(cls, text: str, option: str, answers: dict[str, Any]) -> Self:
        remedies = (Remedy(label, option, value) for label, value in answers.items())
        question = super().__new__(cls, text, *remedies)
        question.text, question.option, question.answers = text, option, answers
        return question

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.cause, self.option, self.answers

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
