"""How a result was made, and which version of its format it is stored in."""

import os
import platform
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self

import msgspec


class FormatError(ValueError):
    """A stored file is of another kind, or of a version that this release cannot read."""


def check_format_version(format: str, version: object, newest: int) -> None:
    """Raise `FormatError` unless `version` is a whole number from 1 to `newest`."""
    if type(version) is not int or version < 1:
        raise FormatError(f"{format} has no valid format version (found {version!r})")
    if version > newest:
        raise FormatError(
            f"{format} format version {version} is newer than this release reads "
            f"(up to {newest}); upgrade the package"
        )


class Hardware(msgspec.Struct, frozen=True, kw_only=True):
    """The kind of machine, with nothing that identifies it or its user."""

    system: str
    architecture: str
    processor: str
    cores: int

    @classmethod
    def current(cls) -> Self:
        """Describe the machine this runs on."""
        return cls(
            system=platform.system(),
            architecture=platform.machine(),
            processor=_processor(),
            cores=os.cpu_count() or 1,
        )


class Provenance(msgspec.Struct, frozen=True, kw_only=True):
    """What a reader needs to repeat a result, or to refuse to compare it with another.

    Attributes:
        format: The stored format's name, such as `sospa-eval/result`.
        packages: Versions of Python and of the distributions that computed the result.
        settings: The choices that can move a score, as JSON values.
        fingerprints: Digests of the inputs, by role, such as `truth`.
    """

    format: str
    format_version: int
    packages: dict[str, str]
    settings: dict[str, Any]
    fingerprints: dict[str, str]
    hardware: Hardware

    @classmethod
    def record(
        cls,
        format: str,
        format_version: int,
        *,
        packages: Iterable[str],
        settings: Mapping[str, Any] | None = None,
        fingerprints: Mapping[str, str] | None = None,
    ) -> Self:
        """Describe a result made here and now. A `Path` among the settings keeps only its name."""
        from evalcore.storage import to_jsonable

        versions = {name: _version(name) for name in (*packages, "spatial-evalcore")}
        return cls(
            format=format,
            format_version=format_version,
            packages={"python": platform.python_version(), **versions},
            settings=to_jsonable(dict(settings or {})),
            fingerprints=dict(fingerprints or {}),
            hardware=Hardware.current(),
        )

    @classmethod
    def read(cls, stored: object, *, format: str, newest: int) -> Self:
        """Load decoded JSON, raising `FormatError` for another format or a newer version.

        Call it before decoding the rest of a file, whose layout a newer version may change.
        """
        if not isinstance(stored, Mapping):
            raise FormatError(f"not a {format} file: it has no provenance")
        if stored.get("format") != format:
            raise FormatError(f"not a {format} file: its format is {stored.get('format')!r}")
        check_format_version(format, stored.get("format_version"), newest)
        try:
            return msgspec.convert(stored, cls)
        except msgspec.ValidationError as error:
            raise FormatError(f"damaged provenance: {error}") from error

    def differences(self, other: "Provenance", *, ignore: Iterable[str] = ()) -> list[str]:
        """Name each setting and fingerprint, but those to `ignore`, on which two results differ."""
        ignored = set(ignore)
        settings = [
            f"setting {name}: {self.settings.get(name)!r} against {other.settings.get(name)!r}"
            for name in _differing_keys(self.settings, other.settings)
            if name not in ignored
        ]
        return settings + [
            f"{name} fingerprint: {self.fingerprints.get(name, 'none')[:12]} "
            f"against {other.fingerprints.get(name, 'none')[:12]}"
            for name in _differing_keys(self.fingerprints, other.fingerprints)
            if name not in ignored
        ]


def _differing_keys(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> list[str]:
    return [key for key in sorted({*ours, *theirs}) if ours.get(key) != theirs.get(key)]


@cache
def _version(distribution: str) -> str:
    from importlib import metadata  # slow to import, and only writers need it

    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"


@cache
def _processor() -> str:
    if platform.system() != "Linux":
        return platform.processor()
    with Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
        names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
        return next(names, "")
