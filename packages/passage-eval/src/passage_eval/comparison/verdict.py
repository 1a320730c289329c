"""The verdict on one pair of runs, and what puts a decision out of reach."""

import math
from collections.abc import Iterator
from typing import Any

import msgspec

from evalcore.gates import Gate
from evalcore.schemas import Estimate
from passage_eval.comparison import primary
from passage_eval.comparison.checks import GateRule, seed_aware_checks
from passage_eval.comparison.deltas import BootstrapDelta
from passage_eval.comparison.records import MetricVerdict, Pair
from passage_eval.comparison.resampling import Resampling, secondary_contrasts
from passage_eval.comparison.runs import (
    ScoredRun,
    SeedPairs,
    latency_obstacle,
    one_block,
    pair_seeds,
)
from passage_eval.errors import InputError
from passage_eval.io.folders import seed_name
from passage_eval.scoring.metrics import PRIMARY

_PROTOCOL = "By PASSAGE's protocol, which is a separate test,"


def judge_pair(
    a: ScoredRun, b: ScoredRun, names: tuple[str, str], resampling: Resampling, rule: GateRule
) -> Pair:
    """The seed-aware checks and the protocol's decision, in one sentence and in that order."""
    pair = _by_protocol(a, b, names, resampling)
    ends = {
        name: (each.difference.low, each.difference.high) for name, each in pair.metrics.items()
    }
    checks = seed_aware_checks(
        [seed.tasks for seed in a.seeds],
        [seed.tasks for seed in b.seeds],
        a.blocks or one_block(len(a.sample_ids)),
        {name: (high or 0.0) - (low or 0.0) for name, (low, high) in ends.items()},
        resampling.confidence,
        rule,
    )
    headline = Gate(checks, baseline=pair.a, candidate=pair.b).headline()
    return msgspec.structs.replace(pair, checks=checks, sentence=f"{headline} {pair.sentence}")


def _by_protocol(
    a: ScoredRun, b: ScoredRun, names: tuple[str, str], resampling: Resampling
) -> Pair:
    pairs, blocks, obstacle = pair_seeds(a, b), a.blocks, latency_obstacle(a, b)
    notes = [f"Latency is not compared: {obstacle}."] if obstacle else []
    if a.manifest.spec.limits() != b.manifest.spec.limits():
        notes.append(f"The budgets differ: ({_budget(a)}) against ({_budget(b)}).")
    if a.manifest.spec.has_lines != b.manifest.spec.has_lines:
        notes.append(
            f"Only {names[b.manifest.spec.has_lines]} returns lines. A line is scored by the "
            "cheapest cells along it, which lowers its extra cost a little."
        )
    others = [metric for metric in a.metrics if not metric.family and metric in b.metrics]
    pair = Pair(
        a=names[0],
        b=names[1],
        decision=None,
        sentence=f"{_PROTOCOL} the data cannot support a verdict: it takes at least two blocks.",
        inference_status="test_not_provided" if blocks is None else "insufficient_blocks",
        paired_test=None,
        test_assumptions=None,
        metrics={},
        contrasts=secondary_contrasts(pairs, blocks, resampling, others, with_latency=not obstacle),
        notes=notes,
    )
    if blocks is None or blocks.count < 2:
        return pair
    labels, shortfall = _seed_labels(pairs, a), _shortfall(blocks.count, resampling)
    result = _six_metrics(pairs, a, resampling)
    metrics = {
        each.name: _metric_verdict(result, each.name, labels, blocks.count, resampling.confidence)
        for each in PRIMARY
    }
    return msgspec.structs.replace(
        pair,
        decision=str(result.decision),
        sentence=f"{_PROTOCOL} {_finding(metrics, names, shortfall)}.",
        inference_status="insufficient_blocks" if shortfall else result.inference_status,
        paired_test=result.paired_test,
        test_assumptions=result.test_assumptions,
        metrics=metrics,
        notes=[*_limits_of_the_test(pairs, metrics), *notes],
    )


