"""From per-sample values to one result per metric."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from evalcore.stats import Units, bootstrap_draws, mean_statistic, percentile_estimate
from robometrics._version import __version__
from robometrics.errors import EvaluationInputError
from robometrics.limits import MAX_RESAMPLES
from robometrics.results import EvaluationResult, MetricResult, Samples
from robometrics.results.metric import AVERAGED_OVER, meets_threshold, name_suggests_higher
from robometrics.results.provenance import record_provenance
from robometrics.results.samples import INFINITE_SAMPLES, samples_metadata
from robometrics.schemas.arrays import Floats

_FEWEST_RESAMPLES = 100


@dataclass
class SampleScores:
    """One metric on every sample of a dataset.

    Attributes:
        values: One per sample; NaN where it failed, was skipped or is undefined.
        traits: Metadata to carry into the result, such as `higher_is_better`.
        errors: Why samples failed, by position.
        skipped: The positions of samples to which the metric does not apply.
        verdicts: The verdicts of the samples that have their own.
    """

    name: str
    values: Floats
    unit: str = ""
    traits: Mapping[str, Any] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)
    skipped: list[int] = field(default_factory=list)
    verdicts: list[bool] = field(default_factory=list)


@dataclass(frozen=True)
class Bootstrap:
    """How to draw percentile intervals. Without `resamples`, none is drawn.

    Attributes:
        per_metric: Start the generator afresh for each metric, instead of sharing one.
    """

    resamples: int | None
    alpha: float = 0.05
    seed: int | None = 0
    per_metric: bool = False

    def __post_init__(self) -> None:
        if not (self.resamples is None or _is_count(self.resamples, _FEWEST_RESAMPLES)):
            raise EvaluationInputError(
                f"bootstrap_ci must be a whole number of at least {_FEWEST_RESAMPLES} resamples; "
                f"got {self.resamples!r}"
            )
        if self.resamples is not None and self.resamples > MAX_RESAMPLES:
            raise EvaluationInputError(
                f"resamples must be at most {MAX_RESAMPLES:,}; got {self.resamples}"
            )
        if not (isinstance(self.alpha, Real) and 0 < float(self.alpha) < 0.5):
            raise EvaluationInputError(f"ci_alpha must lie between 0 and 0.5; got {self.alpha!r}")
        if not (self.seed is None or _is_count(self.seed, 0)):
            raise EvaluationInputError(
                f"bootstrap_seed must be None or a whole number from 0; got {self.seed!r}"
            )


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def pool_dataset(
    scores: Sequence[SampleScores],
    samples: Samples,
    *,
    thresholds: Mapping[str, float] | None = None,
    bootstrap: Bootstrap | None = None,
    settings: Mapping[str, Any] | None = None,
    fingerprints: Mapping[str, str] | None = None,
) -> EvaluationResult:
    """The result of a dataset: each metric's mean, verdict and interval, and the run's metadata."""
    results = [
        pool_metric(metric, (thresholds or {}).get(metric.name), samples) for metric in scores
    ]
    seed = None
    if bootstrap is not None and bootstrap.resamples is not None:
        seed = bootstrap.seed
        shared = np.random.default_rng(seed)
        for result, metric in zip(results, scores, strict=True):
            rng = np.random.default_rng(seed) if bootstrap.per_metric else shared
            interval = _interval(metric.values, samples, bootstrap.resamples, bootstrap.alpha, rng)
            result.metadata |= {**interval, "bootstrap_seed": seed}
    version = 2 if any(AVERAGED_OVER in metric.traits for metric in scores) else 1
    metadata = {
        "robometrics_version": __version__,
        "categories": [],
        "dataset": True,
        "bootstrap_seed": seed,
        **samples_metadata(samples),
        "provenance": record_provenance(settings, fingerprints, version),
    }
    return EvaluationResult(results, metadata)


def pool_metric(
    scores: SampleScores, threshold: float | None = None, samples: Samples | None = None
) -> MetricResult:
    """The mean of the finite samples, with every sample's value in the metadata."""
    values = scores.values
    finite = values[np.isfinite(values)]
    scored = np.delete(values, scores.skipped) if scores.skipped else values
    failed = sorted(scores.errors)
    positions = {
        "skipped_samples": sorted(scores.skipped),
        "error_samples": failed,
        **{key: np.flatnonzero(values == end).tolist() for key, end in INFINITE_SAMPLES.items()},
    }
    metadata = {
        **scores.traits,
        "sample_count": len(values),
        "finite_count": len(finite),
        **_statistics(finite),
        "values": scored.tolist(),
        "errors": [scores.errors[position] for position in failed],
        **{key: listed for key, listed in positions.items() if listed},
    }
    without_finite = math.inf if len(scored) and (scored == math.inf).all() else math.nan
    value = metadata["mean"] if len(finite) else without_finite
    if samples is not None and len(finite) and (label := scores.traits.get(AVERAGED_OVER)):
        parts = Units.from_labels(label, samples.slices[label]).take(np.isfinite(values))
        value = metadata["mean"] = float(parts.means(finite).mean())
    passed = _verdict(scores, value, threshold)
    return MetricResult(scores.name, value, scores.unit, passed, threshold, metadata)


def _statistics(finite: Floats) -> dict[str, float | None]:
    names = ("mean", "std", "min", "max")
    return {name: float(getattr(finite, name)()) if len(finite) else None for name in names}


def _verdict(scores: SampleScores, value: float, threshold: float | None) -> bool | None:
    if threshold is None:
        return (all(scores.verdicts) and not scores.errors) if scores.verdicts else None
    higher = scores.traits.get("higher_is_better", name_suggests_higher(scores.name))
    # The mean leaves out failed and infinitely bad samples, so it cannot vouch for them.
    infinitely_bad = (scores.values == (-math.inf if higher else math.inf)).any()
    return meets_threshold(value, threshold, higher) and not (scores.errors or infinitely_bad)


def _interval(
    values: Floats, samples: Samples, resamples: int, alpha: float, rng: np.random.Generator
) -> dict[str, Any]:
    kept = np.isfinite(values)
    finite = values[kept]
    if len(finite) < 2:
        return {}
    interval: dict[str, Any] = {}
    if samples.groups is None:
        units = Units.each_case("sample", len(finite))
    else:
        units = Units.from_labels(samples.group_unit, np.array(samples.groups)[kept])
    draws = bootstrap_draws(mean_statistic(finite, units), units, resamples=resamples, seed=rng)
    estimate = percentile_estimate(float(finite.mean()), draws, units, confidence=1 - alpha)
    if estimate.low is not None:
        interval |= {"ci_lower": estimate.low, "ci_upper": estimate.high}
        interval |= {"ci_alpha": alpha, "bootstrap_n": resamples}
    if samples.groups is not None:
        interval |= {"ci_unit": units.name, "ci_units": units.count}
        interval |= {"ci_warnings": list(estimate.warnings)}
    return interval
