"""The tables of a comparison, shared by the terminal, Markdown and HTML."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from heapq import nlargest

from evalcore.gates import Gate
from evalcore.schemas import Estimate
from evalcore.tables import Cell, Table, interval_text, p_value_text
from passage_eval.comparison.records import Cases, Comparison, MetricVerdict, Pair, PlannerSummary
from passage_eval.records.runs import Failure, Latency, SeriesScore
from passage_eval.scoring import CENSOR_FACTOR
from passage_eval.scoring.metrics import METRICS, table_metrics
from passage_eval.scoring.regret import FAILURES_FROM
from passage_eval.trustworthiness import TrustworthinessAxis

READING_GUIDE = (
    "Extra cost is how much more a route costs than the best one. A request succeeds if it gives "
    'a legal route in time and within its budget. "Failed" means that the value falls among the '
    "failed requests. The two distances are averaged over each planner's own successful routes."
)
_CHECKS_NOTE = (
    "The checks ask whether a difference would hold on new terrain{}. "
    "Extra costs and rates are fractions here, so 0.1 means 10%."
)
STATUS_WORDS = {
    "ok": "succeeded",
    "no_path": "no route",
    "invalid_path": "illegal route",
    "budget_exhausted": "over budget",
    "timeout": "too slow",
    "oom": "out of memory",
    "runtime_error": "error",
    "cancelled": "cancelled",
}
_OTHER_LABELS = {
    "regret": "extra cost",
    "regret_mean": "mean extra cost",
    "regret_median": "median extra cost",
    "regret_p90": "90th percentile of extra cost",
    "latency_ms": "time (ms)",
    "latency_ms_mean": "mean time (ms)",
    "latency_ms_median": "median time (ms)",
    "latency_ms_p90": "90th percentile of time (ms)",
    "both_valid_regret_mean": "mean extra cost, where both succeeded",
    "both_valid_assd_mean": "mean distance from the best route, where both succeeded",
    "both_valid_h95_mean": "widest gap from the best route, where both succeeded",
    "assd": "mean distance (route lengths)",
    "h95": "widest gap (cells)",
    "expansions": "cells expanded",
}
_CHANGES_LISTED = 10


def number(value: float | None) -> str:
    """Four significant digits, and no exponent for a large number.

    >>> number(0.012345), number(999999.0), number(None)
    ('0.01235', '999999', '-')
    """
    return "-" if value is None or math.isnan(value) else f"{value + 0:{_digits(value)}}"


def percent(value: float | None) -> str:
    """An extra cost or a rate.

    >>> percent(0.11342), percent(12.5), percent(999999.0)
    ('11.3%', '1250%', 'failed')
    """
    if value is None or abs(value) >= FAILURES_FROM:
        return "-" if value is None else "failed"
    return f"{100 * value + 0:{'.0f' if abs(value) >= 1 else '.3g'}}%"


def interval(estimate: Estimate, name: str = "") -> str:
    """A value of the named metric, or a difference of two, with its interval."""
    write = _writer(name)
    ends = "" if estimate.low is None else f" [{write(estimate.low)}, {write(estimate.high)}]"
    return write(estimate.value) + ends


def label(name: str) -> str:
    """A metric, a contrast or a per-task column in plain words, with its unit."""
    if name in _OTHER_LABELS:
        return _OTHER_LABELS[name]
    metric = next((each for each in METRICS if name in (each.name, each.column)), None)
    if metric is None:
        return name
    return metric.label + (f" ({metric.unit})" if metric.unit not in ("", "ratio") else "")


def status_words(status: str) -> str:
    return STATUS_WORDS.get(status, status)


def _writer(name: str) -> Callable[[float | None], str]:
    is_ratio = "regret" in name or any(m.name == name and m.unit == "ratio" for m in METRICS)
    return percent if is_ratio else number


def _digits(*values: float | None) -> str:
    return ".0f" if any(abs(value or 0) >= 1000 for value in values) else ".4g"


def _direction(name: str) -> str:
    return "higher" if any(m.name == name and m.higher_is_better for m in METRICS) else "lower"


def cohort_line(comparison: Comparison) -> str:
    cohort = comparison.cohort
    blocks = "no known" if cohort.n_blocks is None else cohort.n_blocks
    vehicle = f" ({cohort.vehicle})" if cohort.vehicle else ""
    obstacles = "with" if cohort.task_variant == "obstacles" else "without"
    return (
        f"{cohort.n_tasks:,} tasks of the {cohort.split} split, {obstacles} obstacles, in {blocks} "
        f"blocks of terrain. The cost model is {cohort.cost_model}{vehicle}.\n"
        f"Brackets hold {100 * comparison.confidence:g}% intervals, "
        "which treat the blocks as independent."
    )


def seed_scores_table(scores: Sequence[SeriesScore]) -> Table:
    rows = [
        [label(name), _direction(name), *(_writer(name)(each.metrics.get(name)) for each in scores)]
        for name, family in ((metric.name, metric.family) for metric in table_metrics())
        if family or any(score.metrics.get(name) is not None for score in scores)
    ]
    rows += [
        [title, "", *(str(score.metrics[name]) for score in scores)]
        for name, title in (("n_samples", "tasks"), ("n_path_valid", "successful routes"))
    ]
    rows += _latency_rows([score.latency for score in scores])
    seeds = ("value" if each.seed is None else f"seed {each.seed}" for each in scores)
    return Table(["metric", "better", *seeds], rows)


def results_table(planners: Sequence[PlannerSummary]) -> Table:
    rows = [
        [
            label(name),
            _direction(name),
            *(interval(p.metrics[name], name) if name in p.metrics else "-" for p in planners),
        ]
        for name in dict.fromkeys(name for each in planners for name in each.metrics)
    ]
    rows += [
        ["successful routes", "", *(_listed(each.n_path_valid) for each in planners)],
        ["training seeds", "", *(_listed(each.seeds) or "none" for each in planners)],
        *_latency_rows([each.latency for each in planners]),
    ]
    return Table(["metric", "better", *(each.name for each in planners)], rows)


class _WordedGate(Gate):
    def table(self) -> Table:
        """It has words where a failure's stand-in cost would show as a number."""
        table = super().table()
        rows = [
            [
                ("failed" if title in ("A", "B") else "involves failures")
                if "regret" in check.metric and "e+" in str(cell)
                else cell
                for title, cell in zip(table.header, row, strict=True)
            ]
            for check, row in zip(self.checks, table.rows, strict=True)
        ]
        return replace(table, rows=rows)


