"""The HTML reports: of one result, and of a comparison."""

from typing import Any

import jinja2

from evalcore.gates import Gate
from evalcore.storage import write_text
from sospa_eval import limits
from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath
from sospa_eval.io.sources import Data
from sospa_eval.io.tracks import frames_by_drive
from sospa_eval.pooling.analysis import analyse, ranked_scenes
from sospa_eval.pooling.scores import pooling_of, score_labels
from sospa_eval.records.results import Analysis, Evaluation, SceneErrors, provenance
from sospa_eval.records.settings import metric_of
from sospa_eval.reporting import figures, tables
from sospa_eval.reporting.birds_eye import scene_lines

_CHANGED_SCENES = 4
_ROWS_PER_PICTURE = 40


def write_report(
    evaluation: Evaluation,
    path: FilePath,
    *,
    gts: Data | None = None,
    preds: Data | None = None,
    analysis: Analysis | None = None,
) -> None:
    """Write one self-contained HTML file: the score, the worst scenes, and the causes.

    Args:
        gts: The truth that was scored. A result holds no lines, so scenes are drawn only if this
            and `preds` are given.
        preds: The predictions that were scored.
        analysis: By default, `analyse(evaluation)`.
    """
    if (gts is None) != (preds is None):
        raise InputError("to draw scenes, give both the truth and the predictions")
    settings, analysis = evaluation.settings, analysis or analyse(evaluation)
    worst = [scene.token for scene in analysis.worst_scenes]
    scenes = ranked_scenes(evaluation)
    labels, classes = score_labels(settings), analysis.classes
    estimates = [
        (settings.mean_name, analysis.mean),
        *((labels[name], each.score) for name, each in classes.items()),
        *(
            (f"{settings.mean_name} [{name}]", each.mean)
            for name, each in (*analysis.bands.items(), *analysis.slices.items())
        ),
    ]
    direction = f"score ({tables.direction_text(settings).lower()[:-1]})"
    page = _render(
        "report.html",
        evaluation,
        analysis=analysis,
        warnings=dict.fromkeys([*evaluation.warnings, *tables.warnings_of(analysis)]),
        scene_pictures=_scene_pictures(evaluation, worst, gts, preds),
        scores_picture=figures.intervals_picture(dict(estimates[:_ROWS_PER_PICTURE]), direction),
        parts_picture=figures.parts_picture(analysis) if pooling_of(settings).causes else None,
        curve_pictures={
            name: figures.curves_picture(each.curves)
            for name, each in classes.items()
            if each.curves
        },
        switches_picture=figures.switches_picture(_switches(evaluation, scenes))
        if settings.consistency
        else None,
        cases=tables.case_table(evaluation, scenes),
    )
    write_text(path, page)


def comparison_page(
    gate: Gate,
    warnings: list[str],
    results: list[Evaluation],
    gts: Data | None,
    submissions: list[FilePath],
) -> str:
    """The verdict, and both systems side by side. Scenes are drawn if `gts` is given."""
    pairs = tables.changed_scenes(*results)
    changed = [pair for pair in pairs[:_CHANGED_SCENES] if pair[0].error != pair[1].error]
    tokens = [before.token for before, _ in changed]
    worsenings = {
        each.name: each.worsening for each in gate.checks[:_ROWS_PER_PICTURE] if each.worsening
    }
    return _render(
        "comparison.html",
        results[0],
        results=results,
        gate=gate,
        warnings=warnings,
        checks_picture=figures.intervals_picture(
            worsenings, "worsening (right of 0, B is worse)", zero=True
        ),
        changed=changed,
        scene_pictures=[
            _scene_pictures(result, tokens, gts, preds)
            for result, preds in zip(results, submissions, strict=True)
        ],
        cases=tables.change_table(pairs, results[0].settings),
    )


def _switches(evaluation: Evaluation, scenes: list[SceneErrors]) -> dict[str, list[int]]:
    """The hits by a wrong id in each frame of the drives that have most."""
    switched = {scene.token: scene.switched for scene in scenes}
    drives = frames_by_drive(evaluation.drives or {}).items()
    counts = [(drive, [switched[token] for token in tokens]) for drive, tokens in drives]
    return dict(sorted(counts, key=lambda each: -sum(each[1]))[:_ROWS_PER_PICTURE])


def _scene_pictures(
    evaluation: Evaluation, tokens: list[str], gts: Data | None, preds: Data | None
) -> list[str]:
    if gts is None or preds is None:
        return []
    if len(tokens) > limits.MAX_PICTURES:
        raise InputError(f"a report draws at most {limits.MAX_PICTURES} scenes")
    scenes = scene_lines(evaluation, tokens, gts, preds)
    return [figures.scene_picture(lines, evaluation.settings.roi_size) for lines in scenes]


def _render(template: str, evaluation: Evaluation, **values: Any) -> str:
    loader = jinja2.PackageLoader("sospa_eval.reporting")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template(template).render(
        evaluation=evaluation,
        settings=evaluation.settings,
        metric=metric_of(evaluation.settings),
        pooling=pooling_of(evaluation.settings),
        provenance=provenance(evaluation),
        tables=tables,
        **values,
    )
