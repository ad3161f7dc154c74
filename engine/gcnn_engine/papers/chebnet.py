"""The tables of the ChebNet paper."""

import math
from dataclasses import replace
from typing import Any

from gcnn_engine.nn.architecture import PAPER
from gcnn_engine.papers.declarations import Entry, Experiment, ahead
from gcnn_engine.papers.digits import Grid
from gcnn_engine.papers.improved import TUNED_DIGITS
from gcnn_engine.papers.jobs import Classic, Training
from gcnn_engine.papers.words import WordGraph, Words
from gcnn_engine.training.protocols import PAPER_PROTOCOL
from gcnn_engine.training.settings import Settings

SOURCE = "Defferrard, Bresson and Vandergheynst (2016)"
FILTERS: dict[str, dict[str, Any]] = {
    "Chebyshev": {},
    "Non-Param": {"family": "nonparametric"},
    "Spline": {"family": "spline", "spline_over": "eigenvalue"},
}
NEWS = Settings(
    "GC32",
    K=5,
    learning_rate=1e-3,
    decay=0.999,
    weight_decay=0.0,
    dropout=0,
    init="glorot",
    epochs=20,
)

#: The seeds of a row that takes under five minutes on two cores, and of the two headline rows.
_SEEDS = 3
_ORDINARY = "C32-P4-C64-P4-FC512"
_DIGITS_PROTOCOL = (
    "The authors' notebook: 55,000 images train and 5,000 validate; 20 epochs of SGD with momentum "
    "0.9, in batches of 100; the last weights are tested. The rate is the notebook's 0.02 (the "
    "paper says 0.03), times 0.95 each epoch. K is 25. The deep networks have dropout 0.5 and a "
    "penalty of 5e-4 on their dense layers. Fake nodes are left out of the computation, whereas in "
    "the authors' code they hold the bias and can win a pooling."
)


def _digits(architecture: str, random: bool = False, **changes: Any) -> Training:
    shallow: dict[str, Any] = {} if "FC" in architecture else {"weight_decay": 0.0, "dropout": 0.0}
    settings = replace(PAPER_PROTOCOL, architecture=architecture, **shallow | changes)
    return Training(Grid(random), settings)


MNIST = Experiment(
    "chebnet-mnist",
    "The graph CNN against an ordinary CNN on MNIST: accuracy in %",
    f"{SOURCE}, Table 1",
    60,
    (
        Entry("Graph CNN", _digits(PAPER), 99.14, 0.15, runs=_SEEDS),
        Entry(
            "Ordinary CNN",
            _digits(_ORDINARY),
            99.33,
            0.15,
            runs=_SEEDS,
            note="Trained as the graph CNN is. Seed 0 alone gives 99.15, which misses; the other "
            "two were run after that was known.",
        ),
        Entry(
            "Ordinary CNN, the paper's rate",
            _digits(_ORDINARY, learning_rate=0.03),
            99.33,
            note="The paper's 0.03 validates the same as 0.02.",
        ),
        Entry(
            "Graph CNN, our recipe",
            TUNED_DIGITS,
            span=(99.33, math.inf),
            ours=True,
            note="The same network and number of epochs, with Adam on a cosine schedule, Glorot's "
            "start, a tight lmax, smoothed labels, and small random shifts, turns and zooms of the "
            "images in all but the last two epochs. These would help an ordinary CNN too, so the "
            "row cannot show that the two are equal. It is the only recipe that was tried.",
        ),
    ),
    f"The graph CNN is {PAPER}. {_DIGITS_PROTOCOL}",
)

_FILTER_FIGURES = {
    "GC10": {"Non-Param": 95.75, "Spline": 97.26, "Chebyshev": 97.48},
    PAPER: {"Non-Param": 96.28, "Spline": 97.15, "Chebyshev": 99.14},
}
_TOO_GOOD = (
    "It misses on the high side, as it does with the notebook's K or the paper's rate. The same "
    "recipe in plain torch, with its own graph and recurrence, gives 98.29 over three seeds, so "
    "the excess is not this engine's. The published figure seems to be from earlier runs (below)."
)
_DRAFT = (
    "A draft of the paper (mdeff/paper-cnn-graph-nips2016 at 0a9ee15) already has every figure of "
    "this table but 99.14, in whose place it has 98.65. So only that row seems to have been run "
    "again, which would explain why ours are higher in the others."
)
FILTER_TABLE = Experiment(
    "chebnet-filters",
    "Three kinds of filter on MNIST: accuracy in %",
    f"{SOURCE}, Table 3",
    95,
    (
        *(
            Entry(
                f"{architecture}, {label}",
                _digits(architecture, **FILTERS[label]),
                published,
                0.5 if label == "Chebyshev" else None,
                runs=_SEEDS if architecture == "GC10" or label == "Chebyshev" else 1,
                note=_TOO_GOOD if (architecture, label) == ("GC10", "Chebyshev") else "",
            )
            for architecture, figures in _FILTER_FIGURES.items()
            for label, published in figures.items()
        ),
        Entry(
            "GC10, Chebyshev, K = 20",
            _digits("GC10", K=20),
            97.48,
            runs=_SEEDS,
            note="The notebook's K.",
        ),
        Entry(
            "GC10, Chebyshev, the paper's settings",
            _digits("GC10", learning_rate=0.03, weight_decay=5e-4),
            97.48,
            runs=_SEEDS,
            note="The paper's rate of 0.03 and penalty of 5e-4; the notebook has 0.02 and none.",
        ),
    ),
    f"{_DIGITS_PROTOCOL} They also enter the authors' Non-Param and Spline bases, and not ours. "
    f"{_DRAFT}",
    epochs_shown=(1, 2, 5, 10, 20),
)

