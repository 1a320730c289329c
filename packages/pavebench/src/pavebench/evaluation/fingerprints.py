"""Digests of the truth and of a submission, unaffected by the order of their records."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import shapely

from evalcore.storage import canonical_hash, fingerprint_file
from pavebench.evaluation.pairing import Pair
from pavebench.geometry.polygons import Region
from pavebench.limits import MAX_MOSAIC_BYTES
from pavebench.records.cases import Case, target_of
from pavebench.records.settings import Task

AREA_TRUTH = "area_truth"
STALL_TRUTH = "stall_truth"


def fingerprints(pairs: Sequence[Pair]) -> dict[str, str]:
    """Areas and stalls have a truth each, so that a run of one kind compares with a run of both."""
    asked = {(pair.case.case_id, pair.task): pair.case for pair in pairs}
    truths: dict[str, list[object]] = {}
    for (_, task), case in sorted(asked.items()):
        kind = STALL_TRUTH if task == Task.STALL_COUNT else AREA_TRUTH
        truths.setdefault(kind, []).append(truth_of(case, task))
    answered = [(pair, pair.prediction) for pair in pairs if pair.prediction]
    files = {file: _file_digest(file) for file in {each.answer_file for _, each in answered}}
    lines = sorted(
        (
            pair.case.case_id,
            pair.task,
            pair.attempt,
            _digest(each.text.strip().encode()),
            files[each.answer_file],
        )
        for pair, each in answered
    )
    digests = {kind: canonical_hash(truth) for kind, truth in truths.items()}
    return digests | {"predictions": canonical_hash(lines)}


def truth_of(case: Case, task: str) -> list[object]:
    """What one case and task add to the fingerprint of the truth."""
    grid = (case.width, case.height, case.meters_per_pixel, case.pixel_size_m, case.gsd_meters)
    truth = _stall_truth(case) if task == Task.STALL_COUNT else _area_truth(case, task)
    ignored = [_shape_digest(case.ignored.region)] if case.ignored else []
    return [case.case_id, task, grid, truth, *ignored]


def _area_truth(case: Case, task: str) -> object:
    gold, click = target_of(case, task)
    return _shape_digest(gold.region), click and [round(each, 6) for each in click]


def _shape_digest(region: Region) -> str:
    # Rounded, as the last digits of a lon/lat case's pixels can differ between machines.
    rings = shapely.get_coordinates(shapely.normalize(region.shape)).round(6) + 0.0
    return _digest(rings.astype("<f8").tobytes())


def _stall_truth(case: Case) -> object:
    gold = case.stalls
    return gold.count, gold.match_radius_m, sorted(gold.markers.round(6).tolist())


def _file_digest(path: Path | None) -> str:
    """Blank for a file that could not be scored either."""
    with suppress(OSError):
        if path and path.is_file() and path.stat().st_size <= MAX_MOSAIC_BYTES:
            return fingerprint_file(path)
    return ""


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
