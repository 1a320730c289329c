"""From per-task values to each metric's total."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalcore.stats import (
    Mean,
    Quantile,
    Sample,
    Statistic,
    Units,
    mean_statistic,
    quantile,
    quantile_statistic,
)
from passage_eval.records import Floats, Mask
from passage_eval.scoring.metrics import METRICS, PRIMARY, Metric
from passage_eval.scoring.regret import as_flags

PerTask = Mapping[str, ArrayLike]
Columns = dict[str, NDArray[Any]]

_VALUES = tuple(dict.fromkeys(metric.column for metric in PRIMARY if not metric.is_rate))
_FLAGS = (*(metric.column for metric in PRIMARY if metric.is_rate), "valid_path")


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Columns:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def metric_columns(arrays: PerTask) -> Columns:
    """The six per-task arrays that the primary metrics pool, checked against each other."""
    if missing := [name for name in (*_VALUES, *_FLAGS) if name not in arrays]:
        raise ValueError(f"the per-task arrays lack {', '.join(missing)}")
    columns: Columns = {name: np.asarray(arrays[name], dtype=np.float64) for name in _VALUES}
    shape = columns["regret"].shape
    if len(shape) != 1 or not shape[0] or any(each.shape != shape for each in columns.values()):
        raise ValueError("regret, assd and h95 must each hold one value per task, for 1 or more")
    columns |= {name: as_flags(arrays[name], name, shape) for name in _FLAGS}
    if not np.isfinite(columns["regret"]).all():
        raise ValueError("regret must be finite; give a failed task the censored 999999")
    if not all(np.isfinite(columns[name][columns["valid_path"]]).all() for name in _VALUES):
        raise ValueError("assd and h95 must be finite wherever valid_path is true")
    return columns


def counted(metric: Metric, arrays: PerTask) -> tuple[Floats, Mask]:
    """A metric's per-task values, and which of them it pools."""
    values, where = np.asarray(arrays[metric.column], dtype=np.float64), metric.pooling.where
    known = ~np.isnan(values)
    return values, known if where is None else known & (np.asarray(arrays[where]) > 0)


def pooled(metric: Metric, arrays: PerTask) -> float:
    """A metric's total; NaN if no task counts."""
    values, where = counted(metric, arrays)
    if not where.any():
        return math.nan
    if metric.pooling.quantile is not None:
        return quantile(values[where], metric.pooling.quantile)
    if metric.pooling.geometric:
        return math.expm1(np.log1p(values[where]).mean())
    return float(values[where].mean())


def metric_statistic(metric: Metric, arrays: PerTask, units: Units) -> Statistic:
    """A metric as a function of the weights of `units`, ready to be resampled."""
    values, where = counted(metric, arrays)
    if metric.pooling.quantile is not None:
        return quantile_statistic(values, units, metric.pooling.quantile, where=where)
    return mean_statistic(values, units, where=where)


def metric_sample(metric: Metric, seeds: Sequence[PerTask], blocks: Units) -> Sample:
    """A metric's values over training seeds, ready for an interval or a check."""
    values, where = map(np.array, zip(*(counted(metric, each) for each in seeds), strict=True))
    if (q := metric.pooling.quantile) is None:
        partly = None if where.all() else where
        is_rate = metric.is_rate and partly is None
        return Mean(values, blocks, range=metric.range, is_rate=is_rate, where=partly)
    if not (known := where.all(axis=0)).all():
        values, blocks = values[:, known], Units.from_labels(blocks.name, blocks.index[known])
    return Quantile(values, blocks, q, range=metric.range)


def primary_metrics_from_arrays(arrays: PerTask, *, allow_legacy: bool = False) -> dict[str, float]:
    """Pool per-task arrays into the six primary metrics, the counts and the secondary metrics.

    It needs `regret`, `assd`, `h95`, `success`, `obstacle_violation` and `valid_path`. A secondary
    metric is given if its array is present. If `primary_quality` marks some rows, only those
    count, because repeats are not more tasks. `allow_legacy` has no effect.
    """
    if (marked := np.asarray(arrays.get("primary_quality", False), np.bool_)).any():
        arrays = {name: np.asarray(each)[marked] for name, each in arrays.items() if np.ndim(each)}
    columns = {**arrays, **metric_columns(arrays)}
    valid = np.asarray(columns["valid_path"])
    totals = {each.name: pooled(each, columns) for each in METRICS if each.column in columns}
    primary = {metric.name: totals[metric.name] for metric in PRIMARY}
    return primary | {"n_samples": len(valid), "n_path_valid": int(valid.sum())} | totals
