"""Positions for each part of a split: drawn by a seed, or cut in order, once or for each fold.

``units`` numbers the rows that must stay together, and is None if every row stands alone.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gcnn_engine.base.arrays import Floats, Ints
from gcnn_engine.base.errors import InputError, check_integer


def stratified(
    strata: Ints, shares: Sequence[float], seed: int, weights: Ints | None = None
) -> list[Ints]:
    """Ascending positions for each share, with every stratum divided in those proportions.

    The first part gets a member of every stratum, so that no class is tested without being taught.
    A member counts as many times as its entry in ``weights``.

    >>> labels = np.repeat([0, 1], [80, 20])
    >>> [np.bincount(labels[part]).tolist() for part in stratified(labels, (0.5, 0.3, 0.2), 0)]
    [[40, 10], [24, 6], [16, 4]]
    """
    rng = np.random.default_rng(check_integer("The seed of the split", seed, 0))
    order = np.lexsort((rng.random(len(strata)), strata))
    _, starts, sizes = np.unique(strata[order], return_index=True, return_counts=True)
    counts = np.ones(len(order), np.int64) if weights is None else weights[order]
    before = counts.cumsum() - counts
    before = before - np.repeat(before[starts], sizes)
    totals = np.repeat(np.add.reduceat(counts, starts), sizes) if len(order) else 1
    # Each stratum rounds at a random point, so that many small ones still add up to the shares.
    places = (before + counts * np.repeat(rng.random(len(sizes)), sizes)) / totals
    bounds = np.cumsum(shares)[:-1] / sum(shares)
    parts = np.where(before == 0, 0, np.searchsorted(bounds, places, "right"))
    return [np.sort(order[parts == part]) for part in range(len(shares))]


def quantile_strata(values: Floats) -> Ints:
    """Up to ten strata of equal size, from the lowest values to the highest."""
    ranks: Ints = values.argsort(kind="stable").argsort()
    return ranks * min(max(len(values) // 20, 1), 10) // len(values)


def drawn(strata: Ints, shares: Sequence[float], seed: int, units: Ints | None) -> list[Ints]:
    """`stratified`, for rows in ``units``. Every part gets a unit, if there are enough.

    >>> units = np.repeat([0, 1, 2], 2)
    >>> sorted(part.tolist() for part in drawn(np.zeros(6, int), (70, 15, 15), 0, units))
    [[0, 1], [2, 3], [4, 5]]
    """
    if units is None:
        return stratified(strata, shares, seed)
    units, kinds, sizes = _collapsed(strata, units, round(sum(shares) / min(shares) / 2))
    parts = np.zeros(len(sizes), np.int64)
    for part, members in enumerate(stratified(kinds, shares, seed, sizes)):
        parts[members] = part
    parts[3 * sizes > len(units)] = 0
    order = np.random.default_rng(seed).permutation(len(sizes))
    for part in range(len(shares)):
        counts = np.bincount(parts, minlength=len(shares))
        if not counts[part] and counts.max() > 1:
            spare = order[parts[order] == counts.argmax()]
            parts[spare[np.bincount(kinds[spare])[kinds[spare]].argmax()]] = part
    return [np.flatnonzero(parts[units] == part) for part in range(len(shares))]


def drawn_folds(
    strata: Ints, shares: Sequence[float], seed: int, units: Ints | None, folds: int
) -> list[list[Ints]]:
    """Three parts for each fold. Every row is tested once; ``shares`` divide the others."""
    from sklearn.model_selection import StratifiedKFold

    members, kinds, _ = _collapsed(
        strata, np.arange(len(strata)) if units is None else units, folds
    )
    splitter = StratifiedKFold(folds, shuffle=True, random_state=seed % 2**32)
    found: list[list[Ints]] = []
    for _, tested in splitter.split(kinds, kinds):
        test = np.isin(members, tested)
        rest = np.flatnonzero(~test)
        halves = drawn(strata[rest], shares[:2], seed, members[rest])
        found.append([*(rest[half] for half in halves), np.flatnonzero(test)])
    return found


def in_order(clock: Floats, shares: Sequence[float], units: Ints | None) -> list[Ints]:
    """The earliest rows by ``clock`` first. A unit goes where its earliest row does.

    >>> [part.tolist() for part in in_order(np.array([4.0, 3, 2, 1]), (2, 1, 1), None)]
    [[3, 2], [1], [0]]
    """
    ranks = _ranks(clock, units)
    sizes = np.bincount(ranks)
    middles = (sizes.cumsum() - sizes / 2) / len(ranks)
    cuts = np.searchsorted(middles, np.cumsum(shares)[:-1] / sum(shares))
    steps = np.arange(1, len(shares))
    # Every part keeps at least one unit.
    cuts = np.maximum.accumulate(np.clip(cuts - steps, 0, max(len(sizes) - len(shares), 0))) + steps
    order = clock.argsort(kind="stable")
    parts = np.searchsorted(cuts, ranks[order], "right")
    return [order[parts == part] for part in range(len(shares))]


def ordered_folds(
    clock: Floats, shares: Sequence[float], units: Ints | None, folds: int
) -> list[list[Ints]]:
    """Each fold tests a stretch of time, and learns from all before it. The latest comes first."""
    from sklearn.model_selection import TimeSeriesSplit

    ranks, order = _ranks(clock, units), clock.argsort(kind="stable")
    found: list[list[Ints]] = []
    if (count := ranks.max() + 1) < folds + 2:
        raise InputError(f"There are only {count:,} times, which is too few for {folds} folds.")
    splitter = TimeSeriesSplit(folds, test_size=min(count // (folds + 1), (count - 2) // folds))
    for before, tested in splitter.split(np.arange(count)):
        past = np.flatnonzero(ranks <= before[-1])
        halves = in_order(clock[past], shares[:2], ranks[past])
        found.append([*(past[half] for half in halves), order[np.isin(ranks[order], tested)]])
    return found[::-1]


def _ranks(clock: Floats, units: Ints | None) -> Ints:
    """For each row, the place of its unit in time."""
    order = clock.argsort(kind="stable")
    ranks = np.empty(len(clock), np.int64)
    ranks[order] = np.arange(len(clock)) if units is None else pd.factorize(units[order])[0]
    return ranks


def _collapsed(strata: Ints, units: Ints, least: int) -> tuple[Ints, Ints, Ints]:
    """The units numbered from 0, with each one's commonest stratum and its size.

    Strata with fewer units than the ``least`` are merged, since they cannot be divided.
    """
    units = np.unique(units, return_inverse=True)[1]
    pairs = pd.DataFrame({"unit": units, "stratum": strata}).value_counts(sort=False)
    commonest = pairs.sort_values(kind="stable").reset_index().groupby("unit")["stratum"].last()
    kinds = np.array(pd.factorize(commonest, sort=True)[0])
    kinds[np.bincount(kinds)[kinds] < least] = kinds.max() + 1
    kinds[np.bincount(kinds)[kinds] < least] = np.bincount(kinds).argmax()
    return units, kinds, np.bincount(units)
