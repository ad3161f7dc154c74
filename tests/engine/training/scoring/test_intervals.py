"""The intervals hold the truth about 95 times in 100, also when rows depend on one another."""

import numpy as np
import pytest
from scipy import signal, stats

from gcnn_engine.training.scoring.intervals import Sampling, around, interval
from gcnn_engine.training.tasks.metrics import ACCURACY, AUC, MAE, R2, RMSE

SCORES = {
    ACCURACY: np.mean,
    MAE: lambda rows: np.abs(rows[:, 0]).mean(),
    RMSE: lambda rows: np.sqrt(np.square(rows[:, 0]).mean()),
    R2: lambda rows: 1 - np.square(rows[:, 0]).mean() / rows[:, 1].var(),
}
#: For errors of deviation 1, and targets of deviation 2.
TRUTH = {MAE: np.sqrt(2 / np.pi), RMSE: 1, R2: 0.75}
ALONE, SUBJECTS = np.arange(150), np.repeat(np.arange(5), 30)


def found(metric, rows, sampling):
    score = SCORES[metric]
    left_out = np.array([score(rows[kept]) for kept in sampling.kept()])
    return interval(metric, score(rows), left_out, sampling, len(rows))


def coverage(metric, truth, draw, sampling, repeats=200):
    rng = np.random.default_rng(0)
    ends = np.array([found(metric, draw(rng), sampling) for _ in range(repeats)])
    return np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1]))


def by_subject(rng, columns=2):
    """Of deviation 1, with 70% of the variance between the subjects."""
    own, rest = rng.normal(size=(5, columns))[SUBJECTS], rng.normal(size=(150, columns))
    return 0.7**0.5 * own + 0.3**0.5 * rest


def in_time(rng, columns=2):
    """Of deviation 1, and correlated by 0.8 with the row before."""
    return signal.lfilter([0.6], [1, -0.8], rng.normal(size=(200, columns)), axis=0)[50:]


DESIGNS = {
    "independent": (lambda rng: rng.normal(size=(150, 2)), Sampling.in_groups(ALONE)),
    "subjects": (by_subject, Sampling.in_groups(SUBJECTS)),
    "time": (in_time, Sampling.in_time(ALONE)),
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("truth", [0.5, 0.9])
def test_an_accuracy_is_covered(design, truth):
    draw, sampling = DESIGNS[design]
    limit = stats.norm.ppf(truth)
    assert coverage(ACCURACY, truth, lambda rng: draw(rng)[:, 0] < limit, sampling) >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("metric", TRUTH, ids=lambda metric: metric.key)
def test_an_error_is_covered(design, metric):
    draw, sampling = DESIGNS[design]
    assert 0.88 <= coverage(metric, TRUTH[metric], lambda rng: draw(rng) * [1, 2], sampling) < 0.995


@pytest.mark.parametrize("draw", [by_subject, in_time])
def test_taking_such_rows_for_independent_would_miss_far_more_often(draw):
    assert coverage(ACCURACY, 0.5, lambda rng: draw(rng)[:, 0] < 0, Sampling.in_groups(ALONE)) < 0.7


@pytest.mark.parametrize("right", [0, 3, 120, 150])
def test_on_independent_rows_an_accuracy_has_the_exact_interval(right):
    expected = stats.binomtest(right, 150).proportion_ci()
    assert found(ACCURACY, right > ALONE, Sampling.in_groups(ALONE)) == pytest.approx(expected)


def test_five_subjects_with_every_row_right_count_as_five():
    expected = stats.binomtest(5, 5).proportion_ci()
    assert found(ACCURACY, np.ones(150), Sampling.in_groups(SUBJECTS)) == pytest.approx(expected)


def test_a_mean_has_students_interval():
    rows = np.random.default_rng(0).normal(size=12)
    expected = stats.ttest_1samp(rows, 0).confidence_interval()
    assert around(rows.mean(), (rows.sum() - rows) / 11) == pytest.approx(expected)


def test_one_subject_gives_no_interval():
    assert found(ACCURACY, ALONE < 100, Sampling.in_groups(np.zeros(150, int))) is None


def test_a_share_that_one_block_decides_is_wide_and_not_missing():
    low, high = interval(AUC, 1.0, np.array([1, np.nan, 1]), Sampling.in_groups(ALONE), trials=4)
    assert (low < 0.6, high) == (True, 1)
