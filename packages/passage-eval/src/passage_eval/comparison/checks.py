"""The seed-aware verdict: would a difference hold on new terrain, with both trained again?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from evalcore.gates import validate_gate
from evalcore.schemas import Check
from evalcore.stats import Contrast, Units, judge
from passage_eval.errors import InputError
from passage_eval.pooling.totals import PerTask, metric_sample
from passage_eval.scoring.metrics import PRIMARY


@dataclass(frozen=True)
class GateRule:
    """The worsening that is acceptable on each gated metric, and whether undecided fails."""

    tolerances: Mapping[str, float] = field(default_factory=dict)
    strict: bool = False

    def __post_init__(self) -> None:
        try:
            validate_gate(self.tolerances, [metric.name for metric in PRIMARY], self.strict)
        except ValueError as error:
            raise InputError(str(error)) from error


UNGATED = GateRule()


def seed_aware_checks(
    baseline: Sequence[PerTask],
    candidate: Sequence[PerTask],
    blocks: Units,
    widths: Mapping[str, float],
    confidence: float,
    rule: GateRule = UNGATED,
) -> list[Check]:
    """One check per primary metric. `widths` are those of the protocol's bootstrap intervals.

    The gated checks are one family. The others stay in the family of all six.
    """
    six = [
        Contrast(
            metric.name,
            metric_sample(metric, baseline, blocks),
            metric_sample(metric, candidate, blocks),
            higher_is_better=metric.higher_is_better,
            label=metric.label,
            unit=metric.unit,
            bootstrap_width=widths.get(metric.name),
        )
        for metric in PRIMARY
    ]
    limits = rule.tolerances
    gated = [replace(each, tolerance=limits[each.metric]) for each in six if each.metric in limits]
    checks = judge(six, confidence=confidence)
    checks += judge(gated, confidence=confidence, strict=rule.strict) if gated else []
    return list({check.metric: check for check in checks}.values())
