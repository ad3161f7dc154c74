"""Word vectors learned elsewhere: the input table of a small language model."""

from collections.abc import Sequence

import numpy as np

from gcnn_engine.base.arrays import Floats
from gcnn_engine.base.extras import optional
from gcnn_engine.io.datasets.fetch import fetch


def prelearned_vectors(words: Sequence[str]) -> Floats:
    """(words, 384): for each of the lower-case ``words``, the mean of its pieces' vectors."""
    library = optional("safetensors.numpy", "Reading MiniLM's word vectors")
    files = fetch("minilm")
    table = library.load(files["model.safetensors"])["embeddings.word_embeddings.weight"]
    rows = {piece: row for row, piece in enumerate(files["vocab.txt"].decode().split("\n"))}
    return np.array([table[pieces(word, rows)].mean(axis=0) for word in words], np.float64)


def pieces(word: str, rows: dict[str, int], mark: str = "") -> list[int]:
    """WordPiece's rule: take the longest known start, then go on with the rest, marked by ##.

    >>> pieces("cats", {"c": 0, "cat": 1, "s": 2, "##s": 3})
    [1, 3]
    """
    for end in range(len(word), 0, -1):
        if mark + word[:end] in rows:
            return [rows[mark + word[:end]], *pieces(word[end:], rows, "##")]
    return []
