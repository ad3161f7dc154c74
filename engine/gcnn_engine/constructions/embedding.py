"""Word vectors from the words that stand near each word: shifted PPMI and a truncated SVD.

This factorises the matrix that word2vec's skip-gram approximates (Levy and Goldberg, 2014).
"""

from collections import Counter

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import svds

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.errors import InputError, check_integer
from gcnn_engine.base.progress import report
from gcnn_engine.io.texts import Corpus

WINDOW = 5
#: A pair counts by how far it exceeds this many times its rate under independence.
SHIFT = 2
#: Raising the contexts' counts to this power keeps rare contexts from dominating.
SMOOTHING = 0.75
_MAX_CONTEXTS = 20_000


def learn_word_vectors(corpus: Corpus, dimensions: int = 100, seed: int = 0) -> Floats:
    """A (words, up to ``dimensions``) array. A word with no telling context gets zeros."""
    check_integer("dimensions", dimensions, 2, 1000)
    rng = np.random.default_rng(check_integer("seed", seed, 0))
    matrix = shifted_ppmi(cooccurrences(corpus))
    if not matrix.nnz:
        raise InputError("The texts are too few or too short to learn word vectors from.")
    report("Learning word vectors")
    if min(matrix.shape) > 2 * dimensions:
        _, values, contexts = svds(matrix, dimensions, rng=rng)
    else:
        _, values, contexts = np.linalg.svd(matrix.toarray(), full_matrices=False)
    kept = np.argsort(-values)[: min(dimensions, (values > 1e-6 * values.max()).sum())]
    # U·√Σ, written so that an empty row stays exactly zero.
    return np.asarray(matrix @ contexts[kept].T / np.sqrt(values[kept]))


def cooccurrences(corpus: Corpus) -> sparse.csr_array:
    """(words, contexts) counts within `WINDOW` places in one text, nearer ones weighing more.

    The contexts are the vocabulary, and then the commonest other words.
    """
    totals = Counter(word for text in corpus.sentences for word in text)
    contexts = dict.fromkeys([*corpus.words, *dict(totals.most_common(_MAX_CONTEXTS))])
    column = {word: place for place, word in enumerate(contexts)}
    tokens = np.fromiter((column.get(w, -1) for text in corpus.sentences for w in text), np.int32)
    texts = np.repeat(np.arange(len(corpus.sentences)), list(map(len, corpus.sentences)))
    tokens, texts = tokens[tokens >= 0], texts[tokens >= 0]
    counts = sparse.csr_array((len(column), len(column)))
    for gap in range(1, WINDOW + 1):
        report("Counting neighbouring words", (gap - 1) / WINDOW)
        together = texts[gap:] == texts[:-gap]
        pairs = tokens[gap:][together], tokens[:-gap][together]
        weights = np.full(together.sum(), 1 - (gap - 1) / WINDOW)
        counts += sparse.csr_array((weights, pairs), shape=counts.shape)
    return (counts + counts.T)[: len(corpus.words)]


def shifted_ppmi(counts: sparse.csr_array) -> sparse.csr_array:
    """max(0, log(P(context | word) / P(context)) − log `SHIFT`), for (words, contexts) counts.

    A word's shift is at most half of its highest PMI, so that few texts still give it a vector.
    """
    pairs, smoothed = counts.tocoo(), counts.sum(axis=0) ** SMOOTHING
    expected = counts.sum(axis=1)[pairs.row] * smoothed[pairs.col] / smoothed.sum()
    pmi, highest = np.log(pairs.data / expected), np.zeros(counts.shape[0])
    np.maximum.at(highest, pairs.row, pmi)
    pmi -= np.minimum(np.log(SHIFT), highest / 2)[pairs.row]
    return sparse.csr_array((pmi[pmi > 0], (pairs.row[pmi > 0], pairs.col[pmi > 0])), counts.shape)
