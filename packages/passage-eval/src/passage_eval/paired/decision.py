"""From intervals and p-values to votes, and from votes to one decision."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from evalcore.stats import holm as holm_adjusted
from passage_eval.paired.deltas import BootstrapDelta, check_alpha
from passage_eval.pooling import PRIMARY_METRICS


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
    if "tie" in cast or len(votes) < len(PRIMARY_METRICS):
        return PairwiseDecision.PARTIAL_EVIDENCE, votes
    if "win_a" in cast:
        return PairwiseDecision.PARETO_DOMINANT_A, votes
    return PairwiseDecision.PARETO_DOMINANT_B, votes
