"""The tables that the terminal and the report both show."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec
import numpy as np

from evalcore.schemas import Estimate, PairedComparison
from sospa_eval.analysis import Analysis, PldParts, middle_threshold
from sospa_eval.pooling.scores import headline_key
from sospa_eval.results import Evaluation
from sospa_eval.settings import Settings, resampling_text, roi_text

PART_NAMES = [name.replace("_", " ") for name in PldParts.__struct_fields__]


class Table(NamedTuple):
    """Cells as unescaped text. The first column names the row."""

    header: list[str]
    rows: list[list[str]]


def score_table(scores: Mapping[str, Any], settings: Settings) -> Table:
    """The original evaluator's table."""
    stems = ("PLD_cost", "PLD_loc") if settings.metric == "sospa" else ("AP",)
    suffixes = [*(f"@{threshold}" for threshold in settings.used_thresholds), ""]
    keys = ["num_preds", "num_gts", *(stem + suffix for stem in stems for suffix in suffixes)]
    values = np.array([[scores[name][key] for key in keys] for name in settings.class_ids])
    named = [*zip(settings.class_ids, values, strict=True), ("average", values.mean(axis=0))]
    return Table(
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
    return Table(["category", headline_key(settings), *analysis.bands], [*rows, means])


def parts_table(analysis: Analysis) -> Table:
    rows = [
        [name, *_fixed([*msgspec.structs.astuple(each.parts), each.score.value])]
        for name, each in analysis.classes.items()
        if each.parts
    ]
    return Table(["category", *PART_NAMES, "PLD_cost"], rows)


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
    return Table(["category", "threshold", "score cut-off", "F1", "precision", "recall"], rows)


def worst_table(analysis: Analysis) -> Table:
    rows = [
        [scene.token, f"{scene.error:.3g}", str(scene.matched), str(scene.missed), str(scene.false)]
        for scene in analysis.worst_scenes
    ]
    return Table(["token", "error", "matched", "missed", "false"], rows)


def comparison_table(comparisons: Iterable[PairedComparison]) -> Table:
    rows = [
        [
            each.metric,
            *_fixed([each.baseline, each.candidate]),
            each.difference.text("+.4f"),
            *_fixed([each.p_adjusted]),
            verdict_text(each),
        ]
        for each in comparisons
    ]
    return Table(["metric", "baseline", "candidate", "difference", "p", "verdict"], rows)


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
    error = "what each adds to mPLD" if settings.metric == "sospa" else "missed and false lines"
    threshold = settings.used_thresholds[middle_threshold(settings)]
    return f"by {error}; lines counted at {threshold} m and the best cut-offs"


def _fixed(values: Iterable[float | None]) -> list[str]:
    return ["-" if value is None else f"{value:z.4f}" for value in values]
