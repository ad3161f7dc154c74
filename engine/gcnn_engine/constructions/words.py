"""Word graphs, as in the ChebNet paper's experiment on 20 Newsgroups."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice, check_integer, counted
from gcnn_engine.base.progress import report
from gcnn_engine.constructions.embedding import learn_word_vectors
from gcnn_engine.constructions.similarity import most_similar
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import Neighbours, nearest_neighbours, usable_k
from gcnn_engine.io.files import Source, load
from gcnn_engine.io.texts import Corpus, count_words


@dataclass(frozen=True, eq=False)
class WordVectors:
    words: list[str]
    #: One row a word.
    vectors: Floats
    notices: tuple[str, ...] = ()


#: "word2vec" is what the manual of 0.1.0 calls "learned".
type VectorSource = Literal["counts", "learned", "word2vec"] | WordVectors


def word_graph(
    texts: Iterable[str] | Corpus | None,
    k: int = 16,
    *,
    vectors: VectorSource = "counts",
    n_words: int = 1000,
    sigma: float | None = None,
    seed: int = 0,
) -> Graph:
    """The commonest words, each joined to its ``k`` nearest by cosine, with Gaussian weights.

    ``vectors`` are each word's counts over the ``texts`` (``"counts"``), are learned from the words
    around it (``"learned"``, with this ``seed``), or come from `read_word_vectors` and need no
    texts. ``n_words`` is the most nodes, and ``sigma`` the Gaussian's width, as in `knn_graph`.

    >>> graph = word_graph(["cats purr", "cats purr, dogs bark", "dogs bark"], k=1)
    >>> [tuple(graph.names[[i, j]]) for i, j, _ in zip(*graph.edges())]
    [('bark', 'dogs'), ('cats', 'purr')]
    """
    return word_neighbours(texts, k, vectors=vectors, n_words=n_words, seed=seed).graph(k, sigma)


def word_neighbours(
    texts: Iterable[str] | Corpus | None,
    k: int = 16,
    *,
    vectors: VectorSource = "counts",
    n_words: int = 1000,
    seed: int = 0,
) -> Neighbours:
    """The search behind `word_graph`, which gives a graph for any smaller k and any σ."""
    if not isinstance(vectors, WordVectors):
        check_choice("vectors", vectors, ("counts", "learned", "word2vec"))
    fields: dict[str, Any] = {"title": "Word graph", "positions": None}
    if texts is None:
        if not isinstance(vectors, WordVectors):
            raise InputError("Give texts, or vectors from read_word_vectors.")
        words = vectors.words[: check_integer("n_words", n_words, 1)]
        return _by_vectors(words, vectors, k, fields)
    corpus = texts if isinstance(texts, Corpus) else count_words(texts, n_words)
    totals = corpus.counts.sum(axis=0)
    if vectors in ("learned", "word2vec"):
        vectors = WordVectors(corpus.words, learn_word_vectors(corpus, seed=seed))
    if isinstance(vectors, WordVectors):
        return _by_vectors(corpus.words, vectors, k, fields, totals)
    if sum(map(bool, corpus.sentences)) < 2:
        raise InputError("Counts need at least 2 texts to compare words by. Put one on each line.")
    columns = corpus.counts.T.astype(np.float64)
    unit = sparse.diags_array(columns.power(2).sum(axis=1) ** -0.5) @ columns
    indices, cosines = most_similar(unit.tocsr(), usable_k(k, len(corpus.words)))
    fields |= {"names": corpus.words, "attributes": {"count": totals}}
    return Neighbours(indices, np.maximum(1 - cosines, 0).round(14), fields)


def _by_vectors(
    words: list[str], known: WordVectors, k: int, fields: dict[str, Any], totals: Any = None
) -> Neighbours:
    usable = np.flatnonzero(known.vectors.any(axis=1))
    # Texts are lower-cased. A vector under another spelling serves if there is no other.
    row = {known.words[i].lower(): i for i in usable[::-1]} | {known.words[i]: i for i in usable}
    kept = [place for place, word in enumerate(words) if word in row]
    if not kept:
        raise InputError("None of the words has a vector. Are both in the same language?")
    notices = known.notices
    if missing := [word for word in words if word not in row]:
        notices += (
            f"Left out {counted(len(missing), 'word')} with no vector, such as {missing[0]!r}.",
        )
    names = [words[place] for place in kept]
    found = nearest_neighbours(known.vectors[[row[name] for name in names]], k, metric="cosine")
    attributes = None if totals is None else {"count": totals[kept]}
    fields = fields | {"names": names, "attributes": attributes, "notices": notices}
    return Neighbours(found.indices, found.distances, fields)


def read_word_vectors(
    source: Source,
    words: Collection[str] | None = None,
    *,
    limit: int | None = None,
    encoding: str = "utf-8",
) -> WordVectors:
    """Read a word2vec, fastText or GloVe text file: on each line a word, then its numbers.

    ``source`` is a path, with text in this ``encoding``. Only the given ``words`` (in any letter
    case) or the first ``limit`` are read, if either is set.
    """
    file = load(source)
    if file.suffix == ".bin":
        raise InputError(f"{file.name} is in a binary format. Use the text one (.txt or .vec).")
    wanted = None if words is None else {word.lower() for word in words}
    found: dict[str, Floats] = {}
    width, repeats = 0, 0
    for number, line in enumerate(file.text(encoding).split("\n"), 1):
        if number % 5_000 == 0:
            report(f"Reading {file.name}")
        # Not `split()`: GloVe has words that hold a no-break space.
        word, _, rest = line.replace("\t", " ").strip(" ").partition(" ")
        if not word:
            continue
        if not width and word.isdecimal() and rest.strip().isdecimal():
            width = int(rest)  # word2vec's header: the numbers of words and of dimensions
            continue
        if width and wanted is not None and word.lower() not in wanted:
            continue
        vector = _vector(rest, width, f"Line {number:,} of {file.name}")
        width, repeats = len(vector), repeats + (word in found)
        if wanted is None or word.lower() in wanted:
            found.setdefault(word, vector)
        if len(found) == limit:
            break
    if not found:
        raise InputError(
            f"{file.name} has no vectors{'' if words is None else ' for these words'}."
        )
    notice = f"Ignored {counted(repeats, 'further vector')} of a repeated word."
    return WordVectors(list(found), np.stack(list(found.values())), (notice,) if repeats else ())


def _vector(text: str, width: int, where: str) -> Floats:
    form = "A line must be a word and then its numbers, parted by spaces, with decimal points."
    try:
        vector = np.array(text.split(), dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{where}: {str(error)[:80]}. {form}") from None
    if len(vector) < 2 or len(vector) != (width or len(vector)):
        expected = f"not {width}" if width > 1 else "too few for a vector"
        raise InputError(f"{where} has {counted(len(vector), 'number')}, {expected}. {form}")
    if not np.isfinite(vector).all():
        raise InputError(f"{where} holds a number that is missing or infinite.")
    return vector
