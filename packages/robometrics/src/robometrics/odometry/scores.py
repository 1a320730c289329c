"""The pose errors of one run, as ordinary results."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from robometrics._version import __version__
from robometrics.errors import InputError
from robometrics.io.poses import Poses
from robometrics.odometry.matching import (
    Match,
    Matching,
    check_choice,
    fingerprint,
    warn_of_low_shares,
)
from robometrics.odometry.pose_errors import (
    RELATION_UNITS,
    absolute_errors,
    path_length,
    pose_pairs,
    relative_errors,
    segment_drifts,
)
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.metric import meets_threshold
from robometrics.results.provenance import record_provenance
from robometrics.schemas.arrays import Floats, as_number, positive, positive_count
from robometrics.scoring.declaration import NOT_NEGATIVE, SHARE, Scale

_SKETCH_POINTS = 500


@dataclass(frozen=True)
class PoseMetric:
    """A metric of poses. Its unit is None if it is that of the chosen relation."""

    scale: Scale
    unit: str | None = None
    higher_is_better: bool = False

    def traits(self) -> dict[str, Any]:
        direction = {"higher_is_better": self.higher_is_better}
        return {"category": "odometry", **direction, "scale": self.scale.stored()}


_STATISTICS: dict[str, tuple[str, Any]] = {
    "rmse": ("root mean square", lambda errors: np.sqrt(np.mean(errors**2))),
    "mean": ("mean", np.mean),
    "median": ("median", np.median),
    "std": ("standard deviation of the", np.std),
    "min": ("smallest", np.min),
    "max": ("largest", np.max),
    "sse": ("sum of squares of the", lambda errors: np.sum(errors**2)),
}
POSE_METRICS = {
    f"{kind}_{name}": PoseMetric(Scale(f"{words} {error} pose error", NOT_NEGATIVE))
    for kind, error in {"ape": "absolute", "rpe": "relative"}.items()
    for name, (words, _) in _STATISTICS.items()
} | {
    "drift_translation": PoseMetric(Scale("translation drift", NOT_NEGATIVE), "percent"),
    "drift_rotation": PoseMetric(Scale("rotation drift", NOT_NEGATIVE), "degrees per 100 m"),
    "matched_share": PoseMetric(Scale("share of poses matched", SHARE), "ratio", True),
    "covered_share": PoseMetric(Scale("share of the sequence covered", SHARE), "ratio", True),
    "failed_share": PoseMetric(Scale("share of runs that failed", SHARE, is_rate=True), "ratio"),
}


def ape(
    reference: Poses,
    estimate: Poses,
    *,
    align: str = "none",
    relation: str = "translation_part",
    max_time_diff: float = 0.01,
    time_offset: float = 0.0,
    interpolate: float | None = None,
    thresholds: Mapping[str, float] | None = None,
) -> EvaluationResult:
    """Absolute pose error: match poses by time, align the estimate, and compare pose by pose.

    The result holds `ape_rmse`, `ape_mean`, `ape_median`, `ape_std`, `ape_min`, `ape_max` and
    `ape_sse`, then `matched_share` and `covered_share`. Any of them may have a threshold.

    Args:
        align: `none`, `se3`, `sim3`, `posyaw`, `scale` or `origin`.
        relation: `translation_part`, `rotation_angle_deg`, `rotation_angle_rad`,
            `rotation_part`, `full_transformation` or `point_distance`.
        max_time_diff: How many seconds the times of two matched poses may differ by.
        time_offset: Seconds to add to the estimate's times.
        interpolate: Instead of matching the nearest pose, interpolate the reference at each
            estimated pose, across gaps of up to this many seconds.

    >>> truth = Poses([[0, 0, 0], [1, 0, 0]])
    >>> ape(truth, Poses([[0, 3, 0], [1, 3, 0]])).get("ape_rmse").value
    3.0
    """
    check_choice("relation", relation, RELATION_UNITS)
    matching = Matching(align, max_time_diff, time_offset, interpolate)
    turns = relation not in ("translation_part", "point_distance")
    match = matching.match(reference, estimate, uses_orientations=turns)
    errors = absolute_errors(match.reference, match.estimate, relation)
    settings = matching.settings() | {"relation": relation}
    return _error_result("ape", errors, reference, estimate, match, settings, thresholds)


def rpe(
    reference: Poses,
    estimate: Poses,
    *,
    align: str = "none",
    relation: str = "translation_part",
    delta: float = 1,
    delta_unit: str = "frames",
    all_pairs: bool = False,
    max_time_diff: float = 0.01,
    time_offset: float = 0.0,
    interpolate: float | None = None,
    thresholds: Mapping[str, float] | None = None,
) -> EvaluationResult:
    """Relative pose error: like `ape`, but comparing the motion between pairs of poses.

    The metrics are named `rpe_rmse` and so on.

    Args:
        delta: How far apart the two poses of a pair are.
        delta_unit: `frames` of the matched poses, or `meters` along the aligned estimate.
        all_pairs: Start a pair at every pose, not only where the last pair ended.
    """
    check_choice("relation", relation, RELATION_UNITS)
    check_choice("delta unit", delta_unit, ("frames", "meters"))
    delta = positive_count(delta, "delta") if delta_unit == "frames" else positive(delta, "delta")
    matching = Matching(align, max_time_diff, time_offset, interpolate)
    match = matching.match(reference, estimate, uses_orientations=relation != "point_distance")
    starts, ends = pose_pairs(match.estimate.positions, delta, delta_unit, all_pairs)
    if not len(starts):
        raise InputError(
            f"{estimate.name}: no two poses are {delta:g} {delta_unit} apart: "
            f"{len(match.estimate)} matched, over {path_length(match.estimate.positions):.4g} m"
        )
    errors = relative_errors(match.reference, match.estimate, relation, starts, ends)
    pairing = {"delta": delta, "delta_unit": delta_unit, "all_pairs": bool(all_pairs)}
    settings = matching.settings() | {"relation": relation, **pairing}
    return _error_result("rpe", errors, reference, estimate, match, settings, thresholds)


def drift(
    reference: Poses,
    estimate: Poses,
    *,
    align: str = "none",
    max_time_diff: float = 0.01,
    time_offset: float = 0.0,
    interpolate: float | None = None,
    thresholds: Mapping[str, float] | None = None,
) -> EvaluationResult:
    """KITTI's odometry errors: the mean over all segments of 100, 200, ... 800 m.

    The result holds `drift_translation` in percent, `drift_rotation` in degrees per 100 m, and the
    two shares of `ape`, whose arguments mean the same here.
    """
    matching = Matching(align, max_time_diff, time_offset, interpolate)
    match = matching.match(reference, estimate, uses_orientations=True)
    values, segments = drift_values(reference, match)
    return _result(
        "drift", values, segments, reference, estimate, match, matching.settings(), thresholds
    )


def drift_values(reference: Poses, match: Match) -> tuple[dict[str, float], int]:
    """The two drifts, and the number of segments. With times, the matched poses are the frames."""
    whole, rows = reference, match.rows
    if reference.times is not None and match.estimate.times is not None:
        whole, rows = replace(match.reference, frames=None), np.arange(len(match.reference))
    drifts = segment_drifts(whole, rows, match.reference, match.estimate)
    if not len(drifts):
        raise InputError(
            f"{match.estimate.name}: drift needs a segment of 100 m whose ends are both matched; "
            f"the matched truth is {path_length(match.reference.positions):.4g} m long"
        )
    translation, rotation = (100 * drifts.mean(axis=0)).tolist()
    return {"drift_translation": translation, "drift_rotation": float(np.degrees(rotation))}, len(
        drifts
    )


def checked_thresholds(
    given: Mapping[str, float] | None, names: Collection[str]
) -> dict[str, float]:
    thresholds = {name.casefold(): value for name, value in (given or {}).items()}
    for name in thresholds:
        check_choice("threshold", name, names)
    return {
        name: as_number(value, f"the threshold of {name}") for name, value in thresholds.items()
    }


def _error_result(kind: str, errors: Floats, *run: Any) -> EvaluationResult:
    values = {f"{kind}_{name}": function(errors) for name, (_, function) in _STATISTICS.items()}
    result = _result(kind, values, len(errors), *run)
    result.results[0].metadata["pose_errors"] = errors.tolist()
    return result


def _result(
    kind: str,
    values: dict[str, float],
    scored: int,
    reference: Poses,
    estimate: Poses,
    match: Match,
    settings: dict[str, Any],
    thresholds: Mapping[str, float] | None,
) -> EvaluationResult:
    warn_of_low_shares(match)
    gated, metrics = checked_thresholds(thresholds, values | match.shares), []
    for name, value in (values | match.shares).items():
        declared, threshold = POSE_METRICS[name], gated.get(name)
        unit = RELATION_UNITS[settings["relation"]] if declared.unit is None else declared.unit
        unit += "^2" * bool(unit and name.endswith("_sse"))
        higher = declared.higher_is_better
        passed = None if threshold is None else meets_threshold(value, threshold, higher)
        metrics.append(MetricResult(name, value, unit, passed, threshold, declared.traits()))
    metrics[0].metadata["sketch"] = match.sketch(_SKETCH_POINTS)
    facts = {
        "metric": kind,
        "scored": scored,
        "matched": len(match.reference),
        "ref_poses": len(reference),
        "est_poses": len(estimate),
        "ref_path_length": path_length(reference.positions),
        "est_path_length": path_length(estimate.positions),
        "rotation": match.transform.rotation.tolist(),
        "translation": match.transform.translation.tolist(),
        "scale": match.transform.scale,
    }
    made = record_provenance(settings, {"truth": fingerprint(reference)})
    metadata = {"robometrics_version": __version__, "odometry": facts, "provenance": made}
    return EvaluationResult(metrics, metadata)
