"""Writing submissions: from a folder of masks, and the two that bracket every score."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from pavebench.errors import InputError, PredictionError, counted, some_of, warn
from pavebench.evaluation.submissions import CaseSource, cases_of
from pavebench.io.mask_values import pavement_rule
from pavebench.io.masks import mask_of, open_mask
from pavebench.io.rasters import MASK_SUFFIXES
from pavebench.io.shapes import parts_record
from pavebench.io.text import PathLike, Record, relative_to, write_lines
from pavebench.io.timings import Timing, read_timings
from pavebench.records.cases import Case, target_of
from pavebench.records.settings import (
    DEFAULT_CONVENTIONS,
    Conventions,
    CoordinateSpace,
    Task,
    Track,
)

_COPIES = (".vrt", ".jp2", ".ppm")  # these yield to another file of their name, as in release 1.0


def predictions_from_masks(
    folder: PathLike,
    output: PathLike,
    *,
    track: str,
    tasks: Sequence[str] = ("semantic_mask",),
    clicked_component: bool = False,
    timings: PathLike | None = None,
    conventions: Conventions = DEFAULT_CONVENTIONS,
) -> int:
    """Write a submission from masks named `<caseId>.png`, `.tif`, `.npy` and so on.

    Args:
        tasks: The area tasks that each mask answers as it is.
        clicked_component: Also answer `click_connected_polygon`, with the pavement that is
            connected to the case's click.
        timings: A CSV file with the columns `caseId`, `latencyMs` and `costUsd`.
        conventions: How to read the masks. It is recorded on every line.

    Returns:
        The number of lines written.
    """
    if track not in [*Track]:
        raise InputError(f"the track must be one of {', '.join(Track)}, not {track}")
    if Task.STALL_COUNT in tasks:
        raise InputError("a mask cannot answer stall_count")
    masks = files_by_stem(Path(folder), MASK_SUFFIXES, "mask")
    if Path(output).resolve() in {path.resolve() for path in masks.values()}:
        raise InputError(f"{output}: this is one of the masks; choose another output")
    measured = _timings_for(masks, Path(timings)) if timings else {}
    _warn_about_unreadable(masks, conventions)
    asked: dict[str, Record] = {task: {} for task in tasks}
    if clicked_component:
        asked[Task.CLICK_CONNECTED_POLYGON] = {"clickedComponent": True}
    lines = [
        {"caseId": case_id, "task": task, "track": track}
        | {"maskPath": relative_to(Path(output), path), **msgspec.to_builtins(conventions)}
        | derivation
        | measured.get(case_id, {})
        for case_id, path in masks.items()
        for task, derivation in asked.items()
    ]
    write_lines(output, lines)
    return len(lines)


def files_by_stem(folder: Path, suffixes: Sequence[str], noun: str) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=lambda each: (each.suffix.lower() in _COPIES, each)):
        is_wanted = path.suffix.lower() in suffixes and not path.name.startswith(".")
        if path.suffix.lower() in _COPIES and path.stem in files:
            continue
        if is_wanted and (first := files.setdefault(path.stem, path)) != path:
            raise InputError(f"{folder}: {first.name} and {path.name} are {noun}s of the same case")
    if not files:
        raise InputError(f"{folder}: no {noun}s; their names must end in {', '.join(suffixes)}")
    return dict(sorted(files.items(), key=lambda each: each[1]))


def _timings_for(masks: dict[str, Path], path: Path) -> dict[str, Timing]:
    timings = read_timings(path)
    if untimed := [case_id for case_id in masks if "latencyMs" not in timings.get(case_id, ())]:
        warn(f"{path}: no latencyMs for {counted(len(untimed), 'mask')}: {some_of(untimed)}")
    if unused := timings.keys() - masks.keys():
        warn(f"{path}: no mask for {counted(len(unused), 'row')}: {some_of(unused)}")
    return timings


def _warn_about_unreadable(masks: dict[str, Path], conventions: Conventions) -> None:
    faults = []
    for path in masks.values():
        try:
            with open_mask(path) as raster:
                if raster.grid.georeference:  # it may be a mosaic, which is never read whole
                    pavement_rule(raster, conventions.class_ids, conventions.threshold)
                else:
                    mask_of(raster, raster.grid, conventions)
        except PredictionError as error:
            faults.append(str(error))
    if faults:
        warn(f"{counted(len(faults), 'mask')} will fail when scored; the first is {faults[0]}")


def write_oracle(manifest: CaseSource, output: PathLike, *, allow_guide: bool = False) -> int:
    """Write the truth as a submission, marked so that it earns no badge. Returns its lines."""
    metadata = {"baseline": "oracle", "usesGoldGeometry": True}
    return _write(manifest, output, allow_guide, Track.HYBRID_PRODUCTION, _truth, metadata)


def write_empty(manifest: CaseSource, output: PathLike, *, allow_guide: bool = False) -> int:
    """Write a submission that finds no pavement and no stalls. Returns its lines."""
    metadata = {"baseline": "empty"}
    return _write(manifest, output, allow_guide, Track.PURE_SEGMENTATION, _nothing, metadata)


def _write(
    manifest: CaseSource,
    output: PathLike,
    allow_guide: bool,
    track: Track,
    answer: Callable[[Case, str], Record],
    metadata: Record,
) -> int:
    free = {"latencyMs": 0, "costUsd": 0, "metadata": metadata}
    lines = [
        {"caseId": case.case_id, "task": task, "track": track, **answer(case, task), **free}
        for case in cases_of(manifest, allow_guide)
        for task in case.tasks
    ]
    write_lines(output, lines)
    return len(lines)


def _truth(case: Case, task: str) -> Record:
    in_pixels = {"coordinateSpace": CoordinateSpace.IMAGE_PIXELS}
    if task == Task.STALL_COUNT:
        count, markers = case.stalls.count, case.stalls.markers
        return {"count": len(markers) if count is None else count, "stalls": markers, **in_pixels}
    gold = target_of(case, task).gold
    if gold.written:
        return parts_record([gold.written])
    return parts_record(gold.region.parts()) | in_pixels


def _nothing(case: Case, task: str) -> Record:
    return {"count": 0, "stalls": []} if task == Task.STALL_COUNT else parts_record([])
