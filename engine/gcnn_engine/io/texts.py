"""Texts as words and counts of words."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.progress import report
from gcnn_engine.io.files import Source, load
from gcnn_engine.io.questions import Ambiguous, Question
from gcnn_engine.io.tables.read import read_table

_COMMON = """a about after again all also am an and any are aren as at be because been before being
between both but by can cannot could couldn did didn do does doesn doing don down during each even
few for from further had has have having he her here hers him his how however if in into is isn it
its itself just ll may me might more most much must my no nor not now of off on once one only or
other our out over own re same shall she should since so some such than that the their them then
there these they this those though through thus to too under until up upon us ve very was wasn we
were what when where whether which while who whom whose why will with within without would wouldn
yet you your"""
STOP_WORDS = frozenset(_COMMON.split())
_TABLES = (".csv", ".tsv", ".xlsx")


class _Letters(dict[int, int]):
    """For `str.translate`: letters and their marks stay, in any script, and the rest is space."""

    def __missing__(self, code: int) -> int:
        self[code] = code if unicodedata.category(chr(code))[0] in "LM" else ord(" ")
        return self[code]


@dataclass(frozen=True, eq=False)
class Corpus:
    #: The vocabulary, commonest first.
    words: list[str]
    #: (texts, words): a text is a row, and a signal on the word graph.
    counts: sparse.csr_array
    #: Each text's words in order, those outside the vocabulary included.
    sentences: list[list[str]]


def count_words(
    texts: Iterable[str], n_words: int = 1000, stop_words: Collection[str] = STOP_WORDS
) -> Corpus:
    """Count the ``n_words`` commonest words in ``texts``, other than the ``stop_words``.

    A word is a run of two or more letters, in lower case.

    >>> corpus = count_words(["The cat sat.", "A cat, a CAT!"])
    >>> corpus.words, corpus.counts.toarray().tolist()
    (['cat', 'sat'], [[1, 1], [2, 0]])
    """
    check_integer("n_words", n_words, 1)
    if isinstance(texts, str):
        raise InputError("Expected a list of texts, not one string. For a file, use read_texts.")
    letters, stopped, sentences = _Letters(), set(stop_words), []
    spellings: dict[str, str] = {}  # so that each word is held in memory once
    for number, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Text {number + 1} is a {type(text).__name__}, not a string.")
        if number % 500 == 0:
            report("Counting words")
        runs = unicodedata.normalize("NFC", text).lower().translate(letters).split()
        kept = [run for run in runs if len(run) > 1 and run not in stopped]
        sentences.append(list(map(spellings.setdefault, kept, kept)))
    totals = Counter(word for sentence in sentences for word in sentence)
    if not totals:
        raise InputError("The texts hold no words, apart from very common ones.")
    words = sorted(totals, key=lambda word: (-totals[word], word))[:n_words]
    return Corpus(words, counts_of(words, sentences), sentences)


def counts_of(words: list[str], sentences: list[list[str]]) -> sparse.csr_array:
    """(sentences, words): how often each of the ``sentences`` has each of the ``words``."""
    place = {word: index for index, word in enumerate(words)}
    columns = np.array([place.get(word, -1) for sentence in sentences for word in sentence], int)
    rows = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
    known = columns >= 0
    entries = np.ones(known.sum(), dtype=np.int64), (rows[known], columns[known])
    return sparse.csr_array(entries, shape=(len(sentences), len(words)))


def read_texts(source: Source, column: str | None = None, encoding: str = "utf-8") -> list[str]:
    """The lines of the plain file ``source``, or the cells of a ``column`` of a table (CSV, xlsx).

    The column must be named unless one holds most of the text. ``encoding`` is the file's.
    """
    file = load(source)
    if file.suffix not in _TABLES:
        return [line for line in file.text(encoding).split("\n") if line.strip()]
    table = read_table(file, encoding=encoding)
    if column is not None:
        place = table.position(column)
    else:
        tops = (table.text(at)[:500].to_pylist() for at in range(len(table.columns)))
        sizes = np.array([len(" ".join(top).translate(_Letters()).split()) for top in tops])
        candidates = [table.columns[at] for at in np.flatnonzero(2 * sizes > sizes.max())]
        if len(candidates) > 1:
            text = f"Which column of {file.name} holds the texts?"
            raise Ambiguous(Question(text, "column", {name: name for name in candidates[:8]}))
        place = int(sizes.argmax())
    return [text for text in table.text(place).to_pylist() if text.strip()]
