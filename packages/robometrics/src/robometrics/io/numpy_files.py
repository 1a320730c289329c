"""`.npy` and `.npz` files, read without pickle."""

import math
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from robometrics.arrays import Floats
from robometrics.errors import InputError
from robometrics.io.files import PathLike, check_size, reading
from robometrics.limits import MAX_DECODED_BYTES

NUMPY_SUFFIXES = (".npy", ".npz")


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
