"""The tables of a comparison, shared by the terminal, Markdown and HTML."""

import math
from collections.abc import Iterable, Sequence

from evalcore.schemas import Estimate
from evalcore.tables import Table, interval_text, p_value_text
from passage_eval.comparison.records import Comparison, Pair, PlannerSummary
from passage_eval.io.folders import seed_name
from passage_eval.records.runs import Failure, Latency, SeriesScore
from passage_eval.scoring.metrics import table_metrics
from passage_eval.trustworthiness import TrustworthinessAxis

READING_GUIDE = (
    "Lower is better, except for success_rate: the share of requests that ended ok, with a legal "
    "route, within budget. A failure has regret 999999. Geometry is over each planner's own valid "
    "routes."
)


def number(value: float | None) -> str:
    """Four significant digits, and no exponent for a censored regret.

    >>> number(0.012345), number(999999.0), number(None)
    ('0.01235', '999999', '-')
    """
    return "-" if value is None or math.isnan(value) else f"{value + 0:{_digits(value)}}"


def interval(estimate: Estimate) -> str:
    return estimate.text(_digits(estimate.value, estimate.low, estimate.high))


def _digits(*values: float | None) -> str:
    return ".0f" if any(abs(value or 0) >= 1000 for value in values) else ".4g"


def cohort_line(comparison: Comparison) -> str:
    cohort = comparison.cohort
    blocks = "unknown" if cohort.n_blocks is None else cohort.n_blocks
    return (
        f"{cohort.n_tasks:,} tasks ({cohort.resolution}x{cohort.resolution}, {cohort.split}, "
        f"{cohort.cost_model}, {cohort.task_variant}). Geographic blocks: {blocks}.\n"
        f"Brackets are {100 * comparison.confidence:g}% intervals from resampling the blocks."
    )


def seed_scores_table(scores: Sequence[SeriesScore]) -> Table:
    rows = [
        [metric.name, *(number(score.metrics.get(metric.name)) for score in scores)]
        for metric in table_metrics()
        if metric.family or any(score.metrics.get(metric.name) is not None for score in scores)
    ]
    rows += [
        [name, *(str(score.metrics[name]) for score in scores)]
        for name in ("n_samples", "n_path_valid")
    ]
    rows += _latency_rows([score.latency for score in scores])
    return Table(["metric", *(f"seed {seed_name(score.seed)}" for score in scores)], rows)


def results_table(planners: Sequence[PlannerSummary]) -> Table:
    rows = [
        [
            name,
            *(interval(each.metrics[name]) if name in each.metrics else "-" for each in planners),
        ]
        for name in dict.fromkeys(name for each in planners for name in each.metrics)
    ]
    rows += [
        ["n_samples", *(str(each.n_samples) for each in planners)],
        ["n_path_valid", *(_listed(each.n_path_valid) for each in planners)],
        ["seeds", *(_listed(each.seeds) or "no training seed" for each in planners)],
        *_latency_rows([each.latency for each in planners]),
    ]
    return Table(["metric", *(each.name for each in planners)], rows)


def conditions_table(planners: Sequence[PlannerSummary]) -> Table:
    header = ["planner", "budget", "control", "statuses", "routes differing between repeats"]
    rows = [
        [
            each.name,
            _listed(f"{key} {limit:g}" for key, limit in each.budget.items()) or "none",
            each.component_control or "-",
            _listed(f"{status} {count}" for status, count in each.status_counts.items()),
            "one repeat"
            if each.routes_differing_between_repeats is None
            else str(each.routes_differing_between_repeats),
        ]
        for each in planners
    ]
    return Table(header, rows)


def failures_table(failures: Iterable[tuple[str, Failure]]) -> Table:
    rows = [
        [name, failure.status, str(failure.count), f"{failure.sample_id}: {failure.reason}"]
        for name, failure in failures
    ]
    return Table(["planner", "status", "requests", "first of its kind"], rows)


def planner_failures_table(planners: Sequence[PlannerSummary]) -> Table:
    return failures_table((each.name, failure) for each in planners for failure in each.failures)


def verdict_table(pair: Pair) -> Table:
    winners = {"win_a": pair.a, "win_b": pair.b, "tie": "tie"}
    rows = [
        [
            name,
            interval(each.difference),
            p_value_text(each.p_value),
            p_value_text(each.p_adjusted),
            winners[each.vote],
        ]
        for name, each in pair.metrics.items()
    ]
    return Table(["metric", f"{pair.a} minus {pair.b}", "p", "Holm p", "winner"], rows)


def verdict_line(pair: Pair) -> str:
    return f"Verdict: {pair.decision or 'none'}. {pair.sentence}"


def contrasts_table(pair: Pair) -> Table:
    rows = [[name, interval(each.difference), each.status] for name, each in pair.contrasts.items()]
    return Table(["contrast", f"{pair.a} minus {pair.b}", "interval"], rows)


def strata_table(planners: Sequence[PlannerSummary]) -> Table:
    header = [
        "bin",
        "planner",
        "tasks",
        "regret median",
        "regret p90",
        "legal rate",
        "latency p50 (ms)",
    ]
    rows = [
        [
            _listed(f"{axis} {label}" for axis, label in stratum.bins.items()),
            planner.name,
            str(stratum.n_tasks),
            number(stratum.cost_regret_median),
            number(stratum.cost_regret_p90),
            number(stratum.legal_route_rate),
            number(stratum.latency_p50_ms),
        ]
        for strata in zip(*(planner.strata for planner in planners), strict=False)
        for planner, stratum in zip(planners, strata, strict=True)
    ]
    return Table(header, rows)


def trust_table(axes: Sequence[TrustworthinessAxis]) -> Table:
    rows = []
    for axis in axes:
        low, high, stratifier = map(axis.extras.get, ("ci_low", "ci_high", "stratifier"))
        rows.append(
            [
                f"{axis.name} ({stratifier})" if stratifier else axis.name,
                axis.metric,
                number(axis.value),
                interval_text(low, high, _digits(low, high)),
                "yes" if axis.flag else "no",
            ]
        )
    return Table(["axis", "measure", "value", "interval", "flagged"], rows)


def _latency_rows(latencies: Sequence[Latency | None]) -> list[list[str]]:
    times = [
        f"{each.p50_ms:.2f} / {each.p95_ms:.2f} / {each.p99_ms:.2f}" if each else "unmeasured"
        for each in latencies
    ]
    rows = [["latency p50/p95/p99 (ms)", *times]]
    if any(latencies):
        rows.append(["latency is", *(each.label if each else "-" for each in latencies)])
    return rows


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
