"""The record that ties a reported number to its data, seeds, settings and hardware."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args

import msgspec

from evalcore.schemas import check_format_version
from evalcore.storage import canonical_hash, to_json, to_jsonable, write_json
from passage_eval.errors import InputError
from passage_eval.limits import MAX_SIDECAR_BYTES
from passage_eval.records import DEFAULT_SEEDS

__all__ = ["ReproducibilitySidecar", "compute_calibration_decisions_hash"]

Determinism = Literal["bit_exact", "algorithmically_deterministic", "non_deterministic"]

_FORMAT_VERSION = 1


class ReproducibilitySidecar(msgspec.Struct, kw_only=True, frozen=True):
    """What a reviewer needs to trace a score. It is stored as JSON beside the result.

    Attributes:
        operating_point: The size and objective, such as `256x256/elevation`.
        calibration_decisions_hash: From `compute_calibration_decisions_hash`.
        determinism_flag: `bit_exact`, `algorithmically_deterministic` or `non_deterministic`.
    """

    method_name: str
    family: str
    dataset_version: str | None = None
    dataset_content_hash: str | None = None
    operating_point: str
    seeds: tuple[int, ...] = DEFAULT_SEEDS
    split_seed: int | None = None
    calibration_decisions_hash: str | None = None
    hardware_stack: dict[str, Any] | str | None = None
    batch_size: int = 1
    dtype: str = "fp32"
    determinism_flag: Determinism = "non_deterministic"
    commit_sha: str | None = None
    container_digest: str | None = None
    notes: str | None = None
    extra: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.determinism_flag not in (flags := get_args(Determinism)):
            raise ValueError(
                f"determinism_flag must be one of {', '.join(flags)}; got {self.determinism_flag!r}"
            )
        msgspec.structs.force_setattr(self, "seeds", tuple(self.seeds))

    def to_dict(self) -> dict[str, Any]:
        """The fields and the format's version, as JSON values."""
        return {"format_version": _FORMAT_VERSION, **to_jsonable(self)}

    def to_json(self) -> str:
        """The text that `write` stores."""
        return to_json(self.to_dict())

    def write(self, path: str | os.PathLike[str]) -> Path:
        """Store as JSON, whole or not at all, and return the path."""
        write_json(path, self.to_dict())
        return Path(path)

    @classmethod
    def from_dict(cls, payload: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. Keys that are no fields move into `extra`."""
        check_format_version("sidecar", payload.get("format_version", 1), _FORMAT_VERSION)
        known = {*cls.__struct_fields__, "format_version"}
        unknown = {key: value for key, value in payload.items() if key not in known}
        return msgspec.convert(
            {**payload, "extra": {**(payload.get("extra") or {}), **unknown}}, cls
        )

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """Load a sidecar. One with no version, as the original writes, is read as version 1."""
        file = Path(path)
        try:
            if file.stat().st_size > MAX_SIDECAR_BYTES:
                raise ValueError(f"it is larger than {MAX_SIDECAR_BYTES:,} bytes")
            stored = msgspec.convert(json.loads(file.read_text("utf-8-sig")), dict[str, Any])
            check_format_version("sidecar", stored.get("format_version", 1), _FORMAT_VERSION)
            return msgspec.convert(stored, cls)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            raise InputError(f"{file}: not a readable sidecar: {error}") from error


def compute_calibration_decisions_hash(decisions: Mapping[str, Any]) -> str:
    """The SHA-256 of the choices tuned on calibration data, as JSON with sorted keys.

    >>> compute_calibration_decisions_hash({"w": 0.25, "eta": 1.5})[:12]
    'bfcaefb2d605'
    """
    return canonical_hash(dict(decisions))
