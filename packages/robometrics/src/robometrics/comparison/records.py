"""What the statistical gate found, as it is held in memory and stored."""

from typing import Any, Self

import msgspec

from evalcore import schemas
from evalcore.schemas import FormatError, Provenance
from evalcore.schemas import Outcome as Outcome
from evalcore.storage import to_json, to_jsonable
from robometrics.errors import InputError

FORMAT = "robometrics/paired"
FORMAT_VERSION = 2


class Check(schemas.Check, frozen=True, kw_only=True):
    """One metric, over all samples or over one slice. What is undefined or infinite is None.

    It has the fields of `evalcore.schemas.Check`, and these.

    Attributes:
        of_infinities: Whether this tests the share of infinite samples, not the finite values.
        detectable: Roughly the smallest worsening that these data would detect 80% of the time.
        probability_of_improvement: Across tasks, the chance that one of the candidate's training
            runs beats one of the baseline's. It describes, and never gates.
    """

    of_infinities: bool = False
    threshold: float | None = None
    detectable: float | None = None
    probability_of_improvement: float | None = None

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
    """What `compare_paired` and `compare_unpaired` return.

    Attributes:
        passed: Whether no check has a failure.
        paired_by: `id`, `position`, `sequence`, or `none`. Unpaired counts cover both results.
        unit: What was treated as independent, in the singular.
        regressions: The samples that worsened most on each gated metric, worst first.
        warnings: What was left out or could not be verified. `notes` holds the same.
        weigh: What has equal weight in the values shown and tested: `samples` or `groups`.
        stop: For a sequential test, whether to stop adding trials; otherwise None.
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
    warnings: tuple[str, ...] = ()
    weigh: str = "samples"
    stop: bool | None = None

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
            return msgspec.convert({"warnings": stored.get("notes", ())} | stored, cls)
        except (msgspec.DecodeError, FormatError, RecursionError) as error:
            raise InputError(f"paired comparison: {error}") from error
