"""`per_sample.npz`: one row for each request of a scored series."""

import os
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.schemas import check_format_version
from evalcore.storage import atomic_path
from passage_eval.errors import InputError
from passage_eval.limits import MAX_RESULT_BYTES
from passage_eval.pooling.totals import primary_metrics_from_arrays
from passage_eval.records.runs import METRIC_CONTRACT

__all__ = ["PerSampleArrays", "load_per_sample_npz", "primary_metrics_from_arrays"]


_FORMAT_VERSION = 1
_DAMAGE = (
    ValueError,
    EOFError,
    MemoryError,
    OSError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


_PATH_CONTRACT = "neurips-2026-submission-v1"
_ATTRIBUTES = (
    "regret",
    "assd",
    "h95",
    "success",
    "pred_costs",
    "oracle_costs",
    "obs_density",
    "elev_std",
    "oracle_len",
)


class PerSampleArrays(dict[str, NDArray[Any]]):
    """Per-task arrays by name.

    `regret`, `assd`, `h95`, `success`, `pred_costs`, `oracle_costs`, `obs_density`, `elev_std`
    and `oracle_len` are attributes too. If no `metric_contract` is stored, looking it up gives
    that of paths that were scored alone.
    """

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in _ATTRIBUTES or name not in self:
            raise AttributeError(name)
        return self[name]

    def __missing__(self, name: str) -> NDArray[Any]:
        if name != "metric_contract":
            raise KeyError(name)
        return np.array(_PATH_CONTRACT)

    @property
    def extras(self) -> dict[str, NDArray[Any]]:
        """The arrays that are not attributes."""
        return {name: self[name] for name in (*self, "metric_contract") if name not in _ATTRIBUTES}


def write_per_sample_npz(
    path: Path, columns: Mapping[str, NDArray[Any]], contract: str = METRIC_CONTRACT
) -> None:
    if pickled := [name for name, array in columns.items() if np.asarray(array).dtype == object]:
        raise InputError(f"{pickled[0]} must be an array of numbers or of text")
    arrays: dict[str, Any] = {"metric_contract": contract, "format_version": _FORMAT_VERSION}
    arrays |= columns
    with atomic_path(path) as scratch:
        np.savez_compressed(scratch, **arrays)


def load_per_sample_npz(
    path: str | os.PathLike[str], *, repeat_index: int | None = None
) -> PerSampleArrays:
    """The per-request arrays of a scored series, by name. `task_id` repeats `sample_id`.

    With `repeat_index`, only that repeat's rows are kept: one per task, as the primary metrics and
    the paired statistics expect.
    """
    with Path(path).open("rb") as file:
        try:
            arrays = _checked(_unpack(zipfile.ZipFile(file)))
        except _DAMAGE as error:
            raise InputError(f"{path}: not a usable per_sample.npz: {error}") from error
    arrays["task_id"] = arrays["sample_id"]
    if repeat_index is None:
        return PerSampleArrays(arrays)
    chosen = (
        np.broadcast_to(arrays.get("repeat_index", 0), arrays["sample_id"].shape) == repeat_index
    )
    if not chosen.any():
        raise InputError(f"{path}: it has no repeat {repeat_index}; repeats count from 0")
    return PerSampleArrays(
        {name: each[chosen] if each.ndim else each for name, each in arrays.items()}
    )


def _unpack(archive: zipfile.ZipFile) -> dict[str, NDArray[Any]]:
    if sum(member.file_size for member in archive.infolist()) > MAX_RESULT_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {MAX_RESULT_BYTES:,} bytes")
    arrays = {}
    for name in archive.namelist():
        with archive.open(name) as member:
            arrays[name.removesuffix(".npy")] = np.lib.format.read_array(member, allow_pickle=False)
    return arrays


def _checked(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    # The original's files have the same arrays, and no version.
    version = arrays.pop("format_version", np.array(1)).tolist()
    check_format_version("per_sample.npz", version, _FORMAT_VERSION)
    for name in ("sample_id", "regret"):
        if name not in arrays:
            raise ValueError(f"it has no array {name!r}")
    rows = arrays["sample_id"].shape
    if uneven := [name for name, array in arrays.items() if array.shape not in (rows, ())]:
        raise ValueError(f"{uneven[0]} does not have one value per request")
    return arrays
