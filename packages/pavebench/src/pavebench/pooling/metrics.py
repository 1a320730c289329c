"""The means and medians that carry intervals, and the averaging of repeated tries."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from pavebench.records.results import Result


class Metric(NamedTuple):
    """A value of one row, or None where the row has none, under its summary key."""

    key: str
    label: str
    of: Callable[[Any], float | None]
    higher_is_better: bool = True
    is_median: bool = False


PASS_RATE = Metric("passRate", "pass rate", lambda row: float(row.passed))
IOU = Metric("meanIou", "mean IoU", lambda row: row.iou)
AREA_DELTA = Metric("meanAreaDeltaPct", "mean area error", lambda row: row.area_delta_pct, False)
EDGE_F_SCORE = Metric("meanEdgeFScore", "edge F-score", lambda row: row.edge_f_score)
CUTOUT_RECOVERY = Metric(
    "meanCutoutRecovery",
    "cutout recovery",
    lambda row: row.cutout_recovery if row.cutout_expected else None,
)
COUNT_ERROR = Metric(
    "meanAbsCountErrorPct", "mean count error (%)", lambda row: row.abs_count_error_pct, False
)
STALL_F1 = Metric("meanF1", "stall F1", lambda row: row.f1)
MEDIAN_AREA_DELTA = Metric("medianAreaDeltaPct", "median area error", AREA_DELTA.of, False, True)
MEDIAN_COUNT_ERROR = Metric(
    "medianAbsCountErrorPct", "median count error (%)", COUNT_ERROR.of, False, True
)


def average_tries(rows: Sequence[Result], metric: Metric) -> dict[tuple[str, str], float]:
    """One value for each case and task, in sorted order, so that repeats add no weight."""
    tries = defaultdict(list)
    for row in rows:
        if (value := metric.of(row)) is not None:
            tries[row.case_id, row.task].append(value)
    return {key: fmean(tries[key]) for key in sorted(tries)}
