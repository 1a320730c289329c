"""The tables and sentences about results that both the terminal and the reports show."""

from collections.abc import Collection, Mapping

from evalcore.schemas import Estimate
from evalcore.tables import Table, interval_text
from robometrics.pooling.scales import scale_of
from robometrics.results import ComparisonResult, EvaluationResult
from robometrics.results.encoding import number
from robometrics.results.metric import DIRECTION_UNKNOWN, MetricResult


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


def label_of(result: EvaluationResult, metric: MetricResult) -> str:
    return scale_of(result, metric).label or metric.name


def title_of(result: EvaluationResult, metric: MetricResult) -> str:
    """The metric in plain words, with its unit."""
    return label_of(result, metric) + (
        f" ({metric.unit})" if metric.unit not in ("", "ratio") else ""
    )


def direction_of(metric: MetricResult) -> str:
    if metric.metadata.get(DIRECTION_UNKNOWN):
        return ""
    return f"{'higher' if metric.higher_is_better else 'lower'} is better"


def _meaning(result: EvaluationResult, metric: MetricResult) -> str:
    return "; ".join(filter(None, [scale_of(result, metric).label, direction_of(metric)]))


def interval_note(intervals: Mapping[str, Estimate]) -> str:
    """What the intervals of a score table rest on, and why any is missing."""
    kinds = dict.fromkeys(
        f"{e.confidence * 100:.4g}%{' bootstrap' * e.method.endswith('bootstrap')}, "
        f"from {e.n_units} independent {e.unit}s"
        for e in intervals.values()
        if e.low is not None
    )
    cautions: dict[str, list[str]] = {}
    for name, interval in intervals.items():
        for warning in interval.warnings:
            cautions.setdefault(warning, []).append(name)
    sentences = [f"Intervals: {'; '.join(kinds)}."] if kinds else []
    return " ".join([*sentences, *(f"{', '.join(n)}: {text}." for text, n in cautions.items())])


def part_table(result: EvaluationResult) -> Table | None:
    return None


def result_notes(result: EvaluationResult) -> list[str]:
    """What was read and matched."""
    return [_match_summary(result)]


def _match_summary(result: EvaluationResult) -> str:
    """How many poses or samples found a partner; empty where nothing had to be matched."""
    poses, samples = result.metadata.get("odometry"), result.metadata.get("pairing")
    if isinstance(poses, dict) and result.provenance is not None:
        settings = result.provenance.settings
        relation = f"; relation: {settings['relation']}" if "relation" in settings else ""
        return (
            f"Matched {poses.get('matched')} poses; the reference has {poses.get('ref_poses')} "
            f"and the estimate {poses.get('est_poses')}. "
            f"Alignment: {settings.get('align')}{relation}."
        )
    if isinstance(samples, dict):
        return (
            f"Samples: {samples.get('matched')} matched, {samples.get('missing')} missing, "
            f"{samples.get('extra')} extra."
        )
    return ""


def plain_table(
    comparison: ComparisonResult, gated: Collection[str], failures: Collection[str]
) -> Table:
    rows = [
        [
            row.name,
            "higher" if row.higher_is_better else "lower",
            *map(number, (row.value_a, row.value_b, row.delta)),
            row.winner.upper() if row.winner != "tie" else "tie",
            _status(row.name not in failures if row.name in gated else None),
        ]
        for row in comparison.comparisons
    ]
    return Table(["Metric", "Better", "A", "B", "B - A", "Winner", "Gate"], rows, right=(2, 3, 4))


def _bounds(estimate: Estimate | None) -> str:
    if estimate is None or estimate.low is None:
        return ""
    return interval_text(estimate.low, estimate.high, ".4g")


def _status(passed: bool | None) -> str:
    return "" if passed is None else "PASS" if passed else "FAIL"
