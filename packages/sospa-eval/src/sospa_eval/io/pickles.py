"""Loading pickles of containers and numpy data without running anything they name."""

import collections
import functools
import io
import math
import pickle
import pickletools
import re
from typing import Any, NoReturn

import numpy as np

from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath, read_bytes

PICKLE_SUFFIXES = (".pkl", ".pickle")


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


class _Tensor:
    """Stands in for the tensors that VAD saves beside its maps. It holds and runs nothing."""

    __slots__ = ()

    def __repr__(self) -> str:
        return "a tensor"

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise InputError("it is a tensor, which is not read from a pickle; save it as an array")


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
    "torch._utils._rebuild_tensor_v2": lambda *_: _Tensor(),
    "torch.storage._load_from_bytes": lambda *_: _Tensor(),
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


_LENGTH_BYTES = {
    pickletools.TAKEN_FROM_ARGUMENT4: 4,
    pickletools.TAKEN_FROM_ARGUMENT4U: 4,
    pickletools.TAKEN_FROM_ARGUMENT8U: 8,
}
# The size of each opcode's argument, or one of pickletools' negative codes for a variable size.
_ARGUMENTS = {op.code.encode("latin-1"): op.arg.n if op.arg else 0 for op in pickletools.opcodes}


def _find_fault(data: bytes) -> int:
    """Where a pickle stops making sense, or −1.

    The unpickler allocates whatever a length or a memo index asks for, so one damaged byte can
    cost gigabytes. Neither can be much over the size of an honest file.
    """
    skip, at = _harmless_opcodes(len(data).bit_length()).match, 0
    while at < len(data) and (run := skip(data, at)):
        at = run.end()
        opcode = data[at : at + 1]
        if opcode == pickle.STOP:
            return -1
        size = _LENGTH_BYTES.get(_ARGUMENTS.get(opcode, 0), 0)
        end = at + 1 + size + int.from_bytes(data[at + 1 : at + 1 + size], "little")
        if not size or end > len(data):
            return at
        at = end
    return len(data)


@functools.cache
def _harmless_opcodes(bits: int) -> re.Pattern[bytes]:
    """A run of opcodes with short arguments, and memo indices of about `bits` bits at most."""
    largest = min(2**bits - 1, 2**32 - 1)
    special = {
        pickle.PUT: rb"\d{1,%d}\r?\n" % len(str(largest)),
        pickle.LONG_BINPUT: rb"..[\0-\x%02x][\0-\x%02x]" % (largest >> 16 & 255, largest >> 24),
        **dict.fromkeys((pickle.GLOBAL, pickle.INST), rb"[^\n]*+\n[^\n]*+\n"),
    }
    counted = b"|".join(rb"\x%02x.{%d}" % (size, size) for size in range(256))
    by_size = {size: b"." * size for size in (0, 1, 2, 4, 8)}
    by_size[pickletools.TAKEN_FROM_ARGUMENT1] = b"(?:%b)" % counted
    by_size[pickletools.UP_TO_NEWLINE] = rb"[^\n]*+\n"
    choices = [opcode + argument for opcode, argument in special.items()]
    for size, argument in reversed(by_size.items()):
        opcodes = {op for op, its in _ARGUMENTS.items() if its == size} - {*special, pickle.STOP}
        repeat = b"" if size else b"++"
        choices.insert(0, b"[%b]%b%b" % (re.escape(b"".join(sorted(opcodes))), repeat, argument))
    return re.compile(b"(?:%b)*+" % b"|".join(choices), re.DOTALL)
