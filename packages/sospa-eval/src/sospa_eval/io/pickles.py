"""Loading pickles of containers and numpy data without running anything they name."""

import collections
import io
import itertools
import math
import pickle
import pickletools
import re
from typing import Any

import numpy as np

from sospa_eval._arrays import Bytes, Ints
from sospa_eval._jit import kernel
from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath, read_bytes


def read_pickle(path: FilePath) -> Any:
    data = read_bytes(path)
    fault = _find_fault(data)
    if fault >= 0:
        raise InputError(f"{path}: not a pickle, or cut off or damaged at byte {fault}")
    try:
        return _DataUnpickler(io.BytesIO(data)).load()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except Exception as error:  # a damaged pickle can raise anything
        raise InputError(f"{path}: the pickle is damaged ({error})") from error


class _DType:
    """Stands in for `numpy.dtype`, whose own `__setstate__` trusts what it is given."""

    def __init__(self, code: str, *_: object) -> None:
        if not _PLAIN_DTYPE.fullmatch(code):
            raise InputError(f"the pickle holds an array of unsupported type {code!r}")
        self.dtype = np.dtype(code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[1] in ("<", ">"):
            self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray[Any, Any]):
    """An array that takes its type from a `_DType` and checks its size."""

    __slots__ = ()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, kind, fortran, data = state[-4:]
        item_size = 1 if kind.dtype.hasobject else kind.dtype.itemsize
        if len(shape) > 8 or math.prod(shape) * item_size != len(data):
            raise ValueError("an array's size does not fit its shape")
        super().__setstate__((1, shape, kind.dtype, fortran, data))


def _from_buffer(data: bytes, kind: _DType, shape: Any, order: Any, axes: Any = None) -> Any:
    values = np.frombuffer(data, kind.dtype)
    if axes is None:
        return values.reshape(shape, order=order)
    return values.reshape(shape).transpose(axes)


_PLAIN_DTYPE = re.compile(r"[biufOSU]\d{1,4}")
_ALLOWED: dict[str, Any] = {
    "_codecs.encode": lambda text, _: text.encode("latin-1"),
    "builtins.bytes": lambda: b"",
    "builtins.dict": dict,
    "builtins.frozenset": frozenset,
    "builtins.list": list,
    "builtins.set": set,
    "builtins.tuple": tuple,
    "collections.OrderedDict": collections.OrderedDict,
    "collections.defaultdict": collections.defaultdict,
    "numpy.dtype": _DType,
    "numpy.ndarray": None,  # only ever an argument of _reconstruct
    "numpy.core.multiarray._reconstruct": lambda *_: _Array(0),
    "numpy.core.multiarray.scalar": lambda kind, data: np.frombuffer(data, kind.dtype).item(),
    "numpy.core.numeric._frombuffer": _from_buffer,
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        known = module.replace("numpy._core", "numpy.core").replace("__builtin__", "builtins")
        if f"{known}.{name}" not in _ALLOWED:
            raise InputError(
                f"the pickle needs {module}.{name}, and only containers and numpy data are "
                "loaded; save it again with dicts, lists and arrays"
            )
        return _ALLOWED[f"{known}.{name}"]


_LINE, _TWO_LINES, _UNKNOWN = -100, -200, -300
_STOP, _PUT, _LONG_BINPUT = b".pr"


def _argument_sizes() -> Ints:
    """Bytes after each opcode; −n where the next n bytes hold the length of what follows."""
    variable = {
        pickletools.UP_TO_NEWLINE: _LINE,
        pickletools.TAKEN_FROM_ARGUMENT1: -1,
        pickletools.TAKEN_FROM_ARGUMENT4: -4,
        pickletools.TAKEN_FROM_ARGUMENT4U: -4,
        pickletools.TAKEN_FROM_ARGUMENT8U: -8,
    }
    sizes = np.full(256, _UNKNOWN, np.int64)
    for opcode in pickletools.opcodes:
        sizes[ord(opcode.code)] = variable.get(opcode.arg.n, opcode.arg.n) if opcode.arg else 0
    sizes[list(b"ci")] = _TWO_LINES
    return sizes


_ARGUMENT_SIZES = _argument_sizes()
_SMALL_FILE = 2**20
_small_files_read = itertools.count()


def _find_fault(data: bytes) -> int:
    # A process's first two small files skip the compiler, so that a refusal does not wait for it.
    if len(data) <= _SMALL_FILE and next(_small_files_read) < 2:
        return _first_bad_opcode(data, _ARGUMENT_SIZES.tolist())
    return _first_bad_opcode_compiled(np.frombuffer(data, np.uint8), _ARGUMENT_SIZES)


def _first_bad_opcode(data: Bytes | bytes, argument_sizes: Ints | list[int]) -> int:
    """Where a pickle stops making sense, or −1.

    The unpickler allocates whatever a length or a memo index asks for, so one damaged byte can
    cost gigabytes. Neither can exceed the size of an honest file.
    """
    at = 0
    while at < len(data):
        opcode, size, end = data[at], argument_sizes[data[at]], at + 1
        if opcode == _STOP:
            return -1
        if size == _UNKNOWN:
            return at
        claimed = 0.0
        if size <= _LINE:
            for _ in range(size // _LINE):
                while end < len(data) and data[end] != 10:
                    if opcode == _PUT:
                        claimed = claimed * 10 + abs(data[end] - 48.0)
                    end += 1
                end += 1
        else:
            end += abs(size)
            if end <= len(data) and (size < 0 or opcode == _LONG_BINPUT):
                for byte in range(end - 1, at, -1):
                    claimed = claimed * 256 + data[byte]
        if claimed > len(data):
            return at
        at = end + int(claimed) if _LINE < size < 0 else end
    return len(data)


_first_bad_opcode_compiled = kernel(_first_bad_opcode)
