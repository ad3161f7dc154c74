"""How the engine compiles its loops."""

from collections.abc import Callable
from typing import Any, cast

import numba


def kernel[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Compile a loop: serial and without the GIL, so that any thread may run it.

    It is cached on disk if there is a folder to write to, and otherwise compiled in each process.
    """
    try:
        return cast(F, numba.njit(cache=True, nogil=True, **options)(function))
    except RuntimeError:  # "cannot cache function"
        return cast(F, numba.njit(nogil=True, **options)(function))


def vector_kernel[F: Callable[..., Any]](function: F) -> F:
    """A `kernel` whose sums may be reordered and fused, which lets them use vector instructions.

    NaN and infinity keep their meaning, so a diverging computation still shows as one.
    """
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})
