"""Absolute and relative pose error as ordinary results."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.storage import fingerprint_arrays
from robometrics._version import __version__
from robometrics.errors import InputError, InputWarning
from robometrics.io.poses import Poses
from robometrics.odometry.alignment import ALIGNMENTS, fit_alignment
from robometrics.odometry.association import Rows, associate
from robometrics.odometry.pose_errors import (
    RELATION_UNITS,
    absolute_errors,
    path_length,
    pose_pairs,
    relative_errors,
)
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.metric import meets_threshold
from robometrics.results.provenance import record_provenance
from robometrics.schemas.arrays import Floats, as_number, non_negative, positive, positive_count

_LOW_SHARE = 0.5
_LOST_STRIDES = 10
_SKETCH_POINTS = 500


@dataclass(frozen=True, eq=False)
class _Match:
    """Matched poses with the estimate aligned, and what a result records about them."""

    reference: Poses
    estimate: Poses
    shares: dict[str, float]
    facts: dict[str, Any]
    settings: dict[str, Any]
    truth: str


def ape(
    reference: Poses,
    estimate: Poses,
    *,
    align: str = "none",
    relation: str = "translation_part",
    max_time_diff: float = 0.01,
    time_offset: float = 0.0,
    thresholds: Mapping[str, float] | None = None,
) -> EvaluationResult:
    """Absolute pose error: match poses by time, align the estimate, and compare pose by pose.

    The result holds `ape_rmse`, `ape_mean`, `ape_median`, `ape_std`, `ape_min`, `ape_max` and
    `ape_sse`, then `matched_share` and `covered_share`. Any of them may have a threshold.

    Args:
        align: `none`, `se3`, `sim3`, `scale` or `origin`.
        relation: `translation_part`, `rotation_angle_deg`, `rotation_angle_rad`,
            `rotation_part`, `full_transformation` or `point_distance`.
        max_time_diff: The most seconds by which two matched stamps may differ.
        time_offset: Seconds to add to the estimate's times.

    >>> truth = Poses([[0, 0, 0], [1, 0, 0]])
    >>> ape(truth, Poses([[0, 3, 0], [1, 3, 0]])).get("ape_rmse").value
    3.0
    """
    _check_choice("relation", relation, RELATION_UNITS)
    match = _match(reference, estimate, align, max_time_diff, time_offset)
    errors = absolute_errors(match.reference, match.estimate, relation)
    return _result("ape", errors, match, {"relation": relation}, thresholds or {})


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
    thresholds: Mapping[str, float] | None = None,
) -> EvaluationResult:
    """Relative pose error: like `ape`, but comparing the motion between pairs of poses.

    The metrics are named `rpe_rmse` and so on.

    Args:
        delta: How far apart the two poses of a pair are.
        delta_unit: `frames` of the matched poses, or `meters` along the aligned estimate.
        all_pairs: Start a pair at every pose, not only where the last pair ended.
    """
    _check_choice("relation", relation, RELATION_UNITS)
    _check_choice("delta unit", delta_unit, ("frames", "meters"))
    delta = positive_count(delta, "delta") if delta_unit == "frames" else positive(delta, "delta")
    match = _match(reference, estimate, align, max_time_diff, time_offset)
    starts, ends = pose_pairs(match.estimate.positions, delta, delta_unit, all_pairs)
    if not len(starts):
        raise InputError(
            f"{estimate.name}: no two poses are {delta:g} {delta_unit} apart: "
            f"{len(match.estimate)} matched, over {path_length(match.estimate.positions):.4g} m"
        )
    errors = relative_errors(match.reference, match.estimate, relation, starts, ends)
    pairing = {"delta": delta, "delta_unit": delta_unit, "all_pairs": bool(all_pairs)}
    return _result("rpe", errors, match, {"relation": relation, **pairing}, thresholds or {})


def _check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; use {', '.join(choices)}")


def _match(
    reference: Poses, estimate: Poses, align: str, max_time_diff: float, time_offset: float
) -> _Match:
    _check_choice("alignment", align, ALIGNMENTS)
    max_time_diff = non_negative(max_time_diff, "the largest time difference")
    time_offset = as_number(time_offset, "the time offset")
    reference_rows, estimate_rows = associate(reference, estimate, max_time_diff, time_offset)
    truth, found = reference.take(reference_rows), estimate.take(estimate_rows)
    transform = fit_alignment(truth, found, align)
    shares = {
        "matched_share": len(truth) / min(len(reference), len(estimate)),
        "covered_share": _covered_share(reference, reference_rows),
    }
    for name, share in shares.items():
        if share < _LOW_SHARE:
            message = f"{estimate.name}: {name} is only {share:.1%}; the rest is not scored"
            warnings.warn(message, InputWarning, stacklevel=3)
    facts = {
        "matched": len(truth),
        "ref_poses": len(reference),
        "est_poses": len(estimate),
        "ref_path_length": path_length(reference.positions),
        "est_path_length": path_length(estimate.positions),
        "rotation": transform.rotation.tolist(),
        "translation": transform.translation.tolist(),
        "scale": transform.scale,
    }
    settings = {"align": align, "max_time_diff": max_time_diff, "time_offset": time_offset}
    return _Match(truth, transform.apply(found), shares, facts, settings, _fingerprint(reference))


def _covered_share(reference: Poses, rows: Rows) -> float:
    """Gaps are measured in reference poses, so that the reference's own dropouts are none."""
    times = reference.times
    if times is None or times[-1] == times[0]:
        return 1.0
    strides = np.diff(rows)
    usual = max(float(np.median(strides)), 1) if len(strides) else 1
    lost = np.diff(times[rows])[strides > _LOST_STRIDES * usual].sum()
    return float((times[rows[-1]] - times[rows[0]] - lost) / (times[-1] - times[0]))


