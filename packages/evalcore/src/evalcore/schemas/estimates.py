"""A value with its interval, and the paired comparison of two systems."""

from enum import StrEnum

import msgspec

from evalcore.tables import interval_text


class Estimate(msgspec.Struct, frozen=True, kw_only=True):
    """A value and its confidence interval. What the data leave undefined is None.

    Attributes:
        method: How the interval was made, such as `jackknife`, `wilson` or `tango+student_t`.
        unit: What was treated as independent, in the singular: `scene`, `block`, `seed`.
        warnings: Why the interval is missing, or may be too narrow.
    """

    value: float | None
    low: float | None
    high: float | None
    confidence: float
    method: str
    unit: str
    n_units: int
    warnings: tuple[str, ...] = ()

    @property
    def excludes_zero(self) -> bool:
        """Whether there is an interval and it lies strictly on one side of zero."""
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)

    def text(self, spec: str = ".4f") -> str:
        """Write `value [low, high]`, leaving out what is undefined."""
        if self.value is None:
            return "-"
        if self.low is None or self.high is None:
            return f"{self.value:{spec}}"
        return f"{self.value:{spec}} {interval_text(self.low, self.high, spec)}"


class Verdict(StrEnum):
    """What a paired comparison shows about the candidate."""

    BETTER = "better"
    WORSE = "worse"
    NO_DEMONSTRATED_DIFFERENCE = "no_demonstrated_difference"
    INSUFFICIENT_DATA = "insufficient_data"


class PairedComparison(msgspec.Struct, frozen=True, kw_only=True):
    """One metric of two systems that were scored on the same cases.

    Attributes:
        difference: Candidate minus baseline.
        p_adjusted: `p_value` after Holm's correction; equal to it for a lone comparison.
        p_floor: The smallest p-value the test could have given on this many units.
    """

    metric: str
    higher_is_better: bool
    baseline: float | None
    candidate: float | None
    difference: Estimate
    p_value: float | None
    p_adjusted: float | None
    p_floor: float
    verdict: Verdict

    def sentence(self, baseline: str = "the baseline", candidate: str = "the candidate") -> str:
        """The verdict in plain words."""
        if self.verdict is Verdict.INSUFFICIENT_DATA:
            return f"{self.metric}: the data cannot support a verdict; {self._shortfall()}."
        if self.verdict is Verdict.NO_DEMONSTRATED_DIFFERENCE:
            return (
                f"{self.metric}: no demonstrated difference between {baseline} and {candidate}; "
                "this does not show that they are equivalent."
            )
        return f"{self.metric}: {candidate} is {self.verdict} than {baseline}."

    def _shortfall(self) -> str:
        unit, count = self.difference.unit, self.difference.n_units
        if count > 1 and (self.difference.low is None or self.p_value is None):
            reasons = (each.removeprefix("no interval: ") for each in self.difference.warnings)
            return next(reasons, f"the metric is undefined on some draws of the {unit}s")
        return f"the test needs more {unit}s than {count}" + ", or more resamples" * (
            self.p_floor > 0
        )
