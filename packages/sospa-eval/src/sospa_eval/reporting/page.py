"""The HTML report."""

import jinja2

from evalcore.storage import write_text
from sospa_eval import limits
from sospa_eval.errors import InputError
from sospa_eval.io.files import FilePath
from sospa_eval.io.layouts import Data
from sospa_eval.pooling.analysis import analyse
from sospa_eval.records.results import Analysis, Evaluation, provenance
from sospa_eval.records.settings import metric_of
from sospa_eval.reporting import figures, tables
from sospa_eval.reporting.birds_eye import worst_scene_lines


def write_report(
    evaluation: Evaluation,
    path: FilePath,
    *,
    gts: Data | None = None,
    preds: Data | None = None,
    analysis: Analysis | None = None,
) -> None:
    """Write one self-contained HTML file: scores, their causes, and the worst scenes.

    Args:
        gts: The truth that was scored. A result holds no lines, so scenes are drawn only if this
            and `preds` are given.
        preds: The predictions that were scored.
        analysis: By default, `analyse(evaluation)`.
    """
    if (gts is None) != (preds is None):
        raise InputError("to draw scenes, give both the truth and the predictions")
    settings, analysis = evaluation.settings, analysis or analyse(evaluation)
    scenes = []
    if gts is not None and preds is not None:
        if len(analysis.worst_scenes) > limits.MAX_PICTURES:
            raise InputError(f"a report draws at most {limits.MAX_PICTURES} scenes")
        scenes = worst_scene_lines(evaluation, analysis, gts, preds)

    loader = jinja2.PackageLoader("sospa_eval.reporting")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("report.html").render(
        evaluation=evaluation,
        settings=settings,
        metric=metric_of(settings),
        analysis=analysis,
        provenance=provenance(evaluation),
        tables=tables,
        parts_picture=figures.parts_picture(analysis)
        if tables.parts_table(analysis).rows
        else None,
        curve_pictures={
            name: figures.curves_picture(each.curves) for name, each in analysis.classes.items()
        },
        scene_pictures=[figures.scene_picture(lines, settings.roi_size) for lines in scenes],
    )
    write_text(path, page)
