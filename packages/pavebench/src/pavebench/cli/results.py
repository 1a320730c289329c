"""Commands that present score files."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import pavebench
from evalcore.tables import Table
from pavebench.cli import console, options
from pavebench.errors import InputError, located
from pavebench.io.outputs import protect_inputs
from pavebench.records.settings import Resampling

if TYPE_CHECKING:
    from pavebench.leaderboard.badge import Badge
    from pavebench.leaderboard.entries import Entry

_TERMINAL_COLUMNS = (
    "System",
    "Pass",
    "mean IoU",
    "IoU interval",
    "mean abs countΔ",
    "countΔ interval",
    "p95 latency",
    "Latency source",
    "INSTANT",
)


def report(
    scores: options.ScoreFile,
    predictions: options.Predictions,
    out: options.Output,
    manifest: Annotated[Path | None, typer.Option(help="The dataset that was scored.")] = None,
    case: Annotated[Path | None, typer.Option(help="The one case that was scored.")] = None,
    worst: Annotated[int, typer.Option(min=0, help="How many rows of each kind to draw.")] = 6,
    case_file: options.CaseFile = None,
) -> None:
    """Write an HTML report with the worst cases."""
    from pavebench.reporting.tables import case_rows

    inputs = scores, case, case and case / "metadata.json"
    for output in (out, case_file):
        protect_inputs(output, *inputs, listings=[manifest, predictions])
    if manifest and not case:
        cases = pavebench.load_manifest(manifest, allow_guide=True)
    elif case and not manifest:
        cases = [pavebench.load_case(case, allow_guide=True)]
    else:
        raise InputError("give either --manifest or --case")
    loaded = pavebench.load_scores(scores)
    with located(scores):
        pavebench.write_report(loaded, cases, predictions, out, worst=worst)
    console.print_written(out)
    console.write_output(case_file, lambda: case_rows(loaded).csv())


def badge(
    scores: options.ScoreFile,
    automation: Annotated[str, typer.Option(help="full_auto, assisted, human_in_loop or oracle.")],
    as_json: options.Json = False,
) -> None:
    """Check one run for the INSTANT badge. Exits 1 without it."""
    judged = pavebench.check_badge(pavebench.load_scores(scores), automation)
    if as_json:
        console.print_json(judged)
    else:
        _print_badge(scores.name, judged)
    raise typer.Exit(0 if judged.earned else console.GATE_FAILED)


def leaderboard(
    runs: options.Runs,
    out: options.Output,
    html: options.Html = None,
    confidence: options.Confidence = 0.95,
    resamples: options.Resamples = 2000,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Rank systems that are already scored. Writes Markdown, or a page for a .html name."""
    for page in (out, html):
        protect_inputs(page, listings=[runs])
    resampling = Resampling(confidence=confidence, resamples=resamples, seed=seed)
    publish_leaderboard(pavebench.load_leaderboard(runs), out, html, resampling, as_json)


def report_html(runs: options.Runs, out: options.Output) -> None:
    """Write the leaderboard as one HTML page."""
    protect_inputs(out, listings=[runs])
    pavebench.write_leaderboard(pavebench.load_leaderboard(runs), out, html=True)
    console.print_written(out)


def publish_leaderboard(
    entries: "Sequence[Entry]", out: Path, html: Path | None, resampling: Resampling, as_json: bool
) -> None:
    from pavebench.leaderboard.standings import rank
    from pavebench.pooling import latency_source
    from pavebench.reporting.leaderboards import ranking_table

    pavebench.write_leaderboard(entries, out, resampling=resampling)
    console.print_written(out)
    if html:
        pavebench.write_leaderboard(entries, html, html=True, resampling=resampling)
        console.print_written(html)
    tables = [(ranking, ranking_table(ranking)) for ranking in rank(entries, resampling)]
    if as_json:
        console.print_json(
            [
                {"kind": ranking.kind, "track": ranking.track, "basis": ranking.basis}
                | {"system": each.entry.run.system, "score": each.headline}
                | {"latencySource": latency_source(each.rows)}
                | {"badge": each.entry.badge if ranking.kind == "area" else None}
                for ranking, _ in tables
                for each in ranking.standings
            ]
        )
        return
    for ranking, table in tables:
        shown = table.columns(_TERMINAL_COLUMNS)
        console.print_result(
            Table([f"{ranking.track}: {ranking.kind}", *shown.header[1:]], shown.rows).text() + "\n"
        )
    for entry in entries:
        if entry.scores.results:
            _print_badge(entry.run.system, entry.badge)


def _print_badge(name: str, judged: "Badge") -> None:
    from pavebench.reporting.tables import badge_facts

    console.print_result(f"{name}: {'earns the' if judged.earned else 'no'} INSTANT badge")
    for condition in judged.unmet:
        console.print_result(f"  - {condition}")
    if facts := badge_facts(judged):
        console.print_result(f"  {facts}")
