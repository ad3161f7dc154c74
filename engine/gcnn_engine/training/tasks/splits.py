"""Seeded, stratified splits into training, validation and test samples."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer, counted
from gcnn_engine.io.samples.table import split_names
from gcnn_engine.training.tasks.schema import Split

SPLITS: tuple[Split, ...] = ("train", "validation", "test")
SHARES = (0.7, 0.15, 0.15)


def stratified(strata: Ints, shares: Sequence[float], seed: int) -> list[Ints]:
    """Ascending positions for each share, with every stratum divided in those proportions.

    The first part gets a member of every stratum, so that no class is tested without being taught.

    >>> labels = np.repeat([0, 1], [80, 20])
    >>> [np.bincount(labels[part]).tolist() for part in stratified(labels, (0.5, 0.3, 0.2), 0)]
    [[40, 10], [24, 6], [16, 4]]
    """
    rng = np.random.default_rng(check_integer("The seed of the split", seed, 0))
    order = np.lexsort((rng.random(len(strata)), strata))
    _, starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    ranks = np.arange(len(order)) - np.repeat(starts, sizes)
    # Each stratum rounds at a random point, so that many small ones still add up to the shares.
    places = (ranks + np.repeat(rng.random(len(sizes)), sizes)) / np.repeat(sizes, sizes)
    bounds = np.cumsum(shares)[:-1] / sum(shares)
    parts = np.where(ranks == 0, 0, np.searchsorted(bounds, places, "right"))
    return [np.sort(order[parts == part]) for part in range(len(shares))]


def quantile_strata(values: Floats) -> Ints:
    """Up to ten strata of equal size, from the lowest values to the highest."""
    ranks: Ints = values.argsort(kind="stable").argsort()
    return ranks * min(max(len(values) // 20, 1), 10) // len(values)


def choose_split(
    strata: Ints, seed: int, shares: Sequence[float] = SHARES, given: ArrayLike | None = None
) -> list[Ints]:
    """Training, validation and test positions: as ``given`` for each sample, or else drawn.

    If none is given as "validation", those are drawn from the training samples.
    """
    if len(shares) != 3 or not all(0 < share < np.inf for share in shares):
        raise InputError("Give three positive shares: for training, validation and testing.")
    if given is None:
        return stratified(strata, shares, seed)
    names = split_names(given)
    if names.shape != strata.shape:
        raise InputError("The split must say train, validation or test for each sample.")
    if (wrong := ~np.isin(names, SPLITS)).any():
        raise InputError(
            f"The split must say train, validation or test, not {str(names[wrong][0])[:40]!r} "
            f"({counted(int(wrong.sum()), 'sample')})."
        )
    train, validation, test = (np.flatnonzero(names == split) for split in SPLITS)
    if not len(validation):
        train, validation = (train[part] for part in stratified(strata[train], shares[:2], seed))
    return [train, validation, test]
