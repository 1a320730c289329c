"""The table of one ranking. The original's columns come first, in their order."""

from collections import Counter

from pavebench.leaderboard import Ranking, Standing
from pavebench.pooling.summaries import is_valid
from pavebench.records.results import AreaSummary, StallSummary
from pavebench.reporting.tables import Table, dollars, interval, number, seconds, share


def ranking_table(ranking: Ranking) -> Table:
    rows = [_cells(standing, ranking.track) for standing in ranking.standings]
    return Table(list(rows[0]), [list(row.values()) for row in rows])


def _cells(standing: Standing, track: str) -> dict[str, str]:
    run, summary, headline = standing.entry.run, standing.summary, standing.headline
    cells = {"System": run.system, "Track": track, "Automation": run.automation or "-"}
    cells |= {"Cases": _cases(standing), "Pass": f"{summary.passes}/{summary.cases}"}
    timing = {
        "p95 latency": seconds(summary.p95_latency_ms),
        "Latency class": summary.latency_class,
        "mean cost": dollars(summary.mean_cost_usd),
    }
    value = headline.value if headline else None
    if isinstance(summary, AreaSummary):
        cells |= {"mean IoU": number(value, ".3f")} | _area_cells(summary) | timing
        cells["INSTANT"] = "YES" if standing.entry.badge.earned else "-"
        cells["IoU interval"] = interval(headline, ".3f")
    else:
        del cells["Track"]
        cells |= _stall_cells(summary) | timing
        cells["mean abs countΔ"] = number(value, ".1f", "%")
        cells["countΔ interval"] = interval(headline, ".1f")
    return cells | {
        "Valid": f"{sum(map(is_valid, standing.rows))}/{len(standing.rows)}",
        "App-valid": share(summary.app_valid_rate),
        "p50 latency": seconds(summary.p50_latency_ms),
        "Notes": run.notes or "",
    }


def _area_cells(summary: AreaSummary) -> dict[str, str]:
    return {
        "median areaΔ": share(summary.median_area_delta_pct),
        "p90 areaΔ": share(summary.p90_area_delta_pct),
        "cutout recov.": share(summary.mean_cutout_recovery),
    }


def _stall_cells(summary: StallSummary) -> dict[str, str]:
    return {
        "median abs countΔ": number(summary.median_abs_count_error_pct, ".1f", "%"),
        "p90 abs countΔ": number(summary.p90_abs_count_error_pct, ".1f", "%"),
        "precision": share(summary.mean_precision),
        "recall": share(summary.mean_recall),
        "median loc. err": number(summary.median_location_error_m, "g", " m"),
    }


def _cases(standing: Standing) -> str:
    """The number of rows, as `4 x 3` for three tries at each of four tasks."""
    tries = Counter((row.case_id, row.task) for row in standing.rows)
    fewest, most = min(tries.values()), max(tries.values())
    if most == 1:
        return str(len(tries))
    return f"{len(tries)} x {most}" if fewest == most else f"{len(tries)} x {fewest}-{most}"
