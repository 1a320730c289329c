"""passage-eval: intervals of extra cost, and the seed-aware verdict on trained planners."""

import math
from functools import partial
from statistics import NormalDist

import numpy as np

from evalcore.stats import Units, estimate
from passage_eval import DEFAULT_SEEDS, compare_primary_metrics
from passage_eval.pooling.totals import metric_sample
from passage_eval.scoring.metrics import PRIMARY
from scripts.calibration.scenario import Bound, Scenario

DRAWS = 300  # of the bootstrap, which gives the spread of the two quantiles


def quantile_trial(n_blocks, rng):
    """The two intervals of one planner, made as `compare` makes them from per-task arrays."""
    regret = np.exp(rng.normal(0, 0.7, (n_blocks, 1)) + rng.normal(0, 0.7, (n_blocks, 10)))
    blocks, values = Units.from_labels("block", np.repeat(range(n_blocks), 10)), []
    for metric in PRIMARY[:2]:
        found = estimate(metric_sample(metric, [{"regret": regret.ravel()}], blocks))
        truth = math.exp(NormalDist(0, 0.7 * math.sqrt(2)).inv_cdf(metric.pooling.quantile))
        values += [found.low <= truth <= found.high, found.high - found.low]
    return values


def planner_outcomes(n_blocks, size, luck, shift, rng):
    blocks, count = np.repeat(range(n_blocks), size), n_blocks * size
    shared = rng.normal(0, 0.4, n_blocks)[blocks] + rng.normal(0, 0.5, count)

    def seed_arrays(level):
        z = level + rng.normal(0, luck) + rng.normal(0, 0.4, count)
        valid = rng.random(count) >= 0.02
        assd, h95 = (times * np.exp(z / 2 + rng.normal(0, 0.3, count)) for times in (2, 5))
        return {
            "task_id": np.arange(count),
            "regret": np.where(valid, 0.05 * np.exp(z), 999_999),
            "assd": assd,
            "h95": h95,
            "success": valid,
            "valid_path": valid,
            "obstacle_violation": ~valid,
        }

    levels = (shared + rng.normal(0, 0.15, n_blocks)[blocks] + each for each in (0, shift))
    a, b = ({seed: seed_arrays(level) for seed in DEFAULT_SEEDS} for level in levels)
    checks = compare_primary_metrics(a, b, blocks=blocks, n_bootstrap=DRAWS).checks
    return {check.outcome.value for check in checks}


def planner_trial(n_blocks, size, luck, rng):
    same, worse = (planner_outcomes(n_blocks, size, luck, shift, rng) for shift in (0, 0.6))
    return [bool(same & {"better", "worse"}), "worse" in worse]


SCENARIOS = [
    *(
        Scenario(
            f"Median and 90th percentile of extra cost, {n_blocks} blocks of 10 tasks",
            partial(quantile_trial, n_blocks),
            [
                Bound("median: covers the truth", at_least=0.93),
                Bound("median: median width", at_most=median_width, of="median"),
                Bound("90th percentile: covers the truth", at_least=0.90),
                Bound("90th percentile: median width", at_most=p90_width, of="median"),
            ],
            trials=2000,
            quick_trials=300,
        )
        for n_blocks, median_width, p90_width in ((5, 2.5, 7.5), (8, 1.6, 6.5), (15, 1.1, 4.5))
    ),
    *(
        Scenario(
            f"Two planners with 3 seeds, {n_blocks} blocks of {size} tasks, training luck {luck}",
            partial(planner_trial, n_blocks, size, luck),
            [
                Bound("same recipe: says better or worse", at_most=0.06),
                Bound("extra cost 82% higher: says worse", at_least=power),
            ],
            trials=400,
            quick_trials=quick,
        )
        for n_blocks, size, luck, power, quick in (
            (40, 10, 0.1, 0.8, 0),
            (40, 10, 0.2, 0.3, 40),
            (150, 6, 0.1, 0.8, 0),
        )
    ),
]
