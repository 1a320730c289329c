"""The leaderboard as Markdown and as HTML."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from matplotlib.figure import Figure

from evalcore.storage import write_text
from pavebench.errors import warn
from pavebench.io.text import PathLike
from pavebench.leaderboard import Entry, Kind, Ranking, rank
from pavebench.reporting.escaping import markdown_text
from pavebench.reporting.frontiers import PRICES, Price, frontier_figure, left_out
from pavebench.reporting.pages import data_uri, encoded, render
from pavebench.reporting.standings import ranking_table
from pavebench.reporting.tables import Table
from pavebench.settings import DEFAULT_RESAMPLING, Resampling

_TITLES: dict[Kind, str] = {"area": "Paved-area takeoff", "stalls": "Stall counting"}
_NO_AREA_RUNS = "No run has paved-area results."
_RULES = (
    "Systems are ranked only against their own track, on the same truth: by mean IoU, or by mean "
    "count error, with repeated tries averaged first. Intervals are {confidence:g}% and resample "
    "distinct cases; to test a difference, use pavebench compare. The INSTANT badge takes "
    "full_auto, a p95 latency of at most 10 s, and passes on 90% of at least 20 reviewed cases in "
    "two GSD tiers. Automation, latency and cost are as each submitter declares them."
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
    charts = {price: chart for price in PRICES if (chart := frontier_figure(ranking, price))}
    return _Section(ranking, ranking_table(ranking), list(_notes(ranking)), charts)


def _notes(ranking: Ranking) -> Iterator[str]:
    for standing in ranking.standings:
        run, badge = standing.entry.run, standing.entry.badge
        if ranking.kind == "area" and badge.unmet:
            yield f"No badge for {run.system}: {'; '.join(badge.unmet)}."
        if reason := left_out(standing):
            yield f"Not charted, {run.system}: {reason}"
        elif run.frontier_note:
            yield f"On the charts, {run.system}: {run.frontier_note}"
    doubts = (
        note for each in ranking.standings if each.headline for note in each.headline.warnings
    )
    yield from (f"{note.capitalize()}." for note in dict.fromkeys(doubts))


def _markdown(
    sections: Sequence[_Section], rules: str, path: Path, charts: dict[Path, Figure]
) -> Iterator[str]:
    """The page's blocks. Each chart is entered in `charts` under the file that the page links."""
    yield from ("# PaveBench Leaderboard", rules)
    for kind, title in _TITLES.items():
        of_kind = [section for section in sections if section.ranking.kind == kind]
        if of_kind or kind == "area":
            yield f"## {title}" + ("" if of_kind else f"\n\n{_NO_AREA_RUNS}")
        for number, section in enumerate(of_kind, start=1):
            yield f"### {markdown_text(section.ranking.track)}"
            yield f"Scored on {markdown_text(section.ranking.basis)}."
            yield section.table.markdown()
            if section.notes:
                yield "\n".join(f"- {markdown_text(note)}" for note in section.notes)
            for price, figure in section.charts.items():
                file = path.with_name(f"{path.stem}-{kind}-{number}-{price}.svg")
                charts[file] = figure
                yield f"![Accuracy against {price}]({quote(file.name)})"
