"""The tables that the terminal, Markdown and HTML all show."""

from collections.abc import Collection, Mapping

from evalcore.schemas import Estimate
from evalcore.tables import Table, interval_text, p_value_text
from robometrics.comparison.records import Check, Outcome, PairedResult
from robometrics.pooling.scales import scale_of
from robometrics.results import ComparisonResult, EvaluationResult
from robometrics.results.encoding import number
from robometrics.results.metric import DIRECTION_UNKNOWN, MetricResult

_METHODS = {"student_t": "Student-t", "wilson": "Wilson", "percentile_bootstrap": "bootstrap"}


def score_table(
    result: EvaluationResult, intervals: Mapping[str, Estimate], *, explained: bool = False
) -> Table:
    rows = [
        [
            metric.name,
            _meaning(result, metric) if explained else "",
            number(metric.value),
            _bounds(intervals.get(metric.name)),
            metric.unit,
            number(metric.threshold),
            _status(metric.passed) or ("ERROR" if metric.error else ""),
        ]
        for metric in result.results
    ]
    header = ["Metric", "Meaning", "Value", "Interval", "Unit", "Threshold", "Status"]
    return Table(header, rows, right=(2, 3, 5)).without_empty_columns()


def _meaning(result: EvaluationResult, metric: MetricResult) -> str:
    direction = f"{'higher' if metric.higher_is_better else 'lower'} is better"
    known = not metric.metadata.get(DIRECTION_UNKNOWN)
    return "; ".join(filter(None, [scale_of(result, metric).label, direction if known else ""]))


def interval_note(intervals: Mapping[str, Estimate]) -> str:
    """How the intervals of a score table were made."""
    kinds = dict.fromkeys(
        f"{e.confidence * 100:.4g}% {_METHODS.get(e.method, e.method)} over {e.n_units} {e.unit}s"
        for e in intervals.values()
        if e.low is not None
    )
    cautions = dict.fromkeys(warning for e in intervals.values() for warning in e.warnings)
    return f"Intervals: {'; '.join([*kinds, *cautions])}." if kinds or cautions else ""


def plain_table(
    comparison: ComparisonResult, gated: Collection[str], failures: Collection[str]
) -> Table:
    rows = [
        [
            row.name,
            *map(number, (row.value_a, row.value_b, row.delta)),
            row.winner,
            _status(row.name not in failures if row.name in gated else None),
        ]
        for row in comparison.comparisons
    ]
    return Table(["Metric", "A", "B", "Delta", "Winner", "Gate"], rows, right=(1, 2, 3))


def paired_table(paired: PairedResult) -> Table:
    header = [
        "Metric",
        "Baseline",
        "Candidate",
        "Worsening",
        f"{paired.confidence * 100:.4g}% interval",
    ]
    header += ["Tolerance", "p", "Outcome", "Gate"]
    return Table(header, [_check_row(check) for check in paired.checks], right=range(1, 7))


def regression_table(paired: PairedResult) -> Table:
    rows = [
        [r.metric, r.sample, *(_short(v, "inf") for v in (r.baseline, r.candidate, r.worsening))]
        for r in paired.regressions
    ]
    return Table(["Metric", "Sample", "Baseline", "Candidate", "Worsening"], rows, right=(2, 3, 4))


def outcome_words(outcome: Outcome) -> str:
    return outcome.value.replace("_", " ")


def _check_row(check: Check) -> list[str]:
    return [
        check.name,
        _short(check.baseline),
        _short(check.candidate),
        _short(check.worsening.value if check.worsening else None),
        _bounds(check.worsening),
        number(check.tolerance) if check.gated else "",
        "" if check.p_value is None else p_value_text(check.p_value),
        outcome_words(check.outcome),
        _status(not check.failures if check.gated else None),
    ]


def _short(value: float | None, otherwise: str = "-") -> str:
    return otherwise if value is None else f"{value + 0.0:.4g}"


def _bounds(estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None:
        return ""
    return interval_text(estimate.low, estimate.high, ".4g")


def _status(passed: bool | None) -> str:
    return "" if passed is None else "PASS" if passed else "FAIL"
