"""`.npy` and `.npz` files, read without pickle, and the datasets that are stacked in them."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from robometrics.errors import InputError
from robometrics.io.dataset import Dataset
from robometrics.io.files import PathLike, check_size, reading
from robometrics.io.tables import as_label
from robometrics.limits import MAX_DECODED_BYTES
from robometrics.schemas.arrays import Floats

NUMPY_SUFFIXES = (".npy", ".npz")

_NAMES = ("trajectory", "trajectories")
_INPUTS = ("probabilities", "log_weights", "actor_trajs", "actor_valid")
_RESERVED = ("ids", "valid", *_INPUTS)


def read_arrays(path: PathLike) -> dict[str, NDArray[Any]]:
    """The file's arrays in stored order; the one array of a `.npy` is named `trajectory`."""
    with reading(path, "NumPy data"), Path(path).open("rb") as file:
        if Path(path).suffix.lower() == ".npy":
            _check_sizes(path, [_decoded_bytes(file)])
            return {"trajectory": npy.read_array(file, allow_pickle=False)}
        with zipfile.ZipFile(file) as archive:
            members = {name.removesuffix(".npy"): archive.open(name) for name in archive.namelist()}
            _check_sizes(path, [_decoded_bytes(member) for member in members.values()])
            return {name: npy.read_array(m, allow_pickle=False) for name, m in members.items()}


def as_numbers(path: PathLike, name: str, array: NDArray[Any]) -> Floats:
    if array.dtype.kind not in "fiub":
        raise InputError(f"{path}: {name}: expected real numbers, found {array.dtype}")
    with np.errstate(invalid="ignore"):  # widening a signalling NaN
        return array.astype(np.float64, copy=False)


def _check_sizes(path: PathLike, sizes: list[int]) -> None:
    if not sizes:
        raise InputError(f"{path}: holds no array")
    check_size(path, sum(sizes), MAX_DECODED_BYTES, "decoded bytes")


def _decoded_bytes(file: IO[bytes]) -> int:
    """The size that the header declares, known before any of it is allocated."""
    major, _ = npy.read_magic(file)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    file.seek(0)
    width = dtype.itemsize if dtype.kind == "b" else max(dtype.itemsize, 8)
    return abs(math.prod(shape)) * width


Arrays = dict[str, NDArray[Any]]


def read_stack(path: PathLike, *, single: bool = False) -> Dataset:
    """Read N×T×D paths or N×K×T×D modes; with `single`, or two axes, the file is one sample."""
    arrays = read_arrays(path)
    stack = _pop_trajectories(path, arrays)
    if stack.ndim == 2 or (single and "ids" not in arrays):
        extras = {name: arrays[name][None] for name in _RESERVED[1:] if name in arrays}
        return _dataset(path, stack[None], extras, single=True)
    return _dataset(path, stack, arrays, single=False)


def _pop_trajectories(path: PathLike, arrays: Arrays) -> Floats:
    others = [name for name in arrays if name not in _RESERVED and arrays[name].ndim > 1]
    name = next((name for name in (*_NAMES, *others) if name in arrays), None)
    if name is None:
        shapes = ", ".join(f"{key} {array.shape}" for key, array in arrays.items())
        raise InputError(f"{path}: no array of points; found {shapes}")
    if name not in _NAMES and len(others) > 1 and arrays[name].ndim > 2:
        raise InputError(
            f"{path}: {' or '.join(others)} could be the data; save it as trajectories"
        )
    stack = as_numbers(path, name, arrays.pop(name))
    if not 2 <= stack.ndim <= 4 or stack.shape[-1] not in (2, 3) or not stack.size:
        transposed = stack.ndim > 1 and stack.shape[-2] in (2, 3)
        raise InputError(
            f"{path}: {name}: shape {stack.shape} is not [samples x] [modes x] steps x 2 or 3"
            + ("; swap the last two axes" if transposed else "")
        )
    return stack


def _dataset(path: PathLike, stack: Floats, arrays: Arrays, *, single: bool) -> Dataset:
    count = len(stack)
    for name in _RESERVED:
        if name in arrays and arrays[name].shape[:1] != (count,):
            raise InputError(
                f"{path}: {name}: shape {arrays[name].shape} does not fit {count} samples"
            )
    labels = {
        name: [
            as_label(v.decode(errors="replace") if isinstance(v, bytes) else v) for v in a.tolist()
        ]
        for name, a in arrays.items()
        if a.shape == (count,) and (a.dtype.kind in "USiu" or name in ("ids", "group"))
    }
    if "ids" in arrays and "ids" not in labels:
        raise InputError(f"{path}: ids: expected one name per sample, found {arrays['ids'].shape}")
    valid = arrays.get("valid")
    if valid is not None and valid.shape != (count, stack.shape[-2]):
        raise InputError(f"{path}: valid: shape {valid.shape} is not samples x steps")
    return Dataset(
        name=str(path),
        trajectories=stack,
        ids=labels.pop("ids", None),
        labels=labels,
        group_by="group" if "group" in labels else None,
        valid=valid,
        inputs={name: as_numbers(path, name, arrays[name]) for name in _INPUTS if name in arrays},
        single=single,
    )
