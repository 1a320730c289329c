"""The report on one score file, and the picture that a reviewer judges a case by."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

from evalcore.schemas import Provenance
from evalcore.storage import atomic_path, write_text
from evalcore.tables import Table
from pavebench.errors import InputError, counted, warn
from pavebench.evaluation.fingerprints import fingerprints
from pavebench.evaluation.pairing import Pair, pair_with_case
from pavebench.evaluation.submissions import CaseSource, cases_of
from pavebench.geometry.polygons import Region
from pavebench.geometry.runs import Runs
from pavebench.io.images import read_image
from pavebench.io.predictions import read_predictions
from pavebench.io.text import PathLike, convert
from pavebench.leaderboard.badge import check_badge
from pavebench.records.cases import Case, target_of
from pavebench.records.predictions import InvalidPolygon, Stalls
from pavebench.records.results import AreaResult, Result, Scores, StallResult, all_rows
from pavebench.records.settings import Conventions
from pavebench.reporting import overlays, tables
from pavebench.reporting.pages import Picture, data_uri, encoded, render
from pavebench.reporting.tables import number, share

_FAILURES_LISTED = 200
_Paired = Sequence[tuple[Result, Pair]]


def write_report(
    scores: Scores,
    manifest: CaseSource,
    predictions: PathLike,
    output: PathLike,
    *,
    worst: int = 6,
) -> None:
    """Write one HTML page: the scores, then the `worst` areas and stall counts over their imagery.

    The figures come from `scores`; the dataset and the predictions only supply the pictures.

    Raises:
        InputError: If they are not the ones that were scored.
    """
    provenance = scores.provenance
    if provenance is None:
        raise InputError("the score file is in the original format; score its predictions again")
    rows = all_rows(scores)
    paired = _paired(rows, cases_of(manifest, allow_guide=True), Path(predictions), provenance)
    conventions = convert(provenance.settings.get("conventions", {}), Conventions)
    pictures = {
        kind: list(islice(_pictures([p for p in paired if type(p[0]) is kind], conventions), worst))
        for kind in (AreaResult, StallResult)
    }
    failed = [row for row in rows if row.error]
    page = render(
        "report.html",
        name=Path(predictions).name,
        cautions=list(_cautions(scores, rows)),
        headlines=tables.headline_tables(scores),
        groups=tables.group_tables(scores),
        badge=check_badge(scores, "full_auto") if scores.results else None,
        area_pictures=pictures[AreaResult],
        stall_pictures=pictures[StallResult],
        failures=_failure_table(failed[:_FAILURES_LISTED]),
        unlisted_failures=len(failed[_FAILURES_LISTED:]),
        provenance=provenance,
    )
    write_text(output, page)


def draw_case(case: Case, output: PathLike) -> None:
    """Write a PNG of a case's outline, scope, stalls and click over its image."""
    if Path(output).suffix.lower() != ".png":
        raise InputError(f"{output}: the picture is a PNG, so its name must end in .png")
    if case.image_path is None:
        warn(f"case {case.case_id} has no image, so its outline is drawn alone")
    image = read_image(case.image_path, case.width, case.height) if case.image_path else None
    with atomic_path(output) as scratch:
        scratch.write_bytes(encoded(overlays.review_figure(case, image), "png"))


def _paired(
    rows: Sequence[Result], cases: Sequence[Case], path: Path, provenance: Provenance
) -> _Paired:
    by_id = {case.case_id: case for case in cases}
    if absent := [row.case_id for row in rows if row.case_id not in by_id]:
        raise InputError(f"the scored case {absent[0]} is not in this dataset")
    submitted = defaultdict(list)
    for prediction in read_predictions(path):
        submitted[prediction.case_id].append(prediction)
    tries = {
        (case.case_id, pair.task, pair.attempt): pair
        for case in cases
        for pair in pair_with_case(case, submitted[case.case_id])
    }
    pairs = [
        tries.get((row.case_id, row.task, row.attempt), Pair(by_id[row.case_id], row.task, None))
        for row in rows
    ]
    found = fingerprints(pairs)
    if changed := [name for name in found if found[name] != provenance.fingerprints.get(name)]:
        what = "predictions are" if changed == ["predictions"] else "truth is"
        raise InputError(f"the {what} not what was scored; score again")
    return list(zip(rows, pairs, strict=True))


def _pictures(paired: _Paired, conventions: Conventions) -> Iterator[Picture]:
    """Worst first, passing over the rows that have nothing to draw."""
    for row, pair in sorted(paired, key=lambda each: _badness(each[0])):
        if figure := _figure(pair, conventions):
            title = f"{row.case_id}: {row.task}" + f", try {row.attempt}" * (row.attempt > 1)
            yield Picture(data_uri(figure, "jpeg"), title, _caption(row))


def _badness(row: Result) -> tuple[bool, float, float]:
    if isinstance(row, AreaResult):
        return row.passed, row.iou, 0
    return row.passed, -(row.abs_count_error_pct or 0), row.f1 or 0


def _figure(pair: Pair, conventions: Conventions) -> Figure | None:
    case, answer = pair.case, pair.read(conventions).answer
    if isinstance(answer, Stalls) and len(answer.centres) and len(case.stalls.markers):
        return overlays.stall_figure(case, _image(case), answer) if case.pixel_size_m else None
    drawn = answer.repaired if isinstance(answer, InvalidPolygon) else answer
    if isinstance(drawn, Runs) or (isinstance(drawn, Region) and drawn.area):
        return overlays.area_figure(case, _image(case), target_of(case, pair.task), drawn)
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
    if row.error:
        repaired = number(row.iou_repaired, ".3f")
        return f"Invalid: {row.error_detail}. Drawn as repaired, which would have IoU {repaired}."
    return (
        f"{verdict}. IoU {row.iou:.3f}; area error {share(row.area_delta_pct)}; "
        f"{number(row.missed_sqft, ',.0f')} sq ft missed and {number(row.extra_sqft, ',.0f')} "
        f"extra; edge p95 {number(row.edge_p95_m, '.2f')} m; {row.islands_matched} of "
        f"{row.cutout_expected} islands matched ({row.pred_cutout_count} predicted)"
        f"{'' if row.target_click_contained else '; it misses the click'}."
    )


def _cautions(scores: Scores, rows: Sequence[Result]) -> Iterator[str]:
    if unreviewed := {row.case_id for row in rows if row.review_status != "reviewed_gold"}:
        yield f"Not reviewed gold: {counted(len(unreviewed), 'case')}. Their outlines may be wrong."
    if repaired := sum(row.repaired is not None for row in scores.results):
        yield f"Scored as repaired: {counted(repaired, 'invalid polygon')}."
    if scores.ignored_predictions:
        yield f"For nothing that was asked: {counted(scores.ignored_predictions, 'prediction')}."
    yield from (f"{note.capitalize()}." for note in tables.interval_notes(scores))


def _failure_table(rows: Sequence[Result]) -> Table:
    cells = [[row.case_id, row.task, row.error or "", row.error_detail or ""] for row in rows]
    return Table(("Case", "Task", "Error", "Cause"), cells)
