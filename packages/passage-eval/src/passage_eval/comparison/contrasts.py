"""Differences beside the six primary metrics: regret, latency, legality, and shared tasks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from evalcore.schemas import Estimate
from evalcore.stats import Statistic, Units, mean_statistic, quantile_statistic
from passage_eval.comparison.matching import SeedPairs
from passage_eval.comparison.records import Contrast, IntervalStatus
from passage_eval.comparison.resampling import Resampling, one_block
from passage_eval.comparison.scored_run import ScoredSeed
from passage_eval.contracts import Mask

_AGGREGATES: dict[str, Callable[..., Statistic]] = {
    "mean": mean_statistic,
    "median": partial(quantile_statistic, q=0.5),
    "p90": partial(quantile_statistic, q=0.9),
}


def secondary_contrasts(
    pairs: SeedPairs, blocks: Units | None, resampling: Resampling, *, with_latency: bool
) -> dict[str, Contrast]:
    units = blocks or one_block(len(pairs[0][0].latency_ms))
    per_seed: dict[str, list[Statistic]] = {}
    for a, b in pairs:
        shared = a.tasks["valid_path"] & b.tasks["valid_path"]
        ours, theirs = (dict(_statistics(seed, units, shared, with_latency)) for seed in (a, b))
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
