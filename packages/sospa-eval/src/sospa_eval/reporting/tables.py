"""The tables that the terminal and the report both show."""

import io
from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import numpy as np
import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from evalcore.schemas import Estimate, PairedComparison
from evalcore.tables import Table, p_value_text, printable
from sospa_eval.comparison import Comparison
from sospa_eval.pooling.analysis import middle_threshold
from sospa_eval.pooling.scores import pooling_of
from sospa_eval.records.results import Analysis, Evaluation, PldParts
from sospa_eval.records.settings import Settings, resampling_text, roi_text

PART_NAMES = [name.replace("_", " ") for name in PldParts.__struct_fields__]


def figures_table(header: list[str], rows: list[list[str]]) -> Table:
    """A table whose first column names the row, and whose others hold figures."""
    return Table(header, rows, right=range(1, len(header)))


def score_table(scores: Mapping[str, Any], settings: Settings) -> Table:
    """The original evaluator's table."""
    stems = pooling_of(settings).keys
    suffixes = [*(f"@{threshold}" for threshold in settings.used_thresholds), ""]
    keys = ["num_preds", "num_gts", *(stem + suffix for stem in stems for suffix in suffixes)]
    values = np.array([[scores[name][key] for key in keys] for name in settings.class_ids])
    named = [*zip(settings.class_ids, values, strict=True), ("average", values.mean(axis=0))]
    return figures_table(
        ["category", *keys],
        [[name, *(str(int(count)) for count in row[:2]), *_fixed(row[2:])] for name, row in named],
    )


def interval_table(analysis: Analysis, settings: Settings) -> Table:
    """Each class and the mean, for whole scenes and for each band."""
    bands = analysis.bands.values()
    rows = [
        [name, each.score.text(), *(band.classes[name].text() for band in bands)]
        for name, each in analysis.classes.items()
    ]
    means = [settings.mean_name, analysis.mean.text(), *(band.mean.text() for band in bands)]
    return figures_table(
        ["category", pooling_of(settings).keys[0], *analysis.bands], [*rows, means]
    )


def parts_table(analysis: Analysis) -> Table:
    rows = [
        [name, *_fixed([*msgspec.structs.astuple(each.parts), each.score.value])]
        for name, each in analysis.classes.items()
        if each.parts
    ]
    return figures_table(["category", *PART_NAMES, "PLD_cost"], rows)


def cutoff_table(analysis: Analysis, columns: Iterable[int]) -> Table:
    """The best score cut-offs at the thresholds in these positions."""
    rows = [
        [
            name,
            f"{curve.threshold} m",
            *_fixed([curve.best_cutoff, curve.best_f1, curve.best_precision, curve.best_recall]),
        ]
        for column in columns
        for name, each in analysis.classes.items()
        for curve in [each.curves[column]]
    ]
    return figures_table(
        ["category", "threshold", "score cut-off", "F1", "precision", "recall"], rows
    )


def worst_table(analysis: Analysis) -> Table:
    rows = [
        [scene.token, f"{scene.error:.3g}", str(scene.matched), str(scene.missed), str(scene.false)]
        for scene in analysis.worst_scenes
    ]
    return figures_table(["token", "error", "matched", "missed", "false"], rows)


def comparison_table(comparisons: Iterable[PairedComparison]) -> Table:
    rows = [
        [
            each.metric,
            *_fixed([each.baseline, each.candidate]),
            each.difference.text("+.4f"),
            p_value_text(each.p_adjusted),
            verdict_text(each),
        ]
        for each in comparisons
    ]
    return figures_table(["metric", "baseline", "candidate", "difference", "p", "verdict"], rows)


def score_text(scores: dict[str, Any], settings: Settings) -> str:
    """What the original evaluator prints."""
    table = score_table(scores, settings)
    grid = rich.table.Table(box=rich.box.ASCII2)
    for index, title in enumerate(table.header):
        grid.add_column(Text(printable(title)), justify="right" if index else "left")
    for row in table.rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    text = io.StringIO()
    # Wider than any terminal: a wrapped or shortened number would be a wrong one.
    Console(file=text, width=10_000, color_system=None, force_jupyter=False).print(grid)
    return text.getvalue() + pooling_of(settings).footer(scores, settings)


def evaluation_text(evaluation: Evaluation, analysis: Analysis) -> str:
    settings = evaluation.settings
    sections = {
        interval_text(analysis.mean): interval_table(analysis, settings),
        "PLD by cause": parts_table(analysis),
        "Score cut-offs with the highest F1": cutoff_table(analysis, [middle_threshold(settings)]),
        f"Worst scenes, {worst_text(settings)}": worst_table(analysis),
    }
    return "\n\n".join(
        [
            score_text(evaluation.scores(), settings),
            *(f"{title}\n{table.text()}" for title, table in sections.items() if table.rows),
            f"{method_text(evaluation)}\n{coverage_text(evaluation)}",
        ]
    )


def comparison_text(comparison: Comparison, baseline: str, candidate: str) -> str:
    mean = comparison.mean
    return "\n".join(
        [
            comparison_table([mean, *comparison.details]).text(),
            f"Candidate minus baseline; {'higher' if mean.higher_is_better else 'lower'} is "
            "better. Below the first row, p is Holm-corrected.",
            interval_text(mean.difference),
            printable(mean.sentence(baseline, candidate)),
        ]
    )


def verdict_text(comparison: PairedComparison) -> str:
    return comparison.verdict.replace("_", " ")


def method_text(evaluation: Evaluation) -> str:
    settings = evaluation.settings
    return (
        f"metric {settings.metric}, protocol {settings.protocol}, "
        f"{'invariant' if settings.invariant else 'default'} mode ({resampling_text(settings)}), "
        f"{evaluation.dimensions}-D, region {roi_text(settings.roi_size)} m"
    )


def coverage_text(evaluation: Evaluation) -> str:
    counts = evaluation.counts
    return (
        f"tokens: {counts.matched_tokens} matched, {counts.missing_tokens} missing, "
        f"{counts.extra_tokens} extra; truth fingerprint {evaluation.truth_fingerprint[:12]}"
    )


def interval_text(estimate: Estimate) -> str:
    plural = "" if estimate.n_units == 1 else "s"
    text = f"{estimate.confidence * 100:g}% intervals from resampling "
    text += f"{estimate.n_units} {estimate.unit}{plural}"
    if estimate.unit == "scene":
        text += " (too narrow if they are frames of a few drives: see --groups)"
    return text


def worst_text(settings: Settings) -> str:
    error = pooling_of(settings).scene_error_label
    threshold = settings.used_thresholds[middle_threshold(settings)]
    return f"by {error}; lines counted at {threshold} m and the best cut-offs"


def _fixed(values: Iterable[float | None]) -> list[str]:
    return ["-" if value is None else f"{value:z.4f}" for value in values]
