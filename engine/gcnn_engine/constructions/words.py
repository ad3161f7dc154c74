"""Word graphs, as in the ChebNet paper's experiment on 20 Newsgroups."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_choice, check_integer, counted
from gcnn_engine.base.extras import optional
from gcnn_engine.base.progress import report
from gcnn_engine.constructions.similarity import most_similar
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import Neighbours, nearest_neighbours, usable_k
from gcnn_engine.io.files import Source, load
from gcnn_engine.io.texts import Corpus, count_words

#: gensim ignores the rest of a longer sentence.
_LONGEST_SENTENCE = 10_000


@dataclass(frozen=True, eq=False)
class WordVectors:
    words: list[str]
    #: One row a word.
    vectors: Floats
    notices: tuple[str, ...] = ()


Embedding = Literal["counts", "word2vec"] | WordVectors


def word_graph(
    texts: Iterable[str] | Corpus | None,
    k: int = 16,
    *,
    vectors: Embedding = "counts",
    n_words: int = 1000,
    sigma: float | None = None,
    seed: int = 0,
) -> Graph:
    """The commonest words, each joined to its ``k`` nearest by cosine, with Gaussian weights.

    A word's vector is its column of counts over the texts (``"counts"``), learned from the texts
    (``"word2vec"``), or comes from `read_word_vectors`. Those need no texts.

    >>> graph = word_graph(["cats purr", "cats purr, dogs bark", "dogs bark"], k=1)
    >>> [tuple(graph.names[[i, j]]) for i, j, _ in zip(*graph.edges())]
    [('bark', 'dogs'), ('cats', 'purr')]
    """
    return word_neighbours(texts, k, vectors=vectors, n_words=n_words, seed=seed).graph(k, sigma)


def word_neighbours(
    texts: Iterable[str] | Corpus | None,
    k: int = 16,
    *,
    vectors: Embedding = "counts",
    n_words: int = 1000,
    seed: int = 0,
) -> Neighbours:
    """The search behind `word_graph`, which gives a graph for any smaller k and any σ."""
    if not isinstance(vectors, WordVectors):
        check_choice("vectors", vectors, ("counts", "word2vec"))
    fields: dict[str, Any] = {"title": "Word graph", "positions": None}
    if texts is None:
        if not isinstance(vectors, WordVectors):
            raise InputError("Give texts, or vectors from read_word_vectors.")
        words = vectors.words[: check_integer("n_words", n_words, 1)]
        return _by_vectors(words, vectors, k, fields)
    corpus = texts if isinstance(texts, Corpus) else count_words(texts, n_words)
    totals = corpus.counts.sum(axis=0)
    if vectors != "counts":
        known = (
            vectors if isinstance(vectors, WordVectors) else learn_word_vectors(corpus, seed=seed)
        )
        return _by_vectors(corpus.words, known, k, fields, totals)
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


def learn_word_vectors(corpus: Corpus, dimensions: int = 100, seed: int = 0) -> WordVectors:
    """Vectors for the vocabulary from gensim's word2vec (CBOW), the paper's choice.

    They are centred: on few texts all share one direction, which would make every cosine nearly 1.
    """
    models = optional("gensim.models", "Learning word vectors")
    sentences = [
        sentence[start : start + _LONGEST_SENTENCE]
        for sentence in corpus.sentences
        for start in range(0, len(sentence), _LONGEST_SENTENCE)
    ]
    n_tokens = sum(map(len, sentences))
    epochs = int(np.clip(500_000 // n_tokens, 5, 50))  # few texts need more passes

    class Progress(models.callbacks.CallbackAny2Vec):  # type: ignore[misc,name-defined]
        done = 0

        def on_epoch_begin(self, model: object) -> None:
            report("Learning word vectors", self.done / epochs)
            self.done += 1

    model = models.Word2Vec(
        sentences,
        vector_size=check_integer("dimensions", dimensions, 2, 1000),
        min_count=min(5, int(corpus.counts.sum(axis=0).min())),
        epochs=epochs,
        seed=check_integer("seed", seed, 0, 2**32 - 1),
        workers=1,  # more would make the result differ between runs
        callbacks=[Progress()],
    )
    vectors = model.wv[corpus.words].astype(np.float64)
    return WordVectors(corpus.words, vectors - vectors.mean(axis=0) * (len(vectors) > 1))


def read_word_vectors(
    source: Source,
    words: Collection[str] | None = None,
    *,
    limit: int | None = None,
    encoding: str = "utf-8",
) -> WordVectors:
    """Read a word2vec, fastText or GloVe text file: on each line a word, then its numbers.

    Only the given ``words`` (in any letter case) or the first ``limit`` are read, if either is set.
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
    notices = (f"Ignored {counted(repeats, 'further vector')} of a repeated word.",) * (repeats > 0)
    return WordVectors(list(found), np.stack(list(found.values())), notices)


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
