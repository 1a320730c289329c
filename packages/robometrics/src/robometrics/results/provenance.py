"""How a result was made, and whether two results may be compared."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from evalcore.schemas import FormatError, Provenance
from robometrics.errors import InputError

FORMAT = "robometrics/result"
FORMAT_VERSION = 2
"""Version 2 adds means over scenes or sequences, which a reader of version 1 would mistest."""


def record_provenance(
    settings: Mapping[str, Any] | None = None,
    fingerprints: Mapping[str, str] | None = None,
    version: int = 1,
) -> dict[str, Any]:
    """What a result stores as `metadata["provenance"]`.

    A setting or fingerprint that belongs to one metric is named `<metric>.<input>`. A result has
    the lowest version that can hold it, so that older releases open what they can.
    """
    record = Provenance.record(
        FORMAT,
        version,
        packages=("robometrics", "numpy"),
        settings=settings,
        fingerprints=fingerprints,
    )
    stored: dict[str, Any] = msgspec.to_builtins(record)
    return stored


def read_provenance(metadata: Mapping[str, Any]) -> Provenance | None:
    """The provenance in a run's metadata. A user's own entry under that key is left alone."""
    stored = metadata.get("provenance")
    if not (isinstance(stored, Mapping) and "format_version" in stored):
        return None
    try:
        return Provenance.read(stored, format=FORMAT, newest=FORMAT_VERSION)
    except FormatError as error:
        raise InputError(f"metadata.provenance: {error}") from error


def mismatches(a: Provenance | None, b: Provenance | None, metrics: Collection[str]) -> list[str]:
    """Differences in inputs and settings, leaving out those that belong to other `metrics`."""
    if a is None or b is None:
        return []
    names = (*a.settings, *b.settings, *a.fingerprints, *b.fingerprints)
    owners = {name: name.rpartition(".")[0] for name in names}
    unrelated = [name for name, owner in owners.items() if owner and owner not in metrics]
    return a.differences(b, ignore=unrelated)
