"""20 Newsgroups as signals on a graph of words, prepared as the ChebNet authors do."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gcnn_engine.base.arrays import Floats
from gcnn_engine.constructions.approximate import approximate_neighbours
from gcnn_engine.constructions.embedding import learn_word_vectors
from gcnn_engine.constructions.rewiring import rewire
from gcnn_engine.constructions.samples import topic_texts
from gcnn_engine.constructions.words import word_graph
from gcnn_engine.graphs.graph import Graph
from gcnn_engine.graphs.neighbours.knn import knn_graph
from gcnn_engine.io.datasets import Posts, newsgroups
from gcnn_engine.io.datasets.vectors import prelearned_vectors
from gcnn_engine.io.texts import STOP_WORDS, Corpus, counts_of
from gcnn_engine.papers.jobs import Problem
from gcnn_engine.training.tasks.parts import stratified
from gcnn_engine.training.tasks.task import SignalClassification, Task

WordGraph = Literal["learned", "counts", "pre-learned", "approximate", "random"]
Topics = NDArray[np.str_]

MAX_WORDS = 12_000
_NEIGHBOURS = 16


def tokens(text: str) -> list[str]:
    """Runs of the letters a to z, with one word for all numbers.

    >>> tokens("It's $25.")
    ['it', 's', 'dollar', 'num']
    """
    return re.findall("[a-z]+", re.sub(r"\d+", " num ", text).replace("$", " dollar ").lower())


class Bags:
    """The posts as counts of the `MAX_WORDS` commonest words of the training posts."""

    def __init__(self, posts: Posts, stop_words: frozenset[str]) -> None:
        texts = list(map(tokens, posts.train_texts))
        # A thousand times "ax" is an encoded picture.
        kept = [i for i, text in enumerate(texts) if len(text) >= 20 and text.count("ax") < 1000]
        self.sentences = [texts[i] for i in kept]
        totals = Counter(word for text in self.sentences for word in text)
        words = (word for word in totals if len(word) > 1 and word not in stop_words)
        self.words = sorted(words, key=lambda word: (-totals[word], word))[:MAX_WORDS]
        tested = list(map(tokens, posts.test_texts))
        self.train = counts_of(self.words, self.sentences), np.array(posts.train_labels)[kept]
        self.test = counts_of(self.words, tested), np.array(posts.test_labels)

    def corpus(self, n_words: int) -> Corpus:
        return Corpus(self.words[:n_words], self.train[0][:, :n_words], self.sentences)

    @cached_property
    def vectors(self) -> Floats:
        return learn_word_vectors(self.corpus(MAX_WORDS))


@lru_cache(maxsize=1)
def _bags(short: bool, paper_stop_words: bool) -> Bags:
    stop_words = STOP_WORDS
    if paper_stop_words:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        stop_words = ENGLISH_STOP_WORDS
    if not short:
        return Bags(newsgroups(), stop_words)
    texts = [f"{text} " * 3 for text in topic_texts(900)]
    topics = [f"topic {index % 6}" for index in range(len(texts))]
    return Bags(Posts(texts[:720], topics[:720], texts[720:], topics[720:]), stop_words)


@dataclass(frozen=True)
class Words(Problem):
    """Each post is the shares of its words. A tenth of the training posts validates."""

    graph: WordGraph = "learned"
    n_words: int = 10_000
    #: scikit-learn's list, or else the one built in.
    paper_stop_words: bool = True

    short_epochs = 2

    @property
    def source(self) -> str:
        return "20news"

    def task(self, seed: int = 0) -> Task:
        bags = _bags(self.short, self.paper_stop_words)
        (signals, labels), test = self._signals(*bags.train), self._signals(*bags.test)
        parts = stratified(np.unique(labels, return_inverse=True)[1], (9, 1), seed=0)
        train, validation = ((signals[part], labels[part]) for part in parts)
        graph = _graph(self, seed if self.graph == "random" else 0)
        task = SignalClassification(graph, train, validation, test)
        task.name = "20 Newsgroups"
        return task

    def _signals(self, counts: sparse.csr_array, labels: Topics) -> tuple[Floats, Topics]:
        counts = counts[:, : self.n_words].astype(np.float32)
        totals = counts.sum(axis=1)
        kept = np.flatnonzero(totals >= 5)
        return (sparse.diags_array(1 / totals[kept]) @ counts[kept]).toarray(), labels[kept]


# The same graph keeps its eigenvectors, which take minutes to find.
@lru_cache(maxsize=1)
def _graph(problem: Words, seed: int) -> Graph:
    bags, kind = _bags(problem.short, problem.paper_stop_words), problem.graph
    if kind == "counts":
        return word_graph(bags.corpus(problem.n_words), _NEIGHBOURS)
    words = bags.words[: problem.n_words]
    elsewhere = kind == "pre-learned" and not problem.short
    vectors = prelearned_vectors(words) if elsewhere else bags.vectors[: len(words)]
    if kind == "approximate":
        graph = approximate_neighbours(vectors, _NEIGHBOURS, metric="cosine").graph()
    else:
        graph = knn_graph(vectors, _NEIGHBOURS, metric="cosine")
    graph = replace(graph, names=words, attributes=None, positions=None, title="Word graph")
    return rewire(graph, 1, seed=seed, weight=1) if kind == "random" else graph
