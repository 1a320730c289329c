"""The leaderboard as Markdown and as HTML: its tables and its charts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from matplotlib.figure import Figure

from evalcore.storage import write_text
from evalcore.tables import Table, markdown_text, printable
from pavebench.errors import warn
from pavebench.io.text import PathLike
from pavebench.leaderboard.entries import Entry
from pavebench.leaderboard.frontiers import PRICES, Price, chart_points, frontier, left_out
from pavebench.leaderboard.standings import Ranking, Standing, rank
from pavebench.pooling import is_valid, latency_source
from pavebench.records.results import AreaSummary, StallSummary
from pavebench.records.settings import DEFAULT_RESAMPLING, Resampling
from pavebench.reporting.pages import data_uri, encoded, render
from pavebench.reporting.tables import badge_facts, dollars, interval, number, seconds, share
from pavebench.scoring.metrics import Kind

_TITLES: dict[Kind, str] = {"area": "Paved-area takeoff", "stalls": "Stall counting"}
_ON_FRONTIER, _BEATEN = "#0072b2", "#8a939c"
_NO_AREA_RUNS = "No run has paved-area results."
_RULES = (
    "Systems are ranked only against their own track, on the same truth: by mean IoU, or by mean "
    "count error, with repeated tries averaged first. The intervals are at {confidence:g}%, over "
    "sites or cases. To test a difference, use pavebench compare. The INSTANT badge takes "
    "full_auto, a p95 latency of at most 10 s, and passes on 90% of at least 20 reviewed cases in "
    "two GSD tiers. Automation and cost are as each submitter declares them, and so is "
    "latency unless its source is shown as measured."
)


class _Section(NamedTuple):
    ranking: Ranking
    table: Table
    notes: list[str]
    charts: dict[Price, Figure]


def write_leaderboard(
    entries: Sequence[Entry],
    output: PathLike,
    *,
    html: bool | None = None,
    resampling: Resampling = DEFAULT_RESAMPLING,
) -> None:
    """Write one HTML page, or Markdown with its SVG charts beside it.

    Args:
        html: Which of the two; by default HTML if `output` ends in `.html`.
    """
    path, rankings = Path(output), rank(entries, resampling)
    for (kind, track), count in Counter(ranking[:2] for ranking in rankings).items():
        if count > 1:
            warn(f"the {kind} runs of {track} differ in truth or settings, so they rank apart")
    sections = [_section(ranking) for ranking in rankings]
    rules = _RULES.format(confidence=resampling.confidence * 100)
    as_html = path.suffix.lower() in (".html", ".htm") if html is None else html
    if as_html:
        values = {"titles": _TITLES, "no_area_runs": _NO_AREA_RUNS, "data_uri": data_uri}
        write_text(path, render("leaderboard.html", rules=rules, sections=sections, **values))
        return
    charts: dict[Path, Figure] = {}
    write_text(path, "\n\n".join(_markdown(sections, rules, path, charts)) + "\n")
    for file, figure in charts.items():
        write_text(file, encoded(figure, "svg").decode())


def _section(ranking: Ranking) -> _Section:
    charts = {price: chart for price in PRICES if (chart := _frontier_figure(ranking, price))}
    return _Section(ranking, ranking_table(ranking), list(_notes(ranking)), charts)


def _notes(ranking: Ranking) -> Iterator[str]:
    for standing in ranking.standings:
        run, badge = standing.entry.run, standing.entry.badge
        if ranking.kind == "area" and badge.unmet:
            yield f"No badge for {run.system}: {'; '.join(badge.unmet)}."
        if ranking.kind == "area" and badge.earned:
            yield f"Badge for {run.system}. {badge_facts(badge)}"
        if reason := left_out(standing):
            yield f"Not charted, {run.system}: {reason}"
        elif run.frontier_note:
            yield f"On the charts, {run.system}: {run.frontier_note}"
    warnings = (
        note for each in ranking.standings if each.headline for note in each.headline.warnings
    )
    yield from (f"{note.capitalize()}." for note in dict.fromkeys(warnings))


def _markdown(
    sections: Sequence[_Section], rules: str, path: Path, charts: dict[Path, Figure]
) -> Iterator[str]:
    """The page's blocks. Each chart is entered in `charts` under the file that the page links."""
    yield from ("# PaveBench Leaderboard", rules)
    for kind, title in _TITLES.items():
        of_kind = [section for section in sections if section.ranking.kind == kind]
        if of_kind or kind == "area":
            yield f"## {title}" + ("" if of_kind else f"\n\n{_NO_AREA_RUNS}")
        for place, section in enumerate(of_kind, start=1):
            yield f"### {markdown_text(section.ranking.track)}"
            yield f"Scored on {markdown_text(section.ranking.basis)}."
            yield section.table.markdown()
            if section.notes:
                yield "\n".join(f"- {markdown_text(note)}" for note in section.notes)
            for price, figure in section.charts.items():
                file = path.with_name(f"{path.stem}-{kind}-{place}-{price}.svg")
                charts[file] = figure
                yield f"![Accuracy against {price}]({quote(file.name)})"


def ranking_table(ranking: Ranking) -> Table:
    """The original's columns come first, in their order."""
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
        "Latency source": latency_source(standing.rows) or "-",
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


def _frontier_figure(ranking: Ranking, price: Price) -> Figure | None:
    """The chart, if any system can be placed on it."""
    candidates = chart_points(ranking, price)
    if not candidates:
        return None
    best = frontier(candidates)
    figure = Figure((5.2, 3.2), layout="constrained")
    axes = figure.subplots()
    _, prices, accuracies = zip(*best, strict=True)
    axes.step(prices, accuracies, where="post", color=_ON_FRONTIER, linewidth=1.2)
    dearest = max(point.price for point in candidates) or 1
    for point in candidates:
        style = ("o", _ON_FRONTIER) if point in best else ("x", _BEATEN)
        axes.plot(point.price, point.accuracy, style[0], color=style[1])
        axes.annotate(
            printable(point.system)[:32],
            point[1:],
            xytext=(0, 6),
            textcoords="offset points",
            ha="right" if point.price > dearest / 2 else "left",
            fontsize=9,
            parse_math=False,
        ).set_in_layout(False)
    accuracy = "mean IoU" if ranking.kind == "area" else "1 − mean count error"
    axes.set(xlabel=PRICES[price], ylabel=accuracy, xlim=(-0.03 * dearest, 1.08 * dearest))
    axes.margins(y=0.2)
    axes.spines[["top", "right"]].set_visible(False)
    return figure
