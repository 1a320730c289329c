"""What a comparison found: one check of two systems, or the ranking of several."""

from enum import StrEnum

import msgspec
from msgspec.structs import replace

from evalcore.schemas.estimates import Estimate, PairedComparison, Verdict


class Outcome(StrEnum):
    """Where the interval of the candidate's worsening lies, against the tolerance."""

    WORSE = "worse"
    BETTER = "better"
    WITHIN_TOLERANCE = "within_tolerance"
    UNDECIDED = "undecided"
    NOT_COMPARED = "not_compared"

    @property
    def words(self) -> str:
        """The outcome as a sentence writes it."""
        return self.value.replace("_", " ")


class Check(msgspec.Struct, frozen=True, kw_only=True):
    """One metric of two systems, over all cases or over one slice. What is undefined is None.

    Attributes:
        label: The metric in plain words.
        slice: Such as `task=pick`; None for all cases.
        unit: The metric's own unit, such as `m`.
        worsening: The difference of the two values, positive where the candidate is worse. Its
            `confidence` is the level after Holm's correction.
        p_value: Two-sided, against the tolerance, after Holm's correction.
        p_raw: The same before the correction.
        more_units: About how many further units would decide an undecided check.
        failures: Why this check fails the gate; empty if it does not.
    """

    metric: str
    gated: bool
    outcome: Outcome
    label: str = ""
    slice: str | None = None
    unit: str = ""
    higher_is_better: bool | None = None
    baseline: float | None = None
    candidate: float | None = None
    tolerance: float = 0.0
    worsening: Estimate | None = None
    p_value: float | None = None
    p_raw: float | None = None
    more_units: int | None = None
    failures: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The metric, with its slice if it has one."""
        return self.metric + (f" [{self.slice}]" if self.slice else "")

    @property
    def title(self) -> str:
        """`name`, with the metric in plain words."""
        return (self.label or self.metric) + self.name.removeprefix(self.metric)

    def as_paired(self, metric: str | None = None) -> PairedComparison:
        """The same test as candidate minus baseline, with a verdict in place of the outcome."""
        if self.worsening is None:
            raise ValueError(f"{self.name} was not compared")
        difference = self.worsening
        if self.higher_is_better:
            value, low, high = (
                None if end is None else 0.0 - end
                for end in (difference.value, difference.high, difference.low)
            )
            difference = replace(difference, value=value, low=low, high=high)
        if self.outcome in (Outcome.BETTER, Outcome.WORSE):
            verdict = Verdict(self.outcome.value)
        elif self.outcome is Outcome.UNDECIDED and difference.low is None:
            verdict = Verdict.INSUFFICIENT_DATA
        else:
            verdict = Verdict.NO_DEMONSTRATED_DIFFERENCE
        return PairedComparison(
            metric=metric or self.metric,
            higher_is_better=bool(self.higher_is_better),
            baseline=self.baseline,
            candidate=self.candidate,
            difference=difference,
            p_value=self.p_raw,
            p_adjusted=self.p_value,
            p_floor=0.0,
            verdict=verdict,
        )


class Ranking(msgspec.Struct, frozen=True, kw_only=True):
    """Several systems on one metric: one column of a paper's table.

    Attributes:
        is_fraction: Whether the values can be written as percentages.
        estimates: By system. A system that lacks the metric is left out.
        letters: By system. Two systems share a letter exactly when they are not told apart.
    """

    metric: str
    higher_is_better: bool
    estimates: dict[str, Estimate]
    letters: dict[str, str] = {}
    label: str = ""
    unit: str = ""
    is_fraction: bool = False