def _six_metrics(
    pairs: SeedPairs, run: ScoredRun, resampling: Resampling
) -> primary.PrimaryComparison:
    ours, theirs = ({n: pair[side].tasks for n, pair in enumerate(pairs)} for side in (0, 1))
    shared: dict[str, Any] = {
        "blocks": run.block_ids,
        "seed": resampling.seed,
        "seeds": tuple(ours),
    }
    try:
        p_values = primary.block_randomization_p_values(
            ours, theirs, method=resampling.swap_test, permutations=resampling.resamples, **shared
        )
    except ValueError as error:
        raise InputError(f"{run.folder}: {error}") from error
    return primary.compare_primary_metrics(
        ours,
        theirs,
        n_bootstrap=resampling.resamples,
        alpha=resampling.alpha,
        p_values=p_values,
        paired_test=primary.SWAP_TEST,
        test_assumptions=primary.SWAP_TEST_ASSUMPTIONS,
        **shared,
    )


def _seed_labels(pairs: SeedPairs, a: ScoredRun) -> list[str]:
    """Each pair's seed, taken from the run that has several."""
    side = 0 if len(a.seeds) == len(pairs) else 1
    return [seed_name(pair[side].manifest.seed) for pair in pairs]


def _metric_verdict(
    result: primary.PrimaryComparison, name: str, seeds: list[str], n_blocks: int, confidence: float
) -> MetricVerdict:
    def estimate(delta: BootstrapDelta) -> Estimate:
        return Estimate(
            value=_defined(delta.delta),
            low=_defined(delta.ci_low),
            high=_defined(delta.ci_high),
            confidence=confidence,
            method="percentile_bootstrap",
            unit="block",
            n_units=n_blocks,
        )

    delta, test = result.deltas[name], result.holm[name]
    vote: Any = result.votes[name]
    return MetricVerdict(
        difference=estimate(delta),
        per_seed={seed: estimate(delta.per_seed[n]) for n, seed in enumerate(seeds)},
        n_a=delta.n_a or 0,
        n_b=delta.n_b or 0,
        p_value=_defined(test.p_value),
        p_adjusted=_defined(test.p_adjusted),
        rejected=test.rejected,
        vote=vote,
    )


def _finding(metrics: dict[str, MetricVerdict], names: tuple[str, str], shortfall: str) -> str:
    wins = [[m.label for m in PRIMARY if metrics[m.name].vote == v] for v in ("win_a", "win_b")]
    claims = [
        f"{name} is better on {'all six metrics' if len(won) == len(metrics) else _listed(won)}"
        for name, won in zip(names, wins, strict=True)
        if won
    ]
    if len(claims) == 2:
        return f"there is a trade-off: {claims[0]}; {claims[1]}"
    if claims:
        return claims[0]
    return (
        f"the data cannot support a verdict: {shortfall}" if shortfall else "no metric has a winner"
    )


def _listed(labels: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))


def _shortfall(n_blocks: int, resampling: Resampling) -> str:
    """Why no p-value could pass Holm's first step; empty if one could."""
    threshold = resampling.alpha / len(PRIMARY)
    # Swapping every block only flips the sign, so two of the 2^K swaps are always as extreme.
    blocks_needed = math.ceil(math.log2(2 / threshold)) if threshold else math.inf
    if n_blocks < blocks_needed:
        return (
            f"with {n_blocks} blocks the swap test can never pass Holm's correction; "
            f"it takes {blocks_needed}"
        )
    if resampling.swap_test == "monte_carlo" and 1 / (resampling.resamples + 1) > threshold:
        return f"{resampling.resamples} resamples can never pass Holm's correction; use more"
    return ""


def _limits_of_the_test(pairs: SeedPairs, metrics: dict[str, MetricVerdict]) -> Iterator[str]:
    tasks = [seed.tasks for pair in pairs for seed in pair]
    if all(each["success"].all() for each in tasks):
        yield (
            "Both planners are always legal, so they tie on both rates, "
            "and neither can win all six metrics of the protocol."
        )
    elif not any(each["obstacle_violation"].any() for each in tasks):
        yield "Neither planner hits an obstacle, so neither can win all six protocol votes."
    if undefined := [each.label for each in PRIMARY if _is_untested(metrics[each.name])]:
        yield f"Too few valid routes to test {_listed(undefined)}; that counts as a tie."


def _is_untested(metric: MetricVerdict) -> bool:
    return metric.p_value is None or metric.difference.low is None


def _budget(run: ScoredRun) -> str:
    limits = run.manifest.spec.limits().to_dict()
    return ", ".join(f"{key} {limit:g}" for key, limit in limits.items() if limit) or "none"


def _defined(value: float) -> float | None:
    return value if math.isfinite(value) else None
