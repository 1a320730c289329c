"""The one way in which kernels are compiled and cached."""

# mypy: allow-untyped-calls

import pickle
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, ParamSpec, TypeVar, cast

from numba import njit
from numba.core import caching, event, serialize
from numba.extending import register_jitable

P = ParamSpec("P")
R = TypeVar("R")

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile without the GIL. A damaged or unwritable cache costs a recompile and nothing else."""
    compiled: Any = njit(**_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # no folder is writable
        compiled._cache = _Cache(function)
    return cast(Callable[P, R], compiled)


def inner(function: Callable[P, R]) -> Callable[P, R]:
    """A function that only kernels call, and that neither makes nor returns an array.

    It needs no entry from Python and counts no references, so it compiles in half the time.
    """
    return register_jitable(_nrt=False, **_OPTIONS)(function)


@contextmanager
def announcing_compilation(announce: Callable[[], None]) -> Iterator[None]:
    """Call `announce` once if the block has to compile a kernel."""
    with event.install_listener("numba:compile", _FirstStart([announce])):
        yield


class _FirstStart(event.Listener):
    def __init__(self, pending: list[Callable[[], None]]) -> None:
        self._pending = pending

    def on_start(self, _: object) -> None:
        while self._pending:  # numba holds its compiler's lock here
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass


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
