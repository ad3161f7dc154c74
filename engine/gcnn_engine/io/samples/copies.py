"""Rows that are copies of one another. One in training would give away another in the test."""

from hashlib import blake2b
from typing import Any

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Ints


def equal_rows(values: Any) -> Ints | None:
    """For (rows, …) numbers, a number that equal rows share. None if no row is a copy.

    A few columns of 0s and 1s repeat by chance, and new rows would too, so those are no copies.

    >>> equal_rows(np.array([[0.1, 2], [0.3, 4], [0.1, 2], [0.5, 6], [0.7, 8]])).tolist()
    [0, 1, 0, 2, 3]
    >>> equal_rows(np.random.default_rng(0).integers(2, size=(200, 3))) is None
    True
    """
    # Adding 0 turns −0 into 0.
    digests = [blake2b((row + 0).tobytes(), digest_size=16).digest() for row in values]
    codes: Ints = pd.factorize(np.array(digests, dtype=object))[0]
    sizes = np.bincount(codes)
    if len(sizes) == len(codes) or len(sizes) < 3:
        return None
    # The chance that two rows are equal, if the columns were independent.
    chance, observed = 1.0, _collision(sizes)
    for column in values.reshape(len(values), -1).T:
        chance *= _collision(np.unique(column, return_counts=True)[1])
        if 1.5 * chance < observed:
            return codes if len(sizes) >= min(20, len(codes) / 5) else None
    return None


def _collision(sizes: Ints) -> float:
    """The chance that two different rows lie in the same one of groups of these ``sizes``."""
    return float((sizes * (sizes - 1.0)).sum() / (sizes.sum() * (sizes.sum() - 1.0)))
