"""The one way kernels are compiled."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")


def jit(function: Callable[P, R]) -> Callable[P, R]:
    """Compile without the GIL; cache the result on disk if any cache folder is writable."""
    try:
        kernel = numba.njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:
        kernel = numba.njit(function, nogil=True, error_model="numpy")
    return cast(Callable[P, R], kernel)
