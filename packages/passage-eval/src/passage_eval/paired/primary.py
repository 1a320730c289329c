"""The comparison of two planners on all six primary metrics."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats import Statistic, Units, swap_test
from evalcore.stats.swap import SwapMethod
from passage_eval.contracts import DEFAULT_SEEDS, Floats
from passage_eval.paired.decision import (
    HolmBonferroniResult,
    PairwiseDecision,
    decide_pairwise,
    holm_bonferroni,
)
from passage_eval.paired.deltas import Aggregates, BlockDraws, BootstrapDelta
from passage_eval.paired.pairing import BySeed, paired_columns
from passage_eval.pooling import PRIMARY_METRICS, Columns, MetricFamily, PerTask, metric_statistic

SWAP_TEST = "block_randomization"
"""The `paired_test` to declare with the p-values of `block_randomization_p_values`."""

SWAP_TEST_ASSUMPTIONS = (
    "Blocks are independent, and if the planners do not differ, their results in a block are "
    "exchangeable, jointly over the seeds."
)
"""The `test_assumptions` to declare with them."""

_NAMES = [name for name, _, _ in PRIMARY_METRICS]


@dataclass(frozen=True)
class PrimaryComparison:
    """A against B on the six primary metrics. Each mapping is keyed by metric.

    Attributes:
        votes: `win_a`, `win_b` or `tie`.
        inference_status: `available`; `incomplete` if a p-value or an interval is NaN; or
            `test_not_provided`, when every metric ties for want of p-values.
    """

    deltas: dict[str, BootstrapDelta]
    holm: dict[str, HolmBonferroniResult]
    votes: dict[str, str]
    decision: PairwiseDecision
    inference_status: str
    paired_test: str | None
    test_assumptions: str | None
    alpha: float

    def to_dict(self) -> dict[str, Any]:
        """The fields, as nested dicts."""
        return asdict(self)


def compare_primary_metrics(
    per_sample_a_by_seed: BySeed[PerTask],
    per_sample_b_by_seed: BySeed[PerTask],
    *,
    blocks: ArrayLike,
    n_bootstrap: int = 10_000,
    alpha: float = 0.05,
    seed: int = 1234,
    p_values: Mapping[str, float] | None = None,
    paired_test: str | None = None,
    test_assumptions: str | None = None,
    seeds: Sequence[int] = DEFAULT_SEEDS,
) -> PrimaryComparison:
    """Aggregates the six aggregates on block draws shared by planners, seeds and metrics.

    Each seed maps `task_id`, `regret`, `assd`, `h95`, `success`, `obstacle_violation` and
    `valid_path` to arrays in one shared order. Geometry uses each planner's own valid routes.

    No metric can win without `p_values`, which must cover all six and come with the name of
    their test and its assumptions; `block_randomization_p_values` provides them.
    """
    pairs, units = paired_columns(per_sample_a_by_seed, per_sample_b_by_seed, blocks, seeds)
    holm = holm_bonferroni(_declared(p_values, paired_test, test_assumptions), alpha=alpha)
    block_draws = BlockDraws(units, n_bootstrap, alpha, seed)
    deltas = {}
    for name, family, higher_is_better in PRIMARY_METRICS:
        contrasts = {
            training_seed: Aggregates(
                metric_statistic(name, a, units),
                metric_statistic(name, b, units),
                n_a=_used(a, family),
                n_b=_used(b, family),
            )
            for training_seed, (a, b) in zip(seeds, pairs, strict=True)
        }
        deltas[name], _ = block_draws.delta(name, higher_is_better, contrasts)

    decision, votes = decide_pairwise(deltas, holm)
    if p_values is None:
        status = "test_not_provided"
    elif any(math.isnan(holm[name].p_value + deltas[name].ci_low) for name in _NAMES):
        status = "incomplete"
    else:
        status = "available"
    return PrimaryComparison(
        deltas, holm, votes, decision, status, paired_test, test_assumptions, alpha
    )


def block_randomization_p_values(
    per_sample_a_by_seed: BySeed[PerTask],
    per_sample_b_by_seed: BySeed[PerTask],
    *,
    blocks: ArrayLike,
    method: SwapMethod = "monte_carlo",
    permutations: int = 10_000,
    seed: int = 1234,
    seeds: Sequence[int] = DEFAULT_SEEDS,
) -> dict[str, float]:
    """Two-sided p-values from swapping A and B within whole blocks, alike for all seeds.

    `exact` tries every swap of up to 16 blocks; `auto` does so where that is no more work than
    `permutations` random ones. Geometry gets NaN if a swap could leave a side no valid route.
    """
    pairs, units = paired_columns(per_sample_a_by_seed, per_sample_b_by_seed, blocks, seeds)
    geometry_is_defined = all(
        np.minimum(units.totals(a["valid_path"]), units.totals(b["valid_path"])).any()
        for a, b in pairs
    )
    joined = [{key: np.concatenate([a[key], b[key]]) for key in a} for a, b in pairs]
    p_values = dict.fromkeys(_NAMES, math.nan)
    for name, family, _ in PRIMARY_METRICS:
        if family is not MetricFamily.GEOMETRIC or geometry_is_defined:
            contrast = _swapped_difference(name, joined, units)
            found = swap_test(contrast, units, method=method, resamples=permutations, seed=seed)
            p_values[name] = found.item()
    return p_values


def _swapped_difference(name: str, joined: Sequence[Columns], units: Units) -> Statistic:
    """A − B after swaps. Each seed's `joined` arrays hold A's tasks, then B's."""
    statistics = [metric_statistic(name, arrays, units.doubled()) for arrays in joined]

    def difference(swaps: Floats) -> Floats:
        as_a, as_b = np.hstack([1 - swaps, swaps]), np.hstack([swaps, 1 - swaps])
        return np.asarray(np.mean([each(as_a) - each(as_b) for each in statistics], axis=0))

    return difference


def _used(columns: Columns, family: MetricFamily) -> int:
    valid = columns["valid_path"]
    return int(valid.sum()) if family is MetricFamily.GEOMETRIC else len(valid)


def _declared(
    p_values: Mapping[str, float] | None, test: str | None, assumptions: str | None
) -> dict[str, float]:
    if p_values is None:
        return dict.fromkeys(_NAMES, math.nan)
    if not (test and assumptions):
        raise ValueError("p_values need paired_test and test_assumptions, to say what they test")
    if set(p_values) != set(_NAMES):
        raise ValueError(f"p_values must be for exactly {', '.join(_NAMES)}; NaN is allowed")
    return {name: p_values[name] for name in _NAMES}
