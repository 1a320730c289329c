"""The report on one score file, and the picture that a reviewer judges a case by."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from evalcore.schemas import Estimate
from evalcore.storage import atomic_path, write_text
from pavebench.errors import InputError, counted, some_of, warn
from pavebench.evaluation.pairing import Pair
from pavebench.evaluation.rereading import reread
from pavebench.evaluation.submissions import CaseSource, cases_of
from pavebench.geometry.polygons import Region
from pavebench.geometry.runs import Runs
from pavebench.io.images import read_image
from pavebench.io.text import PathLike
from pavebench.leaderboard.badge import check_badge
from pavebench.records.cases import REVIEWED, Case, target_of
from pavebench.records.predictions import InvalidPolygon, Stalls
from pavebench.records.results import AreaResult, Result, Scores, StallResult, all_rows
from pavebench.records.settings import Settings
from pavebench.reporting import overlays, tables
from pavebench.reporting.pages import Picture, data_uri, encoded, render
from pavebench.reporting.tables import number, share
from pavebench.scoring.areas import MAX_AREA_DELTA, MIN_IOU
from pavebench.scoring.stalls import MAX_COUNT_ERROR_PCT


def write_report(
    scores: Scores,
    manifest: CaseSource,
    predictions: PathLike,
    output: PathLike,
    *,
    worst: int = 6,
) -> None:
    """Write one HTML page: the answer, the `worst` areas and stall counts, and the tables.

    The figures come from `scores`; the dataset and the predictions only supply the pictures.

    Raises:
        InputError: If they are not the ones that were scored.
    """
    paired, settings = reread(scores, cases_of(manifest, allow_guide=True), Path(predictions))
    paired.sort(key=lambda each: _badness(each[0]))

    def worst_of(kind: type[Result]) -> list[Picture]:
        pictures = (_picture(row, pair, settings) for row, pair in paired if type(row) is kind)
        return list(islice((picture for picture in pictures if picture.uri), worst))

    badge = check_badge(scores, "full_auto") if scores.results else None
    cases = tables.case_rows(scores)
    page = render(
        "report.html",
        name=Path(predictions).name,
        answers=list(_answers(scores)),
        cautions=list(_cautions(scores)),
        area_pictures=worst_of(AreaResult),
        stall_pictures=worst_of(StallResult),
        headlines=tables.headline_tables(scores),
        notes=[*scores.warnings, *tables.table_notes(scores)],
        groups=tables.group_tables(scores),
        badge=badge,
        pass_rate=badge and tables.badge_facts(badge),
        case_titles=[tables.CASE_COLUMNS[field] for field in cases.header],
        case_rows=cases.rows,
        provenance=scores.provenance,
    )
    write_text(output, page)


def pictures_of(
    scores: Scores, cases: Sequence[Case], predictions: Path, wanted: Sequence[tuple[str, str]]
) -> list[Picture]:
    """The first try at each wanted case and task."""
    paired, settings = reread(scores, cases, predictions)
    first = {(row.case_id, row.task): (row, pair) for row, pair in reversed(paired)}
    return [_picture(*first[key], settings) for key in wanted]


def draw_case(case: Case, output: PathLike) -> None:
    """Write a PNG of a case's outline, scope, stalls and click over its image."""
    if Path(output).suffix.lower() != ".png":
        raise InputError(f"{output}: the picture is a PNG, so its name must end in .png")
    if case.image_path is None:
        warn(f"case {case.case_id} has no image, so its outline is drawn alone")
    image = read_image(case.image_path, case.width, case.height) if case.image_path else None
    with atomic_path(output) as scratch:
        scratch.write_bytes(encoded(overlays.review_figure(case, image), "png"))


def _picture(row: Result, pair: Pair, settings: Settings) -> Picture:
    """A row with nothing to draw has only its caption."""
    figure = _figure(pair, settings)
    title = f"{row.case_id}: {row.task}" + f", try {row.attempt}" * (row.attempt > 1)
    return Picture(data_uri(figure, "jpeg") if figure else "", title, _caption(row))


def _badness(row: Result) -> tuple[bool, float, float]:
    if isinstance(row, AreaResult):
        return row.passed, row.iou, 0
    return row.passed, -(row.abs_count_error_pct or 0), row.f1 or 0


