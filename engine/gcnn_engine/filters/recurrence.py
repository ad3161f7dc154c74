"""The two Chebyshev recurrences, written once over a step that each device supplies."""

from collections.abc import Callable, Sequence
from typing import Protocol


class Step[Block](Protocol):
    """One product with L̃, on (nodes, width) blocks of one device and precision."""

    def __call__(
        self,
        out: Block,
        a: float,
        x: Block,
        minus: Block | None = None,
        plus: tuple[float, Block] | None = None,
    ) -> None:
        """Set ``out = a·L̃·x − minus + c·z``, where ``plus = (c, z)``. ``minus`` may be ``out``."""

    def scaled(self, c: float, z: Block) -> Block:
        """A new block that holds ``c·z``."""

    def empty_like(self, z: Block) -> Block:
        """A new block with the shape of ``z``."""


def fill_terms[Block](step: Step[Block], terms: Sequence[Block]) -> None:
    """Given x in ``terms[0]``, put T_k(L̃)x in ``terms[k]``: T_k = 2·L̃·T_{k−1} − T_{k−2}."""
    if len(terms) > 1:
        step(terms[1], 1.0, terms[0])
    for k in range(2, len(terms)):
        step(terms[k], 2.0, terms[k - 1], minus=terms[k - 2])


def clenshaw[Block](
    step: Step[Block], addend: Callable[[int], tuple[float, Block]], K: int
) -> Block:
    """Σ_k T_k(L̃)·c_k·z_k, where ``addend(k)`` is ``(c_k, z_k)``, in two blocks of memory.

    Clenshaw's recurrence runs from the last term down: b_k = 2·L̃·b_{k+1} − b_{k+2} + c_k·z_k,
    with 1 in place of the 2 at k = 0.
    """
    nearer = step.scaled(*addend(K - 1))
    farther = None
    for k in range(K - 2, -1, -1):
        out = step.empty_like(nearer) if farther is None else farther
        step(out, 2.0 if k else 1.0, nearer, minus=farther, plus=addend(k))
        nearer, farther = out, nearer
    return nearer
