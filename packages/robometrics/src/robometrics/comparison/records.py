"""What the paired gate found, as it is held in memory and stored."""

from enum import StrEnum
from typing import Any, Self

import msgspec

from evalcore.schemas import Estimate, FormatError, Provenance
from evalcore.storage import to_json, to_jsonable
from robometrics.errors import InputError

FORMAT = "robometrics/paired"
FORMAT_VERSION = 1


class Outcome(StrEnum):
    """How the candidate's mean worsening d stands to the tolerance t."""

    WORSE = "worse"
    BETTER = "better"
    WITHIN_TOLERANCE = "within_tolerance"
    UNDECIDED = "undecided"
    NOT_COMPARED = "not_compared"


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """One metric, over all samples or over one slice. What is undefined or infinite is None.

    Attributes:
        slice: Such as `task=pick`; None for all samples.
        of_infinities: Whether this tests the share of infinite samples, not the finite values.
        baseline: The mean over this check's samples.
        worsening: Positive where the candidate is worse, whichever way the metric improves.
        p_value: One-sided, against d ≤ t; after Holm's correction if the metric is gated.
        detectable: The smallest worsening that these data would expose 4 times in 5.
        failures: Why this check fails the gate; empty if it does not.
    """

    metric: str
    gated: bool
    outcome: Outcome
    slice: str | None = None
    of_infinities: bool = False
    unit: str = ""
    baseline: float | None = None
    candidate: float | None = None
    threshold: float | None = None
    tolerance: float = 0.0
    worsening: Estimate | None = None
    p_value: float | None = None
    detectable: float | None = None
    failures: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The metric, with its slice if it has one."""
        part = " (share infinite)" if self.of_infinities else ""
        return self.metric + part + (f" [{self.slice}]" if self.slice else "")


class Regression(msgspec.Struct, frozen=True, kw_only=True):
    """A sample on which the candidate did worse. An infinite value is None."""

    metric: str
    sample: str
    baseline: float | None
    candidate: float | None
    worsening: float | None


class PairedResult(msgspec.Struct, frozen=True, kw_only=True):
    """What `compare_paired` returns.

    Attributes:
        passed: Whether no check has a failure.
        paired_by: `id` or `position`.
        unit: What was treated as independent, in the singular.
        regressions: The samples that worsened most on each gated metric, worst first.
        notes: What was left out or could not be verified.
    """

    passed: bool
    sample_count: int
    paired_by: str
    unit: str
    unit_count: int
    confidence: float
    strict: bool
    checks: tuple[Check, ...]
    regressions: tuple[Regression, ...]
    notes: tuple[str, ...]
    provenance: Provenance

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values."""
        stored: dict[str, Any] = to_jsonable(self)
        return stored

    def to_json(self) -> str:
        """`to_dict()` as one line of JSON."""
        return to_json(self, indent=None, sort_keys=True)

    @classmethod
    def from_json(cls, payload: str) -> Self:
        """The inverse of `to_json`. Raises `InputError` for anything else, or a newer version."""
        try:
            stored = msgspec.json.decode(payload, type=dict[str, Any])
            Provenance.read(stored.get("provenance"), format=FORMAT, newest=FORMAT_VERSION)
            return msgspec.convert(stored, cls)
        except (msgspec.DecodeError, FormatError, RecursionError) as error:
            raise InputError(f"paired comparison: {error}") from error
