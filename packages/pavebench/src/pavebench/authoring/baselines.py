"""The two submissions that bracket every score."""

from collections.abc import Callable

from pavebench.evaluation.submissions import Dataset, cases_of
from pavebench.io.shapes import parts_record
from pavebench.io.text import PathLike, Record, write_lines
from pavebench.records.cases import Case, target_of
from pavebench.settings import CoordinateSpace, Task, Track


def write_oracle(manifest: Dataset, output: PathLike, *, allow_guide: bool = False) -> int:
    """Write the truth as a submission, marked so that it earns no badge. Returns its lines."""
    metadata = {"baseline": "oracle", "usesGoldGeometry": True}
    return _write(manifest, output, allow_guide, Track.HYBRID_PRODUCTION, _truth, metadata)


def write_empty(manifest: Dataset, output: PathLike, *, allow_guide: bool = False) -> int:
    """Write a submission that finds no pavement and no stalls. Returns its lines."""
    metadata = {"baseline": "empty"}
    return _write(manifest, output, allow_guide, Track.PURE_SEGMENTATION, _nothing, metadata)


def _write(
    manifest: Dataset,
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
