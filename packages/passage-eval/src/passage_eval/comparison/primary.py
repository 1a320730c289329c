"""PASSAGE's protocol on the six primary metrics: the swap test, Holm, votes and a decision."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evalcore.schemas import Check
from evalcore.stats import Statistic, Units, swap_test
from evalcore.stats import holm as holm_adjusted
from evalcore.stats.swap import SwapMethod
from evalcore.storage import to_jsonable
from passage_eval.comparison.checks import seed_aware_checks
from passage_eval.comparison.deltas import (
    Aggregates,
    BlockDraws,
    BootstrapDelta,
    BySeed,
    check_alpha,
    paired_columns,
)
from passage_eval.pooling.totals import Columns, PerTask, counted, metric_statistic
from passage_eval.records import DEFAULT_SEEDS, Floats
from passage_eval.scoring.metrics import PRIMARY, Metric, MetricFamily

SWAP_TEST = "block_randomization"
"""The `paired_test` to declare with the p-values of `block_randomization_p_values`."""

SWAP_TEST_ASSUMPTIONS = (
    "Blocks are independent, and if the planners do not differ, their results in a block are "
    "exchangeable, jointly over the seeds."
)
"""The `test_assumptions` to declare with them."""

_NAMES = [metric.name for metric in PRIMARY]


class PairwiseDecision(StrEnum):
    """What the votes show. `indistinguishable` is no demonstrated difference, not equivalence."""

    PARETO_DOMINANT_A = "pareto_dominant_a"
    PARETO_DOMINANT_B = "pareto_dominant_b"
    TRADE_OFF = "trade_off"
    PARTIAL_EVIDENCE = "partial_evidence"
    INDISTINGUISHABLE = "indistinguishable"


@dataclass(frozen=True)
class HolmBonferroniResult:
    """One metric's p-value, before and after correcting for the whole family."""

    metric: str
    p_value: float
    p_adjusted: float
    rejected: bool


def holm_bonferroni(
    p_values: Mapping[str, float], *, alpha: float = 0.05
) -> dict[str, HolmBonferroniResult]:
    """Holm's correction. A NaN counts in the family, stays NaN and is never rejected.

    >>> holm_bonferroni({"regret": 0.001, "assd": float("nan")})["regret"]
    HolmBonferroniResult(metric='regret', p_value=0.001, p_adjusted=0.002, rejected=True)
    """
    check_alpha(alpha)
    raw = np.array(list(p_values.values()), dtype=np.float64)
    return {
        metric: HolmBonferroniResult(metric, p, adjusted, adjusted <= alpha)
        for metric, p, adjusted in zip(
            p_values, raw.tolist(), holm_adjusted(raw).tolist(), strict=True
        )
    }


def decide_pairwise(
    deltas: Mapping[str, BootstrapDelta] | Iterable[BootstrapDelta],
    holm: Mapping[str, HolmBonferroniResult] | None = None,
) -> tuple[PairwiseDecision, dict[str, str]]:
    """The decision, and each metric's vote: `win_a`, `win_b` or `tie`.

    A metric votes for a side if its interval excludes zero and `holm`, when given, rejects.
    Dominance takes a win on every metric, and at least six of them.
    """
    named = deltas if isinstance(deltas, Mapping) else {delta.metric: delta for delta in deltas}
    if holm is not None and (untested := [metric for metric in named if metric not in holm]):
        raise ValueError(f"holm has no result for {', '.join(untested)}")
    votes = dict.fromkeys(named, "tie")
    for metric, delta in named.items():
        if delta.excludes_zero and (holm is None or holm[metric].rejected):
            votes[metric] = "win_a" if delta.favours_a else "win_b"

    cast = set(votes.values())
    if {"win_a", "win_b"} <= cast:
        return PairwiseDecision.TRADE_OFF, votes
    if cast <= {"tie"}:
        return PairwiseDecision.INDISTINGUISHABLE, votes
    if "tie" in cast or len(votes) < len(PRIMARY):
        return PairwiseDecision.PARTIAL_EVIDENCE, votes
    if "win_a" in cast:
        return PairwiseDecision.PARETO_DOMINANT_A, votes
    return PairwiseDecision.PARETO_DOMINANT_B, votes