_GRAPH_FIGURES = {"GC32": {"grid": 97.40, "random": 96.88}, PAPER: {"grid": 99.14, "random": 95.39}}
GRAPHS = Experiment(
    "chebnet-graphs",
    "The grid against a random graph on MNIST: accuracy in %",
    f"{SOURCE}, Table 5",
    35,
    tuple(
        Entry(
            f"{architecture}, {graph}",
            _digits(architecture, graph == "random"),
            published,
            runs=_SEEDS if architecture == "GC32" or graph == "grid" else 1,
        )
        for architecture, figures in _GRAPH_FIGURES.items()
        for graph, published in figures.items()
    ),
    f"The random graph has the grid's 3,198 edges, of weight 1, between uniformly drawn pixels. "
    f"{_DIGITS_PROTOCOL} {_DRAFT}",
    tuple(
        ahead(f"The grid beats the random graph in {net}", f"{net}, grid", f"{net}, random")
        for net in _GRAPH_FIGURES
    ),
)


def _dense(architecture: str, **changes: Any) -> Training:
    return Training(Words("counts"), replace(NEWS, architecture=architecture, **changes))


def _on_words(name: str, graph: WordGraph, published: float, note: str = "") -> Entry:
    return Entry(f"GC32, {name}", Training(Words(graph), NEWS), published, note=note)


NEWSGROUPS = Experiment(
    "chebnet-20news",
    "20 Newsgroups on a graph of 10,000 words: accuracy in %",
    f"{SOURCE}, Tables 2 and 6",
    40,
    (
        Entry("Linear SVM", Classic(Words("counts"), "svm"), 65.90, fixed=True),
        Entry("Naive Bayes", Classic(Words("counts"), "bayes"), 68.51, fixed=True),
        Entry(
            "Softmax",
            _dense("", learning_rate=0.1),
            66.28,
            runs=_SEEDS,
            note="A rate of 0.1, which validates at 77.3. The notebook's SGD, cut to 20 epochs, "
            "validates at 67.8 and tests at 61.24.",
        ),
        Entry("FC2500", _dense("FC2500"), 64.64),
        Entry("FC2500-FC500", _dense("FC2500-FC500"), 65.76),
        Entry(
            "GC32",
            Training(Words(), NEWS),
            68.26,
            1.0,
            note="Substituted: vectors from shifted PPMI, for word2vec. The start and the penalty "
            "were chosen on validation, on a graph of word2vec vectors: 76.1, against 75.0 with a "
            "penalty of 1e-4. With the notebook's start and its penalty of 1e-3, Adam underfits "
            "there, and tests at 55.54.",
        ),
        _on_words("bag-of-words graph", "counts", 67.50),
        _on_words(
            "pre-learned graph",
            "pre-learned",
            66.98,
            "Substituted: the input vectors of all-MiniLM-L6-v2, for Google News word2vec.",
        ),
        _on_words(
            "approximate graph",
            "approximate",
            67.86,
            "Substituted: an HNSW index, for the LSH forest that scikit-learn has since removed.",
        ),
        _on_words("random graph", "random", 67.75),
    ),
    "Texts are prepared as in the authors' notebook, with the paper's 10,000 words (the notebook "
    "keeps 1,000). The networks train on 90% of the training texts and validate on the rest, "
    "whereas the notebook validates on the test set. They use the paper's Adam at 0.001 for 20 "
    "epochs (the notebook has SGD for 80), with Glorot's start and no penalty. GC32 has K = 5, and "
    "its graph joins each word to its 16 nearest by the cosine of vectors learned on the training "
    "texts, by shifted PPMI and a truncated SVD. The test set's sampling error is about 0.5, so "
    "one seed does not rank the five graphs.",
    (ahead("GC32 beats a dense network, as in the paper", "GC32", "FC2500"),),
)
