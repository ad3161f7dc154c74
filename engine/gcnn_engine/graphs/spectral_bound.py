"""Bounds on the largest eigenvalue of a Laplacian. Each fails with a probability below 10⁻⁶."""

import math

import numpy as np
from scipy import sparse

from gcnn_engine.backends.cpu_step import CpuStep
from gcnn_engine.base.progress import report
from gcnn_engine.graphs.krylov import lanczos

_DENSE_NODES = 200
_MARGIN = 0.01
_RISK = 1e-6
#: A value this close below the eigenvalue may pass for it, as its float32 rounding must.
_ROUNDING = 2e-7


class LargestEigenvalue:
    """It lies between ``low`` and ``high``, which start within 1% of each other.

    Lanczos approaches from below, and a small residual does not show that it has found the top.
    So the number of steps is fixed instead: from a random start, m steps fall short by more than a
    share ε with probability at most 1.648 √n exp(−√ε (2m − 1)), whatever the spectrum
    (Kuczyński and Woźniakowski, 1992). ``ceiling`` is a bound that is already known.
    """

    def __init__(self, matrix: sparse.csr_array, ceiling: float) -> None:
        n = matrix.shape[0]
        if n <= _DENSE_NODES or not ceiling:
            self.low = float(np.linalg.eigvalsh(matrix.toarray())[-1]) if ceiling else 0.0
            self.high = min(self.low * (1 + 1e-9), ceiling)
        else:
            steps = math.ceil((math.log(1.648 * math.sqrt(n) / _RISK) / math.sqrt(_MARGIN) + 1) / 2)
            start = np.random.default_rng(0).standard_normal(n)
            space = lanczos(matrix, start, steps, stage="Bounding the spectrum")
            self.low = float(space.values[-1])
            self.high = min(self.low / (1 - _MARGIN), ceiling)
        #: The first ``high``, which later questions leave as it is. With no edges, any will do.
        self.estimate = self.high or 1.0

    def is_at_most(self, lmax: float, matrix: sparse.csr_array) -> bool:
        """Narrow the bounds until they tell. That takes longer the closer ``lmax`` is."""
        limit = lmax * (1 + _ROUNDING)
        while self.high > limit and self.low < lmax * (1 + _ROUNDING / 2):
            trial = (self.low + limit) / 2
            if _diverges(matrix, trial, limit):
                self.low = trial
            else:
                self.high = limit
        return self.high <= limit


def _diverges(matrix: sparse.csr_array, lmax: float, limit: float) -> bool:
    """Whether the recurrence grows with this ``lmax``. If not, no eigenvalue is above ``limit``.

    No |T_k| exceeds 1 on [−1, 1], whereas T_k(t) = cosh(k·arcosh t) beyond. The steps are enough to
    lift even a faint share of a mode at ``limit`` above all the rest of a random signal.
    """
    n = matrix.shape[0]
    steps = math.ceil(math.acosh(2 * math.sqrt(n) / _RISK) / math.acosh(2 * limit / lmax - 1))
    step = CpuStep(matrix / lmax, np.float64)
    current = np.random.default_rng(0).standard_normal((n, 1))
    previous, start = np.empty_like(current), np.linalg.norm(current)
    step(previous, 2.0, current, plus=(-1.0, current))  # T_{−1} = T_1
    for k in range(steps, -1, -1):
        step(previous, 4.0, current, minus=previous, plus=(-2.0, current))
        previous, current = current, previous
        if k % 64 == 0:
            report("Checking lmax", 1 - k / steps)
            if np.linalg.norm(current) > 2 * start:
                return True
    return False
