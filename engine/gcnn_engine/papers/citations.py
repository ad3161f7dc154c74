"""The citation networks, in the splits that Kipf and Welling use."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import sparse

from gcnn_engine.base.arrays import Ints
from gcnn_engine.io.convert import as_graph
from gcnn_engine.io.datasets import Citations, planetoid
from gcnn_engine.papers.jobs import Problem
from gcnn_engine.training.tasks.nodes import NodeClassification
from gcnn_engine.training.tasks.parts import stratified
from gcnn_engine.training.tasks.task import Task

FOLDS = 5


@dataclass(frozen=True)
class Citation(Problem):
    """``split`` is Planetoid's, one of the same sizes drawn by the seed, or the seed's fold."""

    name: str
    split: Literal["planetoid", "random", "folds"] = "planetoid"

    short_epochs = 25

    @property
    def source(self) -> str:
        return self.name

    def task(self, seed: int = 0) -> Task:
        data = _load(self.name, self.short)
        train, validation, test = data.train, data.validation, data.test
        if self.split != "planetoid":
            train, validation, test = (_drawn if self.split == "random" else _fold)(data, seed)
        task = NodeClassification(data.graph, data.features, data.labels, train, validation, test)
        task.name = data.graph.title
        return task


def _drawn(data: Citations, seed: int) -> list[Ints]:
    order = np.random.default_rng(seed).permutation(np.flatnonzero(data.labels >= 0))
    counts = enumerate(np.bincount(data.labels[data.train]))
    train = np.concatenate([order[data.labels[order] == label][:n] for label, n in counts])
    rest = order[~np.isin(order, train)]
    return [train, rest[: len(data.validation)], rest[-len(data.test) :]]


def _fold(data: Citations, seed: int) -> list[Ints]:
    """Nothing is chosen by validation here, so the training nodes stand in for it."""
    known = np.flatnonzero(data.labels >= 0)
    test = known[stratified(data.labels[known], [1] * FOLDS, seed=0)[seed % FOLDS]]
    train = np.setdiff1d(known, test)
    return [train, train, test]


@lru_cache(maxsize=1)
def _load(name: str, short: bool) -> Citations:
    return _generated() if short else planetoid(name)


def _generated(n: int = 240, n_words: int = 60, classes: int = 3) -> Citations:
    """Papers that mostly cite their own subject, and whose words hint at it."""
    rng, labels = np.random.default_rng(0), np.arange(n) % classes
    cites = np.triu(rng.random((n, n)) < np.where(labels == labels[:, None], 0.06, 0.003), 1)
    typical = np.arange(n_words) % classes == labels[:, None]
    words = rng.random((n, n_words)) < np.where(typical, 0.16, 0.06)
    features = sparse.csr_array(words / words.sum(axis=1, keepdims=True).clip(1), dtype=np.float32)
    return Citations(as_graph(cites | cites.T), features, labels, *np.split(np.arange(n), [30, 90]))
