"""From per-task values to the six primary metrics."""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalcore.stats import Statistic, Units, mean_statistic, quantile, quantile_statistic
from passage_eval.scoring.regret import as_flags

PerTask = Mapping[str, ArrayLike]
Columns = dict[str, NDArray[Any]]


class MetricFamily(StrEnum):
    """What a primary metric measures."""

    REGRET = "regret"
    GEOMETRIC = "geometric"
    RELIABILITY = "reliability"


PRIMARY_METRICS = (
    ("cost_regret_median", MetricFamily.REGRET, False),
    ("cost_regret_p90", MetricFamily.REGRET, False),
    ("path_assd", MetricFamily.GEOMETRIC, False),
    ("path_hausdorff_p95", MetricFamily.GEOMETRIC, False),
    ("success_rate", MetricFamily.RELIABILITY, True),
    ("obstacle_violation_rate", MetricFamily.RELIABILITY, False),
)
"""The six primary metrics, each as `(name, family, higher_is_better)`."""

_QUANTILES = {"cost_regret_median": 0.5, "cost_regret_p90": 0.9}
_MEANS_OVER_VALID = {"path_assd": "assd", "path_hausdorff_p95": "h95"}
_RATES = {"success_rate": "success", "obstacle_violation_rate": "obstacle_violation"}
_VALUES = ("regret", "assd", "h95")
_FLAGS = ("success", "obstacle_violation", "valid_path")


def metric_columns(arrays: PerTask) -> Columns:
    """The six per-task arrays that the primary metrics pool, checked against each other."""
    if missing := [name for name in (*_VALUES, *_FLAGS) if name not in arrays]:
        raise ValueError(f"the per-task arrays lack {', '.join(missing)}")
    columns: Columns = {name: np.asarray(arrays[name], dtype=np.float64) for name in _VALUES}
    shape = columns["regret"].shape
    if len(shape) != 1 or not shape[0] or any(each.shape != shape for each in columns.values()):
        raise ValueError("regret, assd and h95 must each hold one value a task, for 1 or more")
    columns |= {name: as_flags(arrays[name], name, shape) for name in _FLAGS}
    if not np.isfinite(columns["regret"]).all():
        raise ValueError("regret must be finite; give a failed task the censored 999999")
    if not all(np.isfinite(columns[name][columns["valid_path"]]).all() for name in _VALUES):
        raise ValueError("assd and h95 must be finite wherever valid_path is true")
    return columns


def metric_statistic(name: str, arrays: PerTask, units: Units) -> Statistic:
    """A primary metric as a function of the weights of `units`, ready to be resampled."""
    if name in _QUANTILES:
        return quantile_statistic(arrays["regret"], units, _QUANTILES[name])
    if name in _MEANS_OVER_VALID:
        return mean_statistic(arrays[_MEANS_OVER_VALID[name]], units, where=arrays["valid_path"])
    return mean_statistic(arrays[_RATES[name]], units)


def primary_metrics_from_arrays(arrays: PerTask) -> dict[str, float]:
    """Pool per-task arrays into the six primary metrics, the counts and the regret summary.

    It reads `regret`, `assd`, `h95`, `success`, `obstacle_violation` and `valid_path`, and
    `obstacle_cells` and `iou` if present. Every row counts, so pick one repeat of a repeated
    run first.
    """
    columns = metric_columns(arrays)
    valid = columns["valid_path"]
    regret = regret_summary(columns["regret"])
    metrics = {name: regret[name] for name in _QUANTILES}
    metrics |= {name: _mean(columns[key][valid]) for name, key in _MEANS_OVER_VALID.items()}
    metrics |= {name: _mean(columns[key]) for name, key in _RATES.items()}
    metrics |= {"n_samples": len(valid), "n_path_valid": int(valid.sum())} | regret
    if "obstacle_cells" in arrays:
        crossed = np.asarray(arrays["obstacle_cells"])
        metrics["obstacle_cells_traversed_per_path"] = _mean(crossed[crossed > 0])
    if "iou" in arrays:
        metrics["path_iou_diagnostic"] = _mean(np.asarray(arrays["iou"])[valid])
    return metrics


def regret_summary(regret: NDArray[np.float64]) -> dict[str, float]:
    return {name: quantile(regret, q) for name, q in _QUANTILES.items()} | {
        "cost_regret_p95": quantile(regret, 0.95),
        "cost_regret_mean": _mean(regret),
        "cost_regret_geomean": math.expm1(_mean(np.log1p(regret))),
    }


def _mean(values: NDArray[Any]) -> float:
    return float(values.mean()) if len(values) else math.nan
