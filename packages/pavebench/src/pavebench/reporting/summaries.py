"""The tables of one score file and of a comparison, for the terminal and the report alike."""

from collections.abc import Mapping
from typing import TypeVar

from evalcore.schemas import PairedComparison
from pavebench.comparison import Comparison
from pavebench.records.cases import GSD_TIERS
from pavebench.records.results import AreaSummary, Scores, StallSummary
from pavebench.reporting.tables import Table, dollars, interval, number, seconds, share

Summary = AreaSummary | StallSummary
S = TypeVar("S", AreaSummary, StallSummary)


def headline_tables(scores: Scores) -> list[Table]:
    """The area table, the stall table, or both."""
    tables = [_area_table(scores.summary)] if scores.results else []
    return tables + ([_stall_table(scores.stall_summary)] if scores.stall_summary else [])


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
            number(result.p_adjusted, ".3f"),
            result.verdict.replace("_", " "),
        ]

    scopes = {"all": comparison.overall, **comparison.by_gsd_tier}
    header = ("Tier", "Metric", "Cases", "Baseline", "Candidate", "Difference", "p", "Verdict")
    return Table(header, [row(scope, each) for scope, group in scopes.items() for each in group])


def _area_table(summary: AreaSummary) -> Table:
    rows = [
        *_count_rows(summary),
        _estimate_row(summary, "mean IoU", "meanIou", ".3f"),
        _estimate_row(summary, "mean area error", "meanAreaDeltaPct", ".1%"),
        _estimate_row(summary, "median area error", "medianAreaDeltaPct", ".1%"),
        ["p90 area error", share(summary.p90_area_delta_pct), ""],
        _pair_row(
            "sq ft missed / extra, mean",
            number(summary.mean_missed_sqft, ",.0f"),
            number(summary.mean_extra_sqft, ",.0f"),
        ),
        _estimate_row(summary, "edge F-score", "meanEdgeFScore", ".3f"),
        ["edge p95, median", number(summary.median_edge_p95_m, ".2f", " m"), ""],
        _estimate_row(summary, "cutout recovery", "meanCutoutRecovery", ".1%"),
        _pair_row(
            "island precision / recall",
            share(summary.island_precision),
            share(summary.island_recall),
        ),
        *_timing_rows(summary),
    ]
    return Table(("Paved area", "Value", _interval_title(summary)), rows)


def _stall_table(summary: StallSummary) -> Table:
    rows = [
        *_count_rows(summary),
        _estimate_row(summary, "mean count error (%)", "meanAbsCountErrorPct", ".1f"),
        _estimate_row(summary, "median count error (%)", "medianAbsCountErrorPct", ".1f"),
        _estimate_row(summary, "F1, where located", "meanF1", ".3f"),
        _pair_row("precision / recall", share(summary.mean_precision), share(summary.mean_recall)),
        ["location error, median", number(summary.median_location_error_m, ".2f", " m"), ""],
        *_timing_rows(summary),
    ]
    return Table(("Stalls", "Value", _interval_title(summary)), rows)


def _count_rows(summary: Summary) -> list[list[str]]:
    return [
        _pair_row("rows / distinct cases", str(summary.cases), number(summary.distinct_cases, "d")),
        _pair_row(
            "valid / missing",
            number(summary.valid_predictions, "d"),
            str(summary.missing_predictions),
        ),
        _estimate_row(summary, "pass rate", "passRate", ".1%"),
    ]


def _timing_rows(summary: Summary) -> list[list[str]]:
    latency = f"{seconds(summary.p95_latency_ms)} ({summary.latency_class})"
    return [["p95 latency", latency, ""], ["mean cost", dollars(summary.mean_cost_usd), ""]]


def _estimate_row(summary: Summary, label: str, key: str, spec: str) -> list[str]:
    estimate = summary.intervals.get(key)
    return [label, number(estimate.value if estimate else None, spec), interval(estimate, spec)]


def _pair_row(label: str, first: str, second: str) -> list[str]:
    return [label, f"{first} / {second}", ""]


def _interval_title(summary: Summary) -> str:
    levels = [estimate.confidence for estimate in summary.intervals.values()]
    return f"{levels[0] * 100:g}% interval" if levels else "Interval"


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
