"""The one way in which kernels are compiled and cached."""

# mypy: allow-untyped-calls

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar, cast

from numba import njit
from numba.core import caching, serialize

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile without the GIL. A damaged or unwritable cache costs a recompile and nothing else."""
    compiled: Any = njit(nogil=True)(function)
    with suppress(RuntimeError, OSError):  # no folder is writable
        compiled._cache = _Cache(function)
    return cast(Callable[P, R], compiled)


class _Checksummed(caching.CompileResultCacheImpl):
    """Damaged machine code would crash or give wrong numbers, and zlib's checksum finds it."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(compiled)), 1)

    def rebuild(self, context: Any, stored: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(stored)))


class _Cache(caching.FunctionCache):
    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            return self._forget()

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()  # the index is written first, and may now point to older code

    def _forget(self) -> None:
        with suppress(OSError):
            self.flush()