def _fingerprint(poses: Poses) -> str:
    # Rotations are computed from quaternions, so their last digits may vary between machines.
    rotations = None if poses.rotations is None else poses.rotations.round(6)
    parts = (poses.times, poses.positions, rotations)
    return fingerprint_arrays(part + 0.0 for part in parts if part is not None)  # -0.0 becomes 0.0


def _result(
    kind: str,
    errors: Floats,
    match: _Match,
    settings: dict[str, Any],
    thresholds: Mapping[str, float],
) -> EvaluationResult:
    unit = RELATION_UNITS[settings["relation"]]
    statistics = {
        "rmse": np.sqrt(np.mean(errors**2)),
        "mean": errors.mean(),
        "median": np.median(errors),
        "std": errors.std(),
        "min": errors.min(),
        "max": errors.max(),
    }
    rows = [(f"{kind}_{name}", value, unit, False) for name, value in statistics.items()]
    rows.append((f"{kind}_sse", np.sum(errors**2), unit and f"{unit}^2", False))
    rows += [(name, share, "ratio", True) for name, share in match.shares.items()]
    for name in thresholds:
        _check_choice("threshold", name, [row[0] for row in rows])
    metrics = [_metric(*row, thresholds.get(row[0])) for row in rows]
    metrics[0].metadata |= {"pose_errors": errors.tolist(), "sketch": _sketch(match)}
    return EvaluationResult(
        metrics,
        {
            "robometrics_version": __version__,
            "odometry": {"metric": kind, "scored": len(errors), **match.facts},
            "provenance": record_provenance(match.settings | settings, {"truth": match.truth}),
        },
    )


def _metric(
    name: str, value: float, unit: str, higher: bool, threshold: float | None
) -> MetricResult:
    passed = None
    if threshold is not None:
        threshold = as_number(threshold, f"the threshold of {name}")
        passed = meets_threshold(value, threshold, higher)
    traits = {"category": "odometry", "higher_is_better": higher}
    return MetricResult(name, float(value), unit, passed, threshold, traits)


def _sketch(match: _Match) -> dict[str, list[list[float]]]:
    """Enough of both aligned paths for a report to draw them without the files."""
    count = len(match.reference)
    rows = np.linspace(0, count - 1, min(count, _SKETCH_POINTS)).astype(int)
    return {
        "reference": match.reference.positions[rows].round(4).tolist(),
        "estimate": match.estimate.positions[rows].round(4).tolist(),
    }
