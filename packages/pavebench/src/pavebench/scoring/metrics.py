"""Every metric, declared once. `METRICS` drives tables, JSON, `compare` and reports."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from operator import attrgetter
from typing import Any, Literal

from pavebench.records.results import AreaResult

Kind = Literal["area", "stalls"]


@dataclass(frozen=True)
class Metric:
    """How one value is taken from each row, and pooled.

    Attributes:
        name: Its name in JSON and in flags.
        of: A row's value, or None if it has none. For a `ratio`, its numerator and denominator.
        pooling: A `ratio` adds up both parts before it divides.
        reported: Whether it is only a `value`, has an `interval`, or is also `compared`. Compare
            only what a failed row has too, because leaving such rows out would reward failing.
        spec: The format of its numbers.
    """

    name: str
    label: str
    of: Callable[[Any], Any]
    _: KW_ONLY
    kind: Kind = "area"
    unit: str = ""
    range: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    is_rate: bool = False
    pooling: Literal["mean", "median", "p90", "ratio"] = "mean"
    reported: Literal["value", "interval", "compared"] = "compared"
    spec: str = ".3f"

    @property
    def title(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    @property
    def key(self) -> str:
        """Its name in a summary, where both kinds call their pass rate `passRate`."""
        return self.name.replace("stallPassRate", "passRate")


def _error(name: str, label: str, of: Callable[[Any], Any], **rest: Any) -> Metric:
    """A metric that starts at 0, which is best, and has no upper limit."""
    return Metric(name, label, of, range=(0, math.inf), higher_is_better=False, **rest)


def _passed(row: AreaResult) -> float:
    return float(row.passed)


def _square_feet_off(row: AreaResult) -> float | None:
    return (
        None if row.pred_sqft is None or row.gt_sqft is None else abs(row.pred_sqft - row.gt_sqft)
    )


def _pooled(name: str, label: str, hits: int, extra: int, missed: int, **rest: Any) -> Metric:
    """A ratio of pixel counts: the weighted hits over themselves plus the weighted errors."""

    def parts(row: AreaResult) -> tuple[float, float] | None:
        if row.tp_px is None or row.fp_px is None or row.fn_px is None:
            return None
        return hits * row.tp_px, hits * row.tp_px + extra * row.fp_px + missed * row.fn_px

    return Metric(name, label, parts, pooling="ratio", **rest)


_area_error, _count_error = attrgetter("area_delta_pct"), attrgetter("abs_count_error_pct")
_SHARE: dict[str, Any] = {"spec": ".1%", "reported": "value"}
_SQUARE_FEET: dict[str, Any] = {"unit": "sq ft", "spec": ",.0f", "reported": "value"}
_METRES: dict[str, Any] = {"unit": "m", "spec": ".2f", "reported": "value", "pooling": "median"}
_COUNT: dict[str, Any] = {"kind": "stalls", "unit": "%", "spec": ".1f"}

# The first metric of each kind ranks a leaderboard, and is compared in each GSD tier.
METRICS = [
    Metric("meanIou", "mean IoU", attrgetter("iou")),
    Metric("passRate", "pass rate", _passed, is_rate=True, spec=".1%"),
    _pooled("pooledIou", "pooled IoU", hits=1, extra=1, missed=1),
    _pooled("pooledPrecision", "pooled precision", hits=1, extra=1, missed=0, reported="interval"),
    _pooled("pooledRecall", "pooled recall", hits=1, extra=0, missed=1, reported="interval"),
    _pooled("pooledDice", "pooled Dice", hits=2, extra=1, missed=1, reported="interval"),
    _error("meanAreaDeltaPct", "mean area error", _area_error, spec=".1%"),
    _error(
        "medianAreaDeltaPct",
        "median area error",
        _area_error,
        pooling="median",
        reported="interval",
        spec=".1%",
    ),
    _error("p90AreaDeltaPct", "p90 area error", _area_error, pooling="p90", **_SHARE),
    _error(
        "medianSqftDelta", "median area error", _square_feet_off, pooling="median", **_SQUARE_FEET
    ),
    _error("p90SqftDelta", "p90 area error", _square_feet_off, pooling="p90", **_SQUARE_FEET),
    _error("meanMissedSqft", "mean missed area", attrgetter("missed_sqft"), **_SQUARE_FEET),
    _error("meanExtraSqft", "mean extra area", attrgetter("extra_sqft"), **_SQUARE_FEET),
    Metric(
        "meanCutoutRecovery",
        "cutout recovery",
        lambda row: row.cutout_recovery if row.cutout_expected else None,
        reported="interval",
        spec=".1%",
    ),
    Metric("meanEdgeFScore", "edge F-score", attrgetter("edge_f_score")),
    _error("medianEdgeP95M", "median edge p95", attrgetter("edge_p95_m"), **_METRES),
    Metric(
        "islandPrecision",
        "island precision",
        lambda row: (row.islands_matched, 0 if row.error else row.pred_cutout_count),
        pooling="ratio",
        **_SHARE,
    ),
    Metric(
        "islandRecall",
        "island recall",
        attrgetter("islands_matched", "cutout_expected"),
        pooling="ratio",
        **_SHARE,
    ),
    _error("meanAbsCountErrorPct", "mean count error", _count_error, **_COUNT),
    _error(
        "medianAbsCountErrorPct",
        "median count error",
        _count_error,
        pooling="median",
        reported="interval",
        **_COUNT,
    ),
    _error(
        "p90AbsCountErrorPct",
        "p90 count error",
        _count_error,
        pooling="p90",
        reported="value",
        **_COUNT,
    ),
    Metric("stallPassRate", "stall pass rate", _passed, kind="stalls", is_rate=True, spec=".1%"),
    Metric("meanF1", "stall F1", attrgetter("f1"), kind="stalls", reported="interval"),
    Metric("meanPrecision", "stall precision", attrgetter("precision"), kind="stalls", **_SHARE),
    Metric("meanRecall", "stall recall", attrgetter("recall"), kind="stalls", **_SHARE),
    _error(
        "medianLocationErrorM",
        "median location error",
        attrgetter("median_location_error_m"),
        kind="stalls",
        **_METRES,
    ),
]


def metrics_of(kind: Kind) -> list[Metric]:
    return [metric for metric in METRICS if metric.kind == kind]


def compared_metrics(kind: Kind | None = None) -> list[Metric]:
    """Means come first, so that each keeps its released position in a comparison."""
    compared = (m for m in METRICS if m.reported == "compared" and kind in (None, m.kind))
    return sorted(compared, key=lambda metric: metric.pooling != "mean")
