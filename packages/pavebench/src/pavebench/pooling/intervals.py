"""Intervals that resample distinct cases, keeping each case's tasks and tries together."""

from collections.abc import Sequence

from msgspec.structs import asdict

from evalcore.schemas import Estimate
from evalcore.stats import Units, bootstrap, mean_statistic, quantile_statistic, wilson_interval
from pavebench.pooling.metrics import PASS_RATE, Metric, average_tries
from pavebench.records.results import Result
from pavebench.settings import Resampling

UNIT = "case"


def row_intervals(
    rows: Sequence[Result], metrics: Sequence[Metric], resampling: Resampling
) -> dict[str, Estimate]:
    """Each metric's mean or median over the rows that have it."""
    estimates = {}
    for metric in metrics:
        values = sorted((row.case_id, v) for row in rows if (v := metric.of(row)) is not None)
        if values:
            estimates[metric.key] = _estimate(values, metric, resampling)
    return estimates


def try_averaged_interval(
    rows: Sequence[Result], metric: Metric, resampling: Resampling
) -> Estimate | None:
    """A metric's mean once tries are averaged; None if no row has it."""
    values = [(case_id, value) for (case_id, _), value in average_tries(rows, metric).items()]
    return _estimate(values, metric, resampling) if values else None


def _estimate(values: list[tuple[str, float]], metric: Metric, resampling: Resampling) -> Estimate:
    case_ids, numbers = zip(*values, strict=True)
    units = Units.from_labels(UNIT, case_ids)
    if metric is PASS_RATE and set(numbers) in ({0}, {1}):
        # Every resample would agree, and claim a certainty that a few cases cannot give.
        passes = int(numbers[0]) * units.count
        return wilson_interval(passes, units.count, unit=UNIT, confidence=resampling.confidence)
    if metric.is_median:
        return bootstrap(quantile_statistic(numbers, units, 0.5), units, **asdict(resampling))
    return bootstrap(mean_statistic(numbers, units), units, **asdict(resampling))
