"""A SLAM benchmark: folders of sequences, with any number of runs of each, as one result."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from robometrics.errors import InputError, InputWarning
from robometrics.io.files import PathLike, check_size
from robometrics.io.pose_files import PoseFormats
from robometrics.io.poses import Poses
from robometrics.io.run_folders import sequence_files
from robometrics.limits import MAX_FOLDER_FILES
from robometrics.odometry.matching import Matching, check_choice, fingerprint, sketch
from robometrics.odometry.pose_errors import RELATION_UNITS, absolute_errors
from robometrics.odometry.scores import POSE_METRICS, checked_thresholds, drift_values
from robometrics.pooling.intervals import check_confidence, store_intervals
from robometrics.pooling.means import SampleScores, pool_dataset
from robometrics.results import EvaluationResult, Samples
from robometrics.results.metric import AVERAGED_OVER
from robometrics.schemas.arrays import as_number, positive_count

_SKETCH_POINTS = 200
_SKETCHED_RUNS = 10


@dataclass
class _Run:
    name: str
    sequence: str
    values: dict[str, float] = field(default_factory=dict)
    failure: str = ""
    path: list[list[float]] = field(default_factory=list)


@dataclass(frozen=True)
class _Scoring:
    formats: PoseFormats
    matching: Matching
    relation: str
    drift: bool
    min_covered: float

    def score(self, run: _Run, reference: Poses, file: Path) -> None:
        turns = self.drift or self.relation not in ("translation_part", "point_distance")
        match = self.matching.match(reference, self.formats.estimate(file), uses_orientations=turns)
        covered = match.shares["covered_share"]
        if covered < self.min_covered:
            raise InputError(f"covers {covered:.1%} of the sequence, under {self.min_covered:.1%}")
        errors = absolute_errors(match.reference, match.estimate, self.relation)
        drifts = drift_values(reference, match)[0] if self.drift else {}
        run.values = {"ape_rmse": math.sqrt(np.mean(errors**2)), "covered_share": covered, **drifts}
        run.path = sketch(match.estimate, _SKETCH_POINTS)


def evaluate_slam(
    truth: PathLike,
    runs: PathLike,
    *,
    format: str = "tum",
    est_format: str | None = None,
    ref_time_unit: str | None = None,
    est_time_unit: str | None = None,
    align: str = "none",
    relation: str = "translation_part",
    max_time_diff: float = 0.01,
    time_offset: float = 0.0,
    interpolate: float | None = None,
    drift: bool = False,
    expect: int = 1,
    min_covered: float = 0.5,
    thresholds: Mapping[str, float] | None = None,
    confidence: float = 0.95,
) -> EvaluationResult:
    """Score every run of every sequence. A run that cannot be scored is a counted failure.

    `ape_rmse`, `covered_share` and the drift metrics are the mean over sequences of the mean over
    scored runs. `failed_share` is the share of all runs that failed. If any run failed and
    `failed_share` has no threshold, every other threshold fails. Arguments that are not listed
    here are those of `ape` and `load_poses`.

    Args:
        truth: A folder with one pose file per sequence.
        runs: A folder with, for each sequence, one file of its name or a folder of files.
        drift: Also score KITTI's drift.
        expect: The least number of runs per sequence. Absent runs count as failed.
        min_covered: A run fails if its `covered_share` is lower.
    """
    check_confidence(confidence)
    check_choice("relation", relation, RELATION_UNITS)
    if not 0 <= as_number(min_covered, "--min-covered") <= 1:
        raise InputError(f"--min-covered must lie between 0 and 1; got {min_covered}")
    check_size("--expect", positive_count(expect, "--expect"), MAX_FOLDER_FILES, "runs")
    formats = PoseFormats(format, est_format, ref_time_unit, est_time_unit)
    matching = Matching(align, max_time_diff, time_offset, interpolate)
    scoring = _Scoring(formats, matching, relation, drift, min_covered)
    names = ["ape_rmse", *["drift_translation", "drift_rotation"] * drift, "covered_share"]
    gated = checked_thresholds(thresholds, [*names, "failed_share"])

    found: list[_Run] = []
    sketches, fingerprints = {}, {}
    for sequence, (truth_file, files) in sequence_files(truth, runs).items():
        reference = formats.reference(truth_file)
        own = list(_sequence_runs(sequence, reference, files, int(expect), Path(runs), scoring))
        found += own
        fingerprints[f"truth of {sequence.replace('.', '_')}"] = fingerprint(reference)
        paths = [run.path for run in own if run.path][:_SKETCHED_RUNS]
        sketches[sequence] = {"reference": sketch(reference, 2 * _SKETCH_POINTS), "runs": paths}
    failures = {run.name: run.failure for run in found if run.failure}
    if len(failures) == len(found):
        first = max(failures, key=lambda name: failures[name] != "absent")
        raise InputError(f"{runs}: no run could be scored; {first}: {failures[first]}")
    for name, reason in failures.items():
        warnings.warn(f"{name}: the run failed: {reason}", InputWarning, stacklevel=2)
    if lost := sorted(sketches.keys() - {run.sequence for run in found if not run.failure}):
        message = f"no run of {', '.join(lost)} was scored, so the means cover only the others"
        warnings.warn(message, InputWarning, stacklevel=2)

    settings = matching.settings() | {"relation": relation, "min_covered": min_covered}
    result = _pooled(found, names, RELATION_UNITS[relation], gated, settings, fingerprints)
    result.metadata["slam"] = {"failures": failures, "sketches": sketches}
    store_intervals(result, confidence)
    return result


def _sequence_runs(
    sequence: str, reference: Poses, files: list[Path], expect: int, root: Path, scoring: _Scoring
) -> Iterator[_Run]:
    for file in files:
        run = _Run(file.relative_to(root).as_posix(), sequence)
        try:
            scoring.score(run, reference, file)
        except InputError as error:  # a stored reason must name no folder of this machine
            reason = str(error).removeprefix(f"{file}: ").replace(str(file), run.name)
            run.failure = reason.replace(reference.name, "the truth")
        yield run
    for number in range(len(files), expect):
        yield _Run(f"{sequence}/(run {number + 1})", sequence, failure="absent")


def _pooled(
    runs: list[_Run],
    names: list[str],
    error_unit: str,
    thresholds: Mapping[str, float],
    settings: Mapping[str, Any],
    fingerprints: Mapping[str, str],
) -> EvaluationResult:
    failed = [position for position, run in enumerate(runs) if run.failure]
    scores = []
    for name in [*names, "failed_share"]:
        declared = POSE_METRICS[name]
        unit = error_unit if declared.unit is None else declared.unit
        if name == "failed_share":
            flags = np.array([bool(run.failure) for run in runs], dtype=np.float64)
            scores.append(SampleScores(name, flags, unit, declared.traits()))
        else:
            values = np.array([run.values.get(name, np.nan) for run in runs])
            traits = declared.traits() | {AVERAGED_OVER: "sequence"}
            scores.append(SampleScores(name, values, unit, traits, skipped=failed))
    samples = Samples.labelled(
        len(runs), ids=[run.name for run in runs], slices={"sequence": [r.sequence for r in runs]}
    )
    result = pool_dataset(
        scores, samples, thresholds=thresholds, settings=settings, fingerprints=fingerprints
    )
    for metric in result.results:
        if failed and metric.passed and "failed_share" not in thresholds:
            metric.passed, metric.metadata["failed_runs"] = False, len(failed)
    return result