def gate_of(pair: Pair) -> Gate:
    has_seeds = any(len(metric.per_seed) > 1 for metric in pair.metrics.values())
    note = _CHECKS_NOTE.format(", and after training again" * has_seeds)
    return _WordedGate(pair.checks, baseline=pair.a, candidate=pair.b, notes=[note])


def cases_table(names: Sequence[str], cases: Cases, *, in_words: bool = False) -> Table:
    """One row per task. The CSV file's titles are identifiers, and the page's are in words."""
    columns: dict[str, Sequence[Cell]] = {"sample_id": cases.sample_id, "block": cases.block}
    for name, planner in zip(names, cases.planners, strict=False):
        for column, values in planner.items():
            title = f"{name}: {label(column)}" if in_words else f"{name}.{column}"
            is_worded = in_words and column == "status"
            columns[title] = [status_words(str(each)) for each in values] if is_worded else values
    header = ["task" if in_words else "sample_id", *list(columns)[1:]]
    return Table(header, list(zip(*columns.values(), strict=True)))


def changes_table(pair: Pair, cases: Cases) -> Table:
    """The tasks whose extra cost differs most between two planners; a failure counts as most."""
    sides = [
        [
            float(regret or 0) if status == "ok" else CENSOR_FACTOR
            for status, regret in zip(each["status"], each["regret"], strict=True)
        ]
        for each in cases.planners[:2]
    ]
    changed = [row for row in zip(cases.sample_id, *sides, strict=False) if row[1] != row[-1]]
    largest = nlargest(_CHANGES_LISTED, changed, key=lambda row: abs(row[1] - row[-1]))
    rows = [[task, percent(ours), percent(theirs)] for task, ours, theirs in largest]
    return Table(["task", f"{pair.a}: extra cost", f"{pair.b}: extra cost"], rows)


def conditions_table(planners: Sequence[PlannerSummary]) -> Table:
    header = ["planner", "budget", "control", "requests", "routes differing between repeats"]
    rows = [
        [
            each.name,
            _listed(f"{key} {limit:g}" for key, limit in each.budget.items()) or "none",
            each.component_control or "-",
            _listed(f"{status_words(name)} {count}" for name, count in each.status_counts.items()),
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
    return Table(["planner", "status", "requests", "first example"], rows)


def planner_failures_table(planners: Sequence[PlannerSummary]) -> Table:
    table = failures_table((each.name, failure) for each in planners for failure in each.failures)
    rows = [[name, status_words(str(status)), *rest] for name, status, *rest in table.rows]
    return replace(table, rows=rows)


def vote_words(pair: Pair, metric: MetricVerdict) -> str:
    if metric.vote != "tie":
        return f"{pair.a if metric.vote == 'win_a' else pair.b} wins"
    return "not shown after correction" if metric.difference.excludes_zero else "tie"


def verdict_table(pair: Pair) -> Table:
    rows = [
        [
            label(name),
            _difference(each.difference, name),
            p_value_text(each.p_value),
            p_value_text(each.p_adjusted),
            vote_words(pair, each),
        ]
        for name, each in pair.metrics.items()
    ]
    return Table(["metric", _difference_title(pair), "p", "corrected p", "vote"], rows)


def contrasts_table(pair: Pair) -> Table:
    rows = [[label(name), _difference(c.difference, name)] for name, c in pair.contrasts.items()]
    return Table(["measure", _difference_title(pair)], rows)


def _difference(estimate: Estimate, name: str) -> str:
    return interval(estimate, name).replace("failed", "involves failures")


def _difference_title(pair: Pair) -> str:
    return f"{pair.a} minus {pair.b} [uncorrected interval]"


def strata_table(planners: Sequence[PlannerSummary]) -> Table:
    header = [
        "bin",
        "planner",
        "tasks",
        "median extra cost",
        "90th percentile",
        "legal routes",
        "median time (ms)",
    ]
    rows = [
        [
            _listed(f"{axis} {label}" for axis, label in stratum.bins.items()),
            planner.name,
            str(stratum.n_tasks),
            percent(stratum.cost_regret_median),
            percent(stratum.cost_regret_p90),
            percent(stratum.legal_route_rate),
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
    rows = [["time (ms): median / 95th / 99th percentile", "lower", *times]]
    if any(latencies):
        rows.append(["requests were", "", *(each.label if each else "-" for each in latencies)])
    return rows


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))
