"""A comparison for people: the gate, a page with the cases that changed most, a paper's table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from evalcore.gates import Gate
from evalcore.papers import PaperFormat, paper_table
from evalcore.storage import write_text
from evalcore.tables import Cell, Table, printable
from pavebench.comparison import Comparison, rank_metrics
from pavebench.errors import InputError, warn
from pavebench.evaluation.submissions import CaseSource, cases_of
from pavebench.io.text import PathLike
from pavebench.pooling import average_tries
from pavebench.records.results import Scores, all_rows
from pavebench.records.settings import DEFAULT_RESAMPLING, Resampling, Task
from pavebench.scoring.metrics import Kind, Metric, compared_metrics

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CHARTED, _DRAWN = 12, 3
_KINDS: tuple[Kind, ...] = ("area", "stalls")


class _Change(NamedTuple):
    """One case and task under both systems."""

    case_id: str
    task: str
    metric: Metric
    baseline: float
    candidate: float

    @property
    def worsening(self) -> float:
        return (self.candidate - self.baseline) * (-1 if self.metric.higher_is_better else 1)

    @property
    def cells(self) -> list[Cell]:
        return [*self[:2], self.metric.title.removeprefix("mean "), *self[3:], self.worsening]


def gate_of(comparison: Comparison, names: Sequence[str]) -> Gate:
    """The checks of single tiers are shown only where there are several tiers."""
    tiers = comparison.tier_checks if len(comparison.by_gsd_tier) > 1 else []
    note = "Brackets name a resolution tier. The checks of single tiers are never gated."
    checks = [*comparison.checks, *tiers]
    return Gate(checks, baseline=names[0], candidate=names[1], notes=[note] if tiers else [])


def write_comparison_report(
    comparison: Comparison,
    baseline: Scores,
    candidate: Scores,
    output: PathLike,
    *,
    names: Sequence[str] = ("the baseline", "the candidate"),
    manifest: CaseSource | None = None,
    predictions: Sequence[PathLike] = (),
) -> None:
    """Write one HTML page: the verdict, and both systems on the cases that changed most.

    Args:
        names: What to call the two systems.
        manifest: The dataset. With `predictions`, those cases are also drawn over their imagery.
        predictions: The baseline's submission, and then the candidate's.
    """
    from pavebench.reporting.pages import data_uri, render  # late: these load matplotlib
    from pavebench.reporting.report import pictures_of

    if len(predictions) != (0 if manifest is None else 2):
        raise InputError(
            "to draw the cases, give --manifest, and --predictions twice: first the baseline's "
            "and then the candidate's"
        )
    changes = [_changes(baseline, candidate, kind) for kind in _KINDS]
    largest = [[each for each in kind[:_CHARTED] if each.worsening] for kind in changes]
    drawn = [(each.case_id, each.task) for kind in largest for each in kind[:_DRAWN]]
    cases = [] if manifest is None else cases_of(manifest, allow_guide=True)
    sides = [
        pictures_of(scores, cases, Path(path), drawn)
        for scores, path in zip((baseline, candidate), predictions, strict=False)
    ]
    page = render(
        "comparison.html",
        names=names,
        gate=gate_of(comparison, names),
        warnings=comparison.warnings,
        charts=[data_uri(_chart(each), "svg") for each in largest if each],
        pairs=list(zip(*sides, strict=True)),
        rows=[each.cells for kind in changes for each in kind],
    )
    write_text(output, page)


def compared_rows(baseline: Scores, candidate: Scores) -> Table:
    """Both systems on every case and task, for `--cases`."""
    rows = [each.cells for kind in _KINDS for each in _changes(baseline, candidate, kind)]
    return Table(["case_id", "task", "metric", "baseline", "candidate", "worsening"], rows)


def table(
    systems: Mapping[str, Scores],
    *,
    format: PaperFormat = "markdown",
    percent: bool = False,
    across_tracks: bool = False,
    resampling: Resampling = DEFAULT_RESAMPLING,
) -> str:
    """A paper's table, with intervals, and letters for the systems that cannot be told apart.

    Args:
        systems: Each system's scores, under the name to print.
        format: `markdown`, `csv` or `latex`.
        percent: Write fractions as percentages.
    """
    rankings, warnings = rank_metrics(systems, across_tracks=across_tracks, resampling=resampling)
    for warning in warnings:
        warn(warning)
    return paper_table(rankings, format=format, percent=percent)


def _changes(baseline: Scores, candidate: Scores, kind: Kind) -> list[_Change]:
    """The leading metric of each case and task, with the largest change first."""
    metric, changes = compared_metrics(kind)[0], []
    for task in sorted({row.task for row in all_rows(baseline)}):
        if (task == Task.STALL_COUNT) == (kind == "stalls"):
            before, after = (
                dict(average_tries([row for row in all_rows(each) if row.task == task], metric))
                for each in (baseline, candidate)
            )
            shared = (case_id for case_id in before if case_id in after)
            changes += [_Change(each, task, metric, before[each], after[each]) for each in shared]
    return sorted(changes, key=lambda each: -abs(each.worsening))


def _chart(changes: Sequence[_Change]) -> "Figure":
    from matplotlib.figure import Figure

    figure = Figure((5.2, 1.1 + 0.34 * len(changes)), layout="constrained")
    axes, metric, places = figure.subplots(), changes[0].metric, range(len(changes))
    before, after = [each.baseline for each in changes], [each.candidate for each in changes]
    axes.hlines(places, before, after, color="#c4cad0", zorder=1)
    axes.scatter(before, places, color="#8a939c", marker="s", label="A (baseline)")
    axes.scatter(after, places, color="#0072b2", label="B (candidate)")
    labels = [
        "\n".join(printable(text)[-28:] for text in (each.case_id, each.task)) for each in changes
    ]
    axes.set_yticks(places, labels, fontsize=8, parse_math=False)
    direction = "higher" if metric.higher_is_better else "lower"
    axes.set(xlabel=f"{metric.title.removeprefix('mean ')}; {direction} is better")
    axes.set_ylim(len(changes) - 0.5, -0.5)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=2, frameon=False, fontsize=9)
    return figure
