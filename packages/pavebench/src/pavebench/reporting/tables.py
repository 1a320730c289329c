"""The tables of one score file, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import fields

from evalcore.schemas import Estimate
from evalcore.tables import Table, interval_text
from pavebench.errors import some_of
from pavebench.leaderboard.badge import Badge
from pavebench.records.cases import GSD_TIERS
from pavebench.records.results import AreaSummary, Scores, StallSummary, all_rows
from pavebench.scoring.metrics import Kind, metrics_of

Summary = AreaSummary | StallSummary
S = TypeVar("S", AreaSummary, StallSummary)

CASE_COLUMNS = {
    "case_id": "Case",
    "task": "Task",
    "attempt": "Try",
    "passed": "Passes",
    "iou": "IoU",
    "area_delta_pct": "Area error (fraction)",
    "missed_sqft": "Missed (sq ft)",
    "extra_sqft": "Extra (sq ft)",
    "edge_f_score": "Edge F-score",
    "tp_px": "Agreed (px)",
    "fp_px": "Extra (px)",
    "fn_px": "Missed (px)",
    "ignored_px": "Ignored (px)",
    "gt_cutout_count": "True islands",
    "pred_cutout_count": "Predicted islands",
    "islands_matched": "Matched islands",
    "gt_count": "True stalls",
    "pred_count": "Predicted stalls",
    "count_error_pct": "Count error (%)",
    "f1": "Stall F1",
    "latency_ms": "Latency (ms)",
    "cost_usd": "Cost (USD)",
    "site": "Site",
    "gsd_tier": "Resolution",
    "split": "Split",
    "error": "Error",
    "error_detail": "Cause",
}
"""A row's fields, with their titles in a report."""


def headline_tables(scores: Scores) -> list[Table]:
    """The area table, the stall table, or both."""
    tables = [_summary_table("Paved area", "area", scores.summary)] if scores.results else []
    stalls = scores.stall_summary
    return tables + ([_summary_table("Stalls", "stalls", stalls)] if stalls else [])


def group_tables(scores: Scores) -> list[Table]:
    """The summary split by tier, and by anything else of which there are several."""
    area, stalls = scores.summary, scores.stall_summary
    others = {"Task": area.by_task, "Track": area.by_track, "Split": area.by_split}
    tables = [_area_groups("Resolution", _finest_first(area.by_gsd_tier))] if scores.results else []
    tables += [_area_groups(name, groups) for name, groups in others.items() if len(groups) > 1]
    return tables + ([_stall_groups(stalls.by_gsd_tier)] if stalls else [])


def table_notes(scores: Scores) -> list[str]:
    """Why intervals are missing or may be too narrow, and what a pooled score hides."""
    labels: dict[str, list[str]] = {}
    summaries: dict[Kind, Summary | None] = {"area": scores.summary, "stalls": scores.stall_summary}
    for kind, summary in summaries.items():
        for metric in metrics_of(kind):
            estimate = summary.intervals.get(metric.key) if summary else None
            for warning in estimate.warnings if estimate else ():
                labels.setdefault(warning, []).append(metric.label)
    notes = [f"{some_of(names)}: {warning}" for warning, names in labels.items()]
    if len(scores.summary.by_gsd_tier) > 1 and scores.summary.pooled_iou is not None:
        notes.append(
            "the cases span several resolutions, and pooled scores weigh every pixel alike, "
            "whatever its ground size; see the table by resolution, or `byGsdTier` in the JSON"
        )
    return notes


def badge_facts(badge: Badge) -> str:
    """How sure the pass rate is, and who timed the system. Neither decides the badge."""
    facts = []
    if rate := badge.pass_rate:
        spread = "" if rate.low is None else f" (95% interval {interval(rate, '.1%')})"
        facts.append(f"The pass rate on reviewed cases is {share(rate.value)}{spread}.")
    if source := badge.latency_source:
        facts.append(
            f"Latency was {source.replace('mixed', 'partly measured and partly declared')}."
        )
    return " ".join(facts)


def case_rows(scores: Scores) -> Table:
    """Every row of a score file, with numbers as numbers: for `--cases` and the report."""
    rows = all_rows(scores)
    cells = [[getattr(row, field, None) for field in CASE_COLUMNS] for row in rows]
    return Table(list(CASE_COLUMNS), cells).without_empty_columns()


def _summary_table(title: str, kind: Kind, summary: Summary) -> Table:
    stored = {field.encode_name: getattr(summary, field.name) for field in fields(summary)}
    counts = {
        "answers": summary.cases,
        "distinct cases": summary.distinct_cases,
        "valid answers": summary.valid_predictions,
        "missing answers": summary.missing_predictions,
    }
    rows = [[name, number(count, "d"), "", ""] for name, count in counts.items()]
    for metric in metrics_of(kind):
        estimate = summary.intervals.get(metric.key)
        if (value := estimate.value if estimate else stored.get(metric.key)) is not None:
            bounds = interval(estimate, metric.spec) if estimate else ""
            better = "higher" if metric.higher_is_better else "lower"
            rows.append([metric.title, number(value, metric.spec), bounds, better])
    latency = seconds(summary.p95_latency_ms)
    source = f", {summary.latency_source}" if summary.latency_source else ""
    rows.append([f"p95 latency{source}", latency, "", "lower"])
    rows.append(["mean cost", dollars(summary.mean_cost_usd), "", "lower"])
    levels = [f"{each.confidence * 100:g}% interval" for each in summary.intervals.values()]
    return Table((title, "Value", levels[0] if levels else "Interval", "Better"), rows)


def _area_groups(title: str, groups: Mapping[str, AreaSummary]) -> Table:
    rows = [
        [
            name,
            number(group.distinct_cases, "d"),
            f"{group.passes}/{group.cases}",
            f"{group.mean_iou:.3f}",
            interval(group.intervals.get("meanIou"), ".3f"),
            number(group.pooled_iou, ".3f"),
            number(group.mean_missed_sqft, ",.0f"),
            number(group.mean_extra_sqft, ",.0f"),
        ]
        for name, group in groups.items()
    ]
    header = (
        title,
        "Cases",
        "Pass",
        "Mean IoU",
        "Interval",
        "Pooled IoU",
        "Missed (sq ft)",
        "Extra (sq ft)",
    )
    return Table(header, rows)


def _stall_groups(groups: Mapping[str, StallSummary]) -> Table:
    rows = [
        [
            name,
            number(group.distinct_cases, "d"),
            f"{group.passes}/{group.cases}",
            number(group.mean_abs_count_error_pct, ".1f"),
            interval(group.intervals.get("meanAbsCountErrorPct"), ".1f"),
        ]
        for name, group in _finest_first(groups).items()
    ]
    return Table(("Stalls by resolution", "Cases", "Pass", "Count error (%)", "Interval"), rows)


def _finest_first(groups: Mapping[str, S]) -> dict[str, S]:
    return {tier: groups[tier] for tier in GSD_TIERS if tier in groups}


def number(value: float | None, spec: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{spec}}{unit}"


def share(fraction: float | None) -> str:
    return number(fraction, ".1%")


def seconds(milliseconds: float | None) -> str:
    return "-" if milliseconds is None else f"{milliseconds / 1000:g}s"


def dollars(amount: float | None) -> str:
    return "-" if amount is None else f"${amount:.3f}"


def interval(estimate: Estimate | None, spec: str) -> str:
    return interval_text(estimate.low, estimate.high, spec) if estimate else "-"
