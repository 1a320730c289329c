"""How the protocol resamples blocks, and its differences that do not vote."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import msgspec
import numpy as np

from evalcore.schemas import Estimate
from evalcore.stats import Statistic, Units, bootstrap, mean_statistic, quantile_statistic
from passage_eval.comparison.records import Contrast, IntervalStatus
from passage_eval.comparison.runs import ScoredSeed, SeedPairs, one_block
from passage_eval.errors import InputError
from passage_eval.limits import MAX_RESAMPLES
from passage_eval.pooling.totals import metric_statistic
from passage_eval.records import Mask
from passage_eval.scoring.metrics import Metric

_AGGREGATES: dict[str, Callable[..., Statistic]] = {
    "mean": mean_statistic,
    "median": partial(quantile_statistic, q=0.5),
    "p90": partial(quantile_statistic, q=0.9),
}


@dataclass(frozen=True)
class Resampling:
    """How blocks are drawn and swapped."""

    resamples: int = 10_000
    seed: int = 1234
    confidence: float = 0.95
    swap_test: Literal["monte_carlo", "exact"] = "monte_carlo"

    def __post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise InputError(
                f"confidence must lie between 0 and 1, like 0.95; got {self.confidence}"
            )
        if not 1 <= self.resamples <= MAX_RESAMPLES:
            raise InputError(f"resamples must be from 1 to {MAX_RESAMPLES:,}; got {self.resamples}")

    @property
    def alpha(self) -> float:
        return round(1 - self.confidence, 12)

    def estimate(self, per_seed: Sequence[Statistic], blocks: Units) -> Estimate:
        """Seeds are averaged inside each draw. Warnings are left to the comparison's notes."""
        estimate = bootstrap(
            lambda weights: np.mean([statistic(weights) for statistic in per_seed], axis=0),
            blocks,
            resamples=self.resamples,
            confidence=self.confidence,
            seed=self.seed,
        )
        return msgspec.structs.replace(estimate, warnings=())


def secondary_contrasts(
    pairs: SeedPairs,
    blocks: Units | None,
    resampling: Resampling,
    metrics: Sequence[Metric],
    *,
    with_latency: bool,
) -> dict[str, Contrast]:
    units = blocks or one_block(len(pairs[0][0].latency_ms))
    per_seed: dict[str, list[Statistic]] = {}
    for a, b in pairs:
        shared = a.tasks["valid_path"] & b.tasks["valid_path"]
        ours, theirs = (dict(_statistics(seed, units, shared, with_latency)) for seed in (a, b))
        for metric in metrics:
            ours[metric.name] = metric_statistic(metric, a.tasks, units)
            theirs[metric.name] = metric_statistic(metric, b.tasks, units)
        for name in ours:
            per_seed.setdefault(name, []).append(_minus(ours[name], theirs[name]))
    estimates = {name: resampling.estimate(each, units) for name, each in per_seed.items()}
    return {
        name: Contrast(status=_status(estimate, blocks), difference=estimate)
        for name, estimate in estimates.items()
    }


def _statistics(
    seed: ScoredSeed, units: Units, shared: Mask, with_latency: bool
) -> Iterator[tuple[str, Statistic]]:
    for name, aggregate in _AGGREGATES.items():
        yield f"regret_{name}", aggregate(seed.tasks["regret"], units)
    if with_latency:
        requests = replace(units, index=np.repeat(units.index, seed.latency_ms.shape[1]))
        for name, aggregate in _AGGREGATES.items():
            yield f"latency_ms_{name}", aggregate(seed.latency_ms.ravel(), requests)
    yield "legal_route_rate", mean_statistic(seed.tasks["legal_path"], units)
    for column in ("regret", "assd", "h95"):
        yield f"both_valid_{column}_mean", mean_statistic(seed.tasks[column], units, where=shared)


def _minus(first: Statistic, second: Statistic) -> Statistic:
    return lambda weights: first(weights) - second(weights)


def _status(estimate: Estimate, blocks: Units | None) -> IntervalStatus:
    if estimate.value is None:
        return "empty"
    if blocks is None:
        return "unknown_geographic_blocks"
    return "insufficient_blocks" if estimate.low is None else "estimated"
