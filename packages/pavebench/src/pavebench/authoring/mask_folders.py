"""A submission from a folder of masks."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from pavebench.errors import InputError, PredictionError, counted, some_of, warn
from pavebench.io.masks import read_mask
from pavebench.io.rasters import TIFF_SUFFIXES
from pavebench.io.text import PathLike, Record, relative_to, write_lines
from pavebench.io.timings import Timing, read_timings
from pavebench.settings import DEFAULT_CONVENTIONS, Conventions, Task, Track

_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".webp", ".pgm", ".npy", *TIFF_SUFFIXES)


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
    masks = _masks_by_case(Path(folder))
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


def _masks_by_case(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    masks: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        is_mask = path.suffix.lower() in _SUFFIXES and not path.name.startswith(".")
        if is_mask and (first := masks.setdefault(path.stem, path)) != path:
            raise InputError(f"{folder}: {first.name} and {path.name} are masks of the same case")
    if not masks:
        raise InputError(f"{folder}: no masks; name them <caseId> plus {', '.join(_SUFFIXES)}")
    return masks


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
            read_mask(path, None, conventions)
        except PredictionError as error:
            faults.append(str(error))
    if faults:
        warn(f"{counted(len(faults), 'mask')} will fail when scored; the first is {faults[0]}")
