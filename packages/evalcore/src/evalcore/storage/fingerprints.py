"""SHA-256 digests, in hexadecimal, that tell whether two results had the same inputs."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.storage.strict_json import to_jsonable

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def canonical_hash(value: object) -> str:
    """Digest of `value` as JSON with sorted keys and no spaces."""
    text = json.dumps(to_jsonable(value), sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint_file(path: str | os.PathLike[str]) -> str:
    """Digest of a file's bytes, read in pieces."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint_arrays(arrays: "Iterable[ArrayLike]") -> str:
    """Digest of the arrays' types, shapes and values; memory layout and byte order play no part."""
    import numpy as np  # late, so that reading and comparing results needs no numpy

    digest = hashlib.sha256()
    for item in arrays:
        array = np.asarray(item)
        if array.dtype.hasobject:
            raise TypeError("cannot fingerprint an array of Python objects")
        array = np.asarray(array, dtype=array.dtype.newbyteorder("<"), order="C")
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