def _figure(pair: Pair, settings: Settings) -> Figure | None:
    case, answer = pair.case, pair.read(settings.conventions).answer
    if isinstance(answer, Stalls) and len(answer.centres) and len(case.stalls.markers):
        return overlays.stall_figure(case, _image(case), answer) if case.pixel_size_m else None
    drawn = answer.repaired if isinstance(answer, InvalidPolygon) else answer
    if isinstance(drawn, Runs) or (isinstance(drawn, Region) and drawn.area):
        target = target_of(case, pair.task)
        return overlays.area_figure(case, _image(case), target, drawn, settings.min_island_area_m2)
    return None


def _image(case: Case) -> Image.Image | None:
    try:
        return read_image(case.image_path, case.width, case.height) if case.image_path else None
    except InputError as error:
        warn(f"{error}; the case is drawn without it")
        return None


def _caption(row: Result) -> str:
    verdict = "Passes" if row.passed else "Fails"
    if isinstance(row, StallResult):
        return f"{verdict}. Counted {row.pred_count} of {row.gt_count}; {row.matched} matched."
    if row.error and row.iou_repaired is None:
        return f"Fails: {row.error_detail}."
    if row.error:
        repaired = number(row.iou_repaired, ".3f")
        return f"Invalid: {row.error_detail}. Drawn as repaired, which would have IoU {repaired}."
    sentences = [
        f"{verdict}. The IoU is {row.iou:.3f} and the area error {share(row.area_delta_pct)}."
    ]
    if row.missed_sqft is not None:
        sentences.append(f"It misses {row.missed_sqft:,.0f} sq ft and adds {row.extra_sqft:,.0f}.")
    if row.edge_p95_m is not None:
        sentences.append(f"95% of the edges are within {row.edge_p95_m:.2f} m.")
    if row.cutout_expected or row.pred_cutout_count:
        sentences.append(
            f"Islands: {row.cutout_expected:,} true, {row.pred_cutout_count:,} predicted and "
            f"{row.islands_matched:,} matched."
        )
    return " ".join(sentences) + ("" if row.target_click_contained else " It misses the click.")


def _answers(scores: Scores) -> Iterator[str]:
    if scores.results:
        area = scores.summary
        pooled = f"Over all pixels together, the pooled IoU is {number(area.pooled_iou, '.3f')}"
        pooled += f"{_spread(area.intervals.get('pooledIou'), '.3f')}. "
        yield (
            f"Areas that pass: {area.passes:,} of {area.cases:,}. The mean IoU, which is the "
            f"overlap with the truth from 0 to 1, is {area.mean_iou:.3f}"
            f"{_spread(area.intervals.get('meanIou'), '.3f')}. "
            f"{pooled * (area.pooled_iou is not None)}To pass, an area needs an IoU of "
            f"{MIN_IOU}, a size within {MAX_AREA_DELTA:.0%}, the clicked point and, for a "
            "polygon, about the right number of islands."
        )
    if stalls := scores.stall_summary:
        yield (
            f"Stall counts that pass, by being within {MAX_COUNT_ERROR_PCT}% of the truth: "
            f"{stalls.passes:,} of {stalls.cases:,}. The mean error is "
            f"{number(stalls.mean_abs_count_error_pct, '.1f', '%')}"
            f"{_spread(stalls.intervals.get('meanAbsCountErrorPct'), '.1f')}."
        )


def _spread(estimate: Estimate | None, spec: str) -> str:
    if estimate is None or estimate.low is None:
        return ""
    return f" ({estimate.confidence * 100:g}% interval {tables.interval(estimate, spec)})"


def _cautions(scores: Scores) -> Iterator[str]:
    rows = all_rows(scores)
    if unreviewed := {row.case_id for row in rows if row.review_status not in REVIEWED}:
        yield f"Not reviewed gold: {counted(len(unreviewed), 'case')}. The truth may be wrong."
    if failed := [row.error for row in rows if row.error]:
        yield (
            f"{counted(len(failed), 'answer')} could not be scored in full ({some_of(failed)}). "
            "The table of cases gives each cause."
        )
    if repaired := sum(row.repaired is not None for row in scores.results):
        yield f"Scored as repaired: {counted(repaired, 'invalid polygon')}."
    if ignored := scores.ignored_predictions:
        yield f"Left out: {counted(ignored, 'prediction')} for a case or task that was not asked."