@dataclass(frozen=True)
class PrimaryComparison:
    """A against B on the six primary metrics. Each mapping is keyed by metric.

    Attributes:
        votes: `win_a`, `win_b` or `tie`.
        inference_status: `available`; `incomplete` if a p-value or an interval is NaN; or
            `test_not_provided`, when every metric ties for want of p-values.
        checks: The seed-aware verdict on each metric, with A as the baseline. It needs no
            p-values, and unlike the votes it allows for the luck of training.
    """

    deltas: dict[str, BootstrapDelta]
    holm: dict[str, HolmBonferroniResult]
    votes: dict[str, str]
    decision: PairwiseDecision
    inference_status: str
    paired_test: str | None
    test_assumptions: str | None
    alpha: float
    checks: list[Check] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The fields, as nested dicts."""
        return asdict(self) | {"checks": to_jsonable(self.checks)}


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
    """Compare the six primary metrics on block draws shared by planners, seeds and metrics.

    Each seed maps `task_id`, `regret`, `assd`, `h95`, `success`, `obstacle_violation` and
    `valid_path` to arrays in one shared order. Geometry uses each planner's own valid routes.

    No metric can win without `p_values`, which must cover all six and come with the name of
    their test and its assumptions; `block_randomization_p_values` provides them.
    """
    pairs, units = paired_columns(per_sample_a_by_seed, per_sample_b_by_seed, blocks, seeds)
    holm = holm_bonferroni(_declared(p_values, paired_test, test_assumptions), alpha=alpha)
    block_draws = BlockDraws(units, n_bootstrap, alpha, seed)
    deltas = {}
    for metric in PRIMARY:
        contrasts = {
            training_seed: Aggregates(
                metric_statistic(metric, a, units),
                metric_statistic(metric, b, units),
                n_a=int(counted(metric, a)[1].sum()),
                n_b=int(counted(metric, b)[1].sum()),
            )
            for training_seed, (a, b) in zip(seeds, pairs, strict=True)
        }
        deltas[metric.name], _ = block_draws.delta(metric.name, metric.higher_is_better, contrasts)

    decision, votes = decide_pairwise(deltas, holm)
    if p_values is None:
        status = "test_not_provided"
    elif any(math.isnan(holm[name].p_value + deltas[name].ci_low) for name in _NAMES):
        status = "incomplete"
    else:
        status = "available"
    widths = {name: delta.ci_high - delta.ci_low for name, delta in deltas.items()}
    of_a, of_b = zip(*pairs, strict=True)
    checks = seed_aware_checks(of_a, of_b, units, widths, round(1 - alpha, 12))
    return PrimaryComparison(
        deltas, holm, votes, decision, status, paired_test, test_assumptions, alpha, checks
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
    for metric in PRIMARY:
        if metric.family is not MetricFamily.GEOMETRIC or geometry_is_defined:
            contrast = _swapped_difference(metric, joined, units)
            found = swap_test(contrast, units, method=method, resamples=permutations, seed=seed)
            p_values[metric.name] = found.item()
    return p_values


def _swapped_difference(metric: Metric, joined: Sequence[Columns], units: Units) -> Statistic:
    """A − B after swaps. Each seed's `joined` arrays hold A's tasks, then B's."""
    statistics = [metric_statistic(metric, arrays, units.doubled()) for arrays in joined]

    def difference(swaps: Floats) -> Floats:
        as_a, as_b = np.hstack([1 - swaps, swaps]), np.hstack([swaps, 1 - swaps])
        return np.asarray(np.mean([each(as_a) - each(as_b) for each in statistics], axis=0))

    return difference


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
