"""An estimate's poses beside their true ones: matched by time, aligned, and counted."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.storage import fingerprint_arrays
from robometrics.errors import InputError, InputWarning
from robometrics.io.poses import Poses, interpolated
from robometrics.odometry.alignment import ALIGNMENTS, Similarity, fit_alignment
from robometrics.odometry.association import Rows, associate, bracketed
from robometrics.schemas.arrays import as_number, non_negative, positive

_LOW_SHARE = 0.5
_LOST_STRIDES = 10


@dataclass(frozen=True, eq=False)
class Match:
    """Matched poses, with the estimate aligned.

    Attributes:
        rows: The row of the whole reference at, or just before, each match.
    """

    reference: Poses
    estimate: Poses
    rows: Rows
    transform: Similarity
    shares: dict[str, float]

    def sketch(self, points: int) -> dict[str, list[list[float]]]:
        """Enough of both paths for a report to draw them without the files."""
        return {
            "reference": sketch(self.reference, points),
            "estimate": sketch(self.estimate, points),
        }


@dataclass(frozen=True)
class Matching:
    """How to match and align. The fields are the arguments of `ape`."""

    align: str
    max_time_diff: float
    time_offset: float
    interpolate: float | None

    def __post_init__(self) -> None:
        check_choice("alignment", self.align, ALIGNMENTS)
        checked = {
            "max_time_diff": non_negative(self.max_time_diff, "the largest time difference"),
            "time_offset": as_number(self.time_offset, "the time offset"),
        }
        if self.interpolate is not None:
            checked["interpolate"] = positive(self.interpolate, "the longest gap to interpolate")
        vars(self).update(checked)

    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def match(self, reference: Poses, estimate: Poses, *, uses_orientations: bool) -> Match:
        available = len(estimate) + estimate.skipped
        if self.interpolate is None:
            rows, own = associate(reference, estimate, self.max_time_diff, self.time_offset)
            truth, available = reference.take(rows), min(len(reference), available)
        else:
            rows, own, times = bracketed(reference, estimate, self.interpolate, self.time_offset)
            truth = interpolated(reference, times)
        if uses_orientations or self.align == "origin":
            _warn_of_placeholders(reference, estimate)
        found = estimate.take(own)
        transform = fit_alignment(truth, found, self.align)
        shares = {
            "matched_share": len(truth) / available,
            "covered_share": _covered_share(reference, rows),
        }
        return Match(truth, transform.apply(found), rows, transform, shares)


def check_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"unknown {name} {value!r}; use {', '.join(choices)}")


def warn_of_low_shares(match: Match) -> None:
    for name, share in match.shares.items():
        if share < _LOW_SHARE:
            message = f"{match.estimate.name}: {name} is only {share:.1%}; the rest is not scored"
            warnings.warn(message, InputWarning, stacklevel=4)


def sketch(poses: Poses, points: int) -> list[list[float]]:
    rows = np.linspace(0, len(poses) - 1, min(len(poses), points)).astype(int)
    return list(poses.positions[rows].round(4).tolist())


def fingerprint(poses: Poses) -> str:
    # Rotations are computed from quaternions, so their last digits may vary between machines.
    rotations = None if poses.rotations is None else poses.rotations.round(6)
    parts = (poses.times, poses.positions, rotations)
    return fingerprint_arrays(part + 0.0 for part in parts if part is not None)  # -0.0 becomes 0.0


def _warn_of_placeholders(*trajectories: Poses) -> None:
    for poses in trajectories:
        if poses.rotations is not None and len(poses) > 1 and not np.ptp(poses.rotations, 0).any():
            warnings.warn(
                f"{poses.name}: all its orientations are the same, and this score uses them; if "
                "they are placeholders, use ape, or rpe with --relation point_distance",
                InputWarning,
                stacklevel=4,
            )


def _covered_share(reference: Poses, rows: Rows) -> float:
    """Gaps are measured in reference poses, so that the reference's own dropouts are none."""
    times = reference.frame_numbers() if reference.times is None else reference.times
    if times[-1] == times[0]:
        return 1.0
    strides = np.diff(rows)
    usual = max(float(np.median(strides)), 1) if len(strides) else 1
    lost = np.diff(times[rows])[strides > _LOST_STRIDES * usual].sum()
    return float((times[rows[-1]] - times[rows[0]] - lost) / (times[-1] - times[0]))
