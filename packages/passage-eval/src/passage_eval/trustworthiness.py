"""Four checks beside the score: across seeds, across regions, at the extremes, and of speed.

Each takes values for which lower is better, such as regret, unless told otherwise.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evalcore.schemas import Estimate
from evalcore.stats import (
    Units,
    bootstrap_draws,
    mean_statistic,
    paired_bootstrap,
    percentile_estimate,
    quantile,
)
from passage_eval._aliases import also_named
from passage_eval.errors import InputError
from passage_eval.records import Floats

__all__ = [
    "TrustworthinessAxis",
    "geographic_generalisation",
    "odd_boundary_delta",
    "oracle_relative_efficiency",
    "stability_cv",
]


@dataclass(frozen=True)
class TrustworthinessAxis:
    """One check's result.

    Attributes:
        name: `Stab`, `Geo`, `ODDe` or `Eff`.
        metric: What `value` is a statistic of.
        flag: Whether the value is on the worrying side. Geo and ODDe flag on its sign alone, so
            read `extras["excludes_zero"]`, from the interval `ci_low` to `ci_high`, beside it.
    """

    name: str
    metric: str
    value: float
    flag: bool
    n_samples: int
    extras: dict[str, Any] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        """One flat dict, with the name under `axis` and each extra as `extra_<key>`."""
        own = {name: getattr(self, name) for name in ("metric", "value", "flag", "n_samples")}
        return {"axis": self.name, **own, **{f"extra_{k}": v for k, v in self.extras.items()}}


@also_named(cost_regret_p90_per_seed="p90_per_seed", cv_threshold="threshold")
def stability_cv(p90_per_seed: ArrayLike, *, threshold: float = 0.25) -> TrustworthinessAxis:
    """Stab: the spread of p90 regret over training seeds, as population std ÷ mean.

    It is 0 if the seeds agree, and NaN for a single seed, which shows nothing.

    >>> axis = stability_cv([0.1, 0.3])
    >>> round(axis.value, 12), axis.flag
    (0.5, True)
    """
    values = _finite(p90_per_seed, "p90_per_seed")
    mean, spread = float(values.mean()), float(values.std()) if np.ptp(values) else 0.0
    if spread and mean <= 0:
        raise InputError("p90_per_seed must have a positive mean")
    value = math.nan if len(values) < 2 else spread and spread / mean
    extras = {"mean": mean, "std": spread, "threshold": threshold}
    return TrustworthinessAxis(
        "Stab", "cost_regret_p90", value, value > threshold, len(values), extras
    )


@also_named(holdout_per_sample="holdout", matched_random_per_sample="matched_random")
def geographic_generalisation(
    holdout: ArrayLike,
    matched_random: ArrayLike,
    *,
    higher_is_better: bool = False,
    metric_name: str = "cost_regret_mean",
    holdout_blocks: ArrayLike | None = None,
    matched_blocks: ArrayLike | None = None,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> TrustworthinessAxis:
    """Geo: the mean on a held-out region minus the mean on tasks from the training regions.

    The interval resamples each side apart: its blocks if given, else its tasks.
    """
    rng = np.random.default_rng(seed)
    held, matched = _finite(holdout, "holdout"), _finite(matched_random, "matched_random")
    sides = [(held, _units(holdout_blocks, held)), (matched, _units(matched_blocks, matched))]
    held_draws, matched_draws = (
        bootstrap_draws(mean_statistic(values, units), units, resamples=resamples, seed=rng)
        for values, units in sides
    )
    scarcer = min((units for _, units in sides), key=lambda units: units.count)
    value = float(held.mean() - matched.mean())
    interval = percentile_estimate(
        value, held_draws - matched_draws, scarcer, confidence=confidence
    )
    extras = {"holdout_mean": float(held.mean()), "matched_mean": float(matched.mean())}
    worse = _is_worse(value, held, higher_is_better)
    return TrustworthinessAxis(
        "Geo", metric_name, value, worse, len(held), extras | _described(interval)
    )


@also_named(metric_per_sample="metric", stratifier_per_sample="stratifier")
def odd_boundary_delta(
    metric: ArrayLike,
    stratifier: ArrayLike,
    top_quantile: float = 0.1,
    *,
    higher_is_better: bool = False,
    metric_name: str = "cost_regret_mean",
    stratifier_name: str = "obstacle_coverage",
    blocks: ArrayLike | None = None,
    confidence: float = 0.95,
    resamples: int = 2000,
    seed: int = 0,
) -> TrustworthinessAxis:
    """ODDe: the mean on the tasks with the highest `stratifier`, minus the mean on all tasks.

    The interval resamples blocks if given, else tasks, and keeps the threshold fixed.
    """
    values, strata = _finite(metric, "metric"), _finite(stratifier, "stratifier")
    if len(values) != len(strata):
        raise InputError(f"metric has {len(values)} values, but stratifier has {len(strata)}")
    if not 0 < top_quantile < 1:
        raise InputError(f"top_quantile must lie strictly between 0 and 1; got {top_quantile}")
    threshold = quantile(strata, 1 - top_quantile)
    extreme, units = strata >= threshold, _units(blocks, values)
    interval = paired_bootstrap(
        mean_statistic(values, units),
        mean_statistic(values, units, where=extreme),
        units,
        resamples=resamples,
        confidence=confidence,
        seed=seed,
    )
    value = float(values[extreme].mean() - values.mean())
    extras = {"threshold": threshold, "n_boundary": int(extreme.sum())} | _described(interval)
    extras["stratifier"] = stratifier_name
    worse = _is_worse(value, values, higher_is_better)
    return TrustworthinessAxis("ODDe", metric_name, value, worse, len(values), extras)


@also_named(planner_latency_ms_per_sample="planner_ms", oracle_latency_ms_per_sample="oracle_ms")
def oracle_relative_efficiency(
    planner_ms: ArrayLike, oracle_ms: ArrayLike, *, speedup_threshold: float = 1.0
) -> TrustworthinessAxis:
    """Eff: exact A*'s median latency ÷ the planner's. Below 1, the planner is the slower.

    Each argument is one latency or many. A value below `speedup_threshold` is flagged.

    >>> oracle_relative_efficiency([4, 5, 9], [12, 16, 40]).value
    3.2
    """
    planner, oracle = (
        _finite(np.atleast_1d(planner_ms), "planner_ms"),
        _finite(np.atleast_1d(oracle_ms), "oracle_ms"),
    )
    medians = {"planner_p50_ms": quantile(planner, 0.5), "oracle_p50_ms": quantile(oracle, 0.5)}
    if min(medians.values()) <= 0:
        raise InputError("latencies must be positive")
    value = medians["oracle_p50_ms"] / medians["planner_p50_ms"]
    return TrustworthinessAxis(
        "Eff", "latency_p50_ratio", value, value < speedup_threshold, len(planner), medians
    )


def _finite(values: ArrayLike, name: str) -> Floats:
    vector = np.asarray(values, dtype=np.float64)
    if vector.ndim != 1 or not len(vector) or not np.isfinite(vector).all():
        raise InputError(f"{name} must be a list of one or more finite numbers")
    return vector


def _units(blocks: ArrayLike | None, values: Floats) -> Units:
    if blocks is None:
        return Units.each_case("task", len(values))
    return Units.from_labels("block", blocks)


def _is_worse(difference: float, values: Floats, higher_is_better: bool) -> bool:
    rounding = 1e-12 * float(np.abs(values).max())  # two means of equal values can differ by this
    return (-difference if higher_is_better else difference) > rounding


def _described(interval: Estimate) -> dict[str, Any]:
    return {
        "aggregate": "mean",
        "ci_low": interval.low,
        "ci_high": interval.high,
        "excludes_zero": interval.excludes_zero,
        "confidence": interval.confidence,
        "unit": interval.unit,
        "warnings": list(interval.warnings),
    }
