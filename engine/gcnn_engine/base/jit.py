"""How the engine compiles its loops."""

from collections.abc import Callable
from typing import Any, cast

import numba


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a loop: cached on disk, and serial without the GIL, so that any thread may run it."""
    return cast(F, numba.njit(cache=True, nogil=True)(function))


def vector_kernel[F: Callable[..., Any]](function: F) -> F:
    """A `kernel` whose sums may be reordered and fused, which lets them use vector instructions.

    NaN and infinity keep their meaning, so a diverging computation still shows as one.
    """
    options = {"reassoc", "contract", "nsz"}
    return cast(F, numba.njit(cache=True, nogil=True, fastmath=options)(function))
