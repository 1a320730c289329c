"""The tables of one score file and of a comparison, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import fields

from evalcore.schemas import Estimate, PairedComparison
from evalcore.tables import Table, interval_text, p_value_text
from pavebench.comparison import Comparison
from pavebench.records.cases import GSD_TIERS
from pavebench.records.results import AreaSummary, Scores, StallSummary
from pavebench.scoring.metrics import Kind, metrics_of

Summary = AreaSummary | StallSummary
S = TypeVar("S", AreaSummary, StallSummary)


def headline_tables(scores: Scores) -> list[Table]:
    """The area table, the stall table, or both."""
    tables = [_summary_table("Paved area", "area", scores.summary)] if scores.results else []
    stalls = scores.stall_summary
    return tables + ([_summary_table("Stalls", "stalls", stalls)] if stalls else [])


def group_tables(scores: Scores) -> list[Table]:
    """The summary split by tier, and by anything else of which there are several."""
    area, stalls = scores.summary, scores.stall_summary
    others = {"Task": area.by_task, "Track": area.by_track, "Split": area.by_split}
    tables = [_area_groups("GSD tier", _finest_first(area.by_gsd_tier))] if scores.results else []
    tables += [_area_groups(name, groups) for name, groups in others.items() if len(groups) > 1]
    return tables + ([_stall_groups(stalls.by_gsd_tier)] if stalls else [])


def interval_notes(scores: Scores) -> list[str]:
    summaries = (scores.summary, scores.stall_summary)
    rates = [each.intervals[key] for each in summaries if each for key in [*each.intervals][:1]]
    return list(dict.fromkeys(warning for rate in rates for warning in rate.warnings))


def comparison_table(comparison: Comparison) -> Table:
    def row(scope: str, result: PairedComparison) -> list[str]:
        return [
            scope,
            result.metric,
            str(result.difference.n_units),
            number(result.baseline, ".3f"),
            number(result.candidate, ".3f"),
            result.difference.text("+.3f"),
            p_value_text(result.p_adjusted),
            result.verdict.replace("_", " "),
        ]

    scopes = {"all": comparison.overall, **comparison.by_gsd_tier}
    header = ("Tier", "Metric", "Cases", "Baseline", "Candidate", "Difference", "p", "Verdict")
    return Table(header, [row(scope, each) for scope, group in scopes.items() for each in group])


def _summary_table(title: str, kind: Kind, summary: Summary) -> Table:
    stored = {field.encode_name: getattr(summary, field.name) for field in fields(summary)}
    rows = [
        ["rows / distinct cases", f"{summary.cases} / {number(summary.distinct_cases, 'd')}", ""],
        [
            "valid / missing",
            f"{number(summary.valid_predictions, 'd')} / {summary.missing_predictions}",
            "",
        ],
    ]
    for metric in metrics_of(kind):
        estimate = summary.intervals.get(metric.key)
        value = estimate.value if estimate else stored.get(metric.key)
        bounds = interval(estimate, metric.spec) if estimate else ""
        rows.append([metric.title, number(value, metric.spec), bounds])
    rows.append(["p95 latency", f"{seconds(summary.p95_latency_ms)} ({summary.latency_class})", ""])
    rows.append(["mean cost", dollars(summary.mean_cost_usd), ""])
    levels = [f"{each.confidence * 100:g}% interval" for each in summary.intervals.values()]
    return Table((title, "Value", levels[0] if levels else "Interval"), rows)


def _area_groups(title: str, groups: Mapping[str, AreaSummary]) -> Table:
    rows = [
        [
            name,
            number(group.distinct_cases, "d"),
            f"{group.passes}/{group.cases}",
            f"{group.mean_iou:.3f}",
            interval(group.intervals.get("meanIou"), ".3f"),
            number(group.mean_missed_sqft, ",.0f"),
            number(group.mean_extra_sqft, ",.0f"),
        ]
        for name, group in groups.items()
    ]
    return Table((title, "Cases", "Pass", "IoU", "Interval", "Missed ft2", "Extra ft2"), rows)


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
    return Table(("Stalls by tier", "Cases", "Pass", "Count error (%)", "Interval"), rows)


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
