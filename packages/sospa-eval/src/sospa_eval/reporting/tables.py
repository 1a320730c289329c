"""The tables and sentences that the terminal and the reports show."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
import rich.box
import rich.table
from msgspec.structs import replace
from rich.console import Console
from rich.text import Text

from evalcore.gates import Gate
from evalcore.schemas import Estimate
from evalcore.tables import Cell, Table, printable
from sospa_eval.comparison import Comparison
from sospa_eval.io.tracks import frames_by_drive
from sospa_eval.pooling.analysis import middle_threshold, ranked_scenes
from sospa_eval.pooling.scores import pooling_of, score_labels
from sospa_eval.records.protocols import LANES, TRACKED_SCORE
from sospa_eval.records.results import Analysis, Evaluation, SceneErrors
from sospa_eval.records.settings import Settings, metric_of, resampling_text, roi_text

PART_NAMES = ["wrong position", "missed lines", "false lines", "low confidence", "unpaired points"]
"""The fields of `PldParts` in plain words."""
ATTRIBUTE_TEXT = (
    "Lanes are scored at three thresholds. Traffic elements are scored by attribute, which is "
    "their kind, such as a red light or a turn sign."
)


def score_table(scores: Mapping[str, Any], settings: Settings) -> Table:
    """The original evaluator's table."""
    suffixes = [*(f"@{threshold}" for threshold in settings.used_thresholds), ""]
    stems = pooling_of(settings).keys
    keys = ["num_preds", "num_gts", *(stem + suffix for stem in stems for suffix in suffixes)]
    values = np.array([[scores[name][key] for key in keys] for name in settings.class_ids])
    named = [*zip(settings.class_ids, values, strict=True), ("average", values.mean(axis=0))]
    return _figures(
        ["category", *keys],
        [[name, *(str(int(count)) for count in row[:2]), *_fixed(row[2:])] for name, row in named],
    )


def item_table(scores: Mapping[str, Any], settings: Settings) -> Table:
    """What takes the place of that table for OpenLane-V2."""
    lanes, *boxes = (scores[name] for name in settings.class_ids)
    named = [
        *((f"lanes, {n:g} m", lanes, f"AP@{n}") for n in settings.used_thresholds),
        *((f"attribute {n}", each, "AP") for n, each in enumerate(boxes)),
    ]
    rows = [[name, n["num_preds"], n["num_gts"], *_fixed([n[key]])] for name, n, key in named]
    return _figures(["items", "predicted", "true", "average precision"], rows)


def interval_table(analysis: Analysis, settings: Settings) -> Table:
    """Each class and the overall score, for whole scenes and for each band."""
    bands, labels = analysis.bands.values(), score_labels(settings)
    rows = [
        [labels[name], each.score.text(), *(band.classes[name].text() for band in bands)]
        for name, each in analysis.classes.items()
    ]
    means = [settings.mean_name, analysis.mean.text(), *(band.mean.text() for band in bands)]
    return _figures(["score", "whole scenes", *analysis.bands], [*rows, means])


def slice_table(analysis: Analysis, settings: Settings) -> Table:
    rows = [
        [name, str(each.num_scenes), each.mean.text(), *(n.text() for n in each.classes.values())]
        for name, each in analysis.slices.items()
    ]
    return _figures(["slice", "scenes", *score_labels(settings)], rows)


def parts_table(analysis: Analysis) -> Table:
    rows = [
        [name, *_fixed([*msgspec.structs.astuple(each.parts), each.score.value])]
        for name, each in analysis.classes.items()
        if each.parts
    ]
    return _figures(["class", *PART_NAMES, "total"], rows)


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
        for curve in each.curves[column : column + 1]
    ]
    return _figures(["class", "threshold", "score cut-off", "F1", "precision", "recall"], rows)


def scene_counts(scene: SceneErrors, settings: Settings) -> dict[str, int]:
    counts = {"matched": scene.matched, "missed": scene.missed, "false": scene.false}
    return counts | {"wrong id": scene.switched} if settings.consistency else counts


def case_table(evaluation: Evaluation, scenes: list[SceneErrors]) -> Table:
    """One row per scene, with numbers in full. For C-mAP it says where in a drive the scene is."""
    settings = evaluation.settings
    drives = frames_by_drive(evaluation.drives or {}) if settings.consistency else {}
    places = {token: (drive, n) for drive in drives for n, token in enumerate(drives[drive])}
    titles = ["token", f"error: {pooling_of(settings).scene_error_label}"]
    titles += scene_counts(scenes[0], settings) if scenes else ()
    rows: list[list[Cell]] = [
        [n.token, n.error, *scene_counts(n, settings).values(), *places.get(n.token, ())]
        for n in scenes
    ]
    return _figures(titles + ["drive", "frame"] * bool(places), rows)


def changed_scenes(
    baseline: Evaluation, candidate: Evaluation
) -> list[tuple[SceneErrors, SceneErrors]]:
    """Each scene in both results, with the largest change of its error first."""
    after = {scene.token: scene for scene in ranked_scenes(candidate)}
    pairs = [(scene, after[scene.token]) for scene in ranked_scenes(baseline)]
    return sorted(pairs, key=lambda pair: (-abs(pair[1].error - pair[0].error), pair[0].token))


def change_table(pairs: list[tuple[SceneErrors, SceneErrors]], settings: Settings) -> Table:
    titles = ["error", *scene_counts(pairs[0][0], settings)]
    rows: list[list[Cell]] = []
    for pair in pairs:
        sides = ([scene.error, *scene_counts(scene, settings).values()] for scene in pair)
        side_by_side = [value for both in zip(*sides, strict=True) for value in both]
        rows.append([pair[0].token, pair[1].error - pair[0].error, *side_by_side])
    both = (f"{title} {side}" for title in titles for side in "AB")
    return _figures(["token", "change in error (B-A)", *both], rows)


def gate_of(comparison: Comparison, pair: Sequence[Evaluation], names: Sequence[str]) -> Gate:
    notes = [
        f"The tests treat {_units(comparison.mean.difference)} as independent.",
        *tracking_notes(dict(zip("AB", pair, strict=True))),
    ]
    checks = [
        replace(n, worsening=n.worsening and in_drives(n.worsening)) for n in comparison.checks
    ]
    return Gate(checks, baseline=names[0], candidate=names[1], notes=notes)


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
    worst = case_table(evaluation, analysis.worst_scenes)
    rounded = [[token, f"{error:.3g}", *counts] for token, error, *counts in worst.rows]
    sections = {
        f"{interval_text(analysis.mean)} {direction_text(settings)}": interval_table(
            analysis, settings
        ),
        "Slices": slice_table(analysis, settings),
        "The cost by cause": parts_table(analysis),
        "The score cut-offs with the highest F1": cutoff_table(
            analysis, [middle_threshold(settings)]
        ),
        f"The worst scenes\n{counting_text(settings)}": _figures([*worst.header], rounded),
    }
    scores = evaluation.scores()
    if settings.protocol == LANES:
        opening = pooling_of(settings).footer(scores, settings)
        sections[f"Lanes and traffic elements. {ATTRIBUTE_TEXT}"] = item_table(scores, settings)
    else:
        opening = score_text(scores, settings)
    return "\n\n".join(
        [
            opening,
            *(f"{title}\n{table.text()}" for title, table in sections.items() if table.rows),
            f"{method_text(evaluation)}\n{coverage_text(evaluation)}",
        ]
    )


def direction_text(settings: Settings) -> str:
    return f"{'Higher' if metric_of(settings).higher_is_better else 'Lower'} is better."


def method_text(evaluation: Evaluation) -> str:
    """What all results that can be compared have in common."""
    settings = evaluation.settings
    if settings.protocol == LANES:
        return "Protocol openlanev2: centrelines, traffic elements and their links."
    resampling = resampling_text(settings).replace(" a line", " per line")
    extras = " Lines count only in the direction in which they are drawn." * bool(settings.directed)
    extras += " A line counts only if it keeps its id." * bool(settings.consistency)
    return (
        f"Metric {settings.metric}, protocol {settings.protocol}, "
        f"{'invariant' if settings.invariant else 'default'} mode ({resampling}), "
        f"{evaluation.dimensions}-D, region {roi_text(settings.roi_size)} m.{extras}"
    )


def tracking_notes(results: Mapping[str, Evaluation]) -> list[str]:
    """For C-mAP, which of these systems were scored with ids that our tracker made."""
    remarks = {"truth": "", "predictions": f" It keeps only scores over {TRACKED_SCORE}."}
    return [
        f"Our tracker made the ids of the {side} for {', '.join(names)}.{remark}"
        for side, remark in remarks.items()
        if (names := [name for name, each in results.items() if side in each.tracked])
    ]


def coverage_text(evaluation: Evaluation) -> str:
    counts, dropped = evaluation.counts, ""
    if evaluation.tracked:
        dropped += f" Our tracker made the ids of the {' and of the '.join(evaluation.tracked)}."
    if counts.untracked_predictions:
        dropped += (
            f" It left out {counts.untracked_predictions:,} predictions "
            f"that score {TRACKED_SCORE} or less."
        )
    if counts.predictions_without_truth:
        dropped += (
            f" C-mAP leaves out {counts.predictions_without_truth:,} predictions "
            "whose frame has no true line of their class."
        )
    return (
        f"Scenes: {counts.matched_tokens} in both files, {counts.missing_tokens} without "
        f"predictions, {counts.extra_tokens} without truth. "
        f"Fingerprint of the truth: {evaluation.truth_fingerprint[:12]}.{dropped}"
    )


def interval_text(estimate: Estimate) -> str:
    level = f"{estimate.confidence * 100:g}%"
    return f"Brackets hold {level} intervals, which treat {_units(estimate)} as independent."


def counting_text(settings: Settings) -> str:
    threshold = settings.used_thresholds[middle_threshold(settings)]
    return (
        f"The error is a mean over all thresholds, and the counts are those at {threshold} m. "
        "Predictions that score under the best cut-off of their class are not counted."
    ) + " A line with the wrong id also counts as missed and as false." * bool(settings.consistency)


def warnings_of(analysis: Analysis) -> list[str]:
    return [*analysis.warnings, *in_drives(analysis.mean).warnings]


def in_drives(estimate: Estimate) -> Estimate:
    """The unit that JSON calls a group is a drive to the reader."""
    warnings = tuple(text.replace("group", "drive") for text in estimate.warnings)
    return replace(estimate, unit=estimate.unit.replace("group", "drive"), warnings=warnings)


def _units(estimate: Estimate) -> str:
    return f"{estimate.n_units} {in_drives(estimate).unit}{'s' * (estimate.n_units != 1)}"


def _figures(header: list[str], rows: Sequence[Sequence[Cell]]) -> Table:
    """A table whose first column names the row, and whose others hold figures."""
    return Table(header, rows, right=range(1, len(header)))


def _fixed(values: Iterable[float | None]) -> list[str]:
    return ["-" if value is None else f"{value:z.4f}" for value in values]
