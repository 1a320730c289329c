"""Pairing the poses of two trajectories by time."""

import math

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError
from robometrics.io.poses import Poses
from robometrics.schemas.arrays import Floats

Rows = NDArray[np.intp]


def associate(
    reference: Poses, estimate: Poses, max_time_diff: float, time_offset: float
) -> tuple[Rows, Rows]:
    """The rows of each trajectory that match. Poses without times pair by row.

    Each pose of the shorter trajectory takes the nearest of the other, if that is near enough.
    """
    if reference.times is None or estimate.times is None:
        return _by_row(reference, estimate, time_offset)
    if len(estimate) <= len(reference):
        own, other = _nearest(estimate.times, reference.times - time_offset, max_time_diff)
        rows = other, own
    else:
        rows = _nearest(reference.times, estimate.times + time_offset, max_time_diff)
    if not len(rows[0]):
        raise _no_match(reference, estimate, max_time_diff, time_offset)
    return rows


def bracketed(
    reference: Poses, estimate: Poses, longest_gap: float, time_offset: float
) -> tuple[Rows, Rows, Floats]:
    """The estimated poses at which the truth can be interpolated.

    Gives the true row at or before each, its own row, and its time on the truth's clock.
    """
    if reference.times is None or estimate.times is None:
        raise InputError("interpolation needs timestamps in both trajectories")
    known, times = reference.times, estimate.times + time_offset
    before = np.searchsorted(known, times, side="right") - 1
    gaps = np.append(np.diff(known), np.inf)[before]  # before the start and after the end: inf
    own = np.flatnonzero((gaps <= longest_gap) | (known[before] == times))
    if not len(own):
        raise _no_match(reference, estimate, longest_gap, time_offset)
    return before[own], own, times[own]


def _no_match(reference: Poses, estimate: Poses, limit: float, time_offset: float) -> InputError:
    assert reference.times is not None
    assert estimate.times is not None
    shifted = estimate.times + time_offset
    return InputError(
        f"{estimate.name}: no timestamp is within {limit:g} s of one in "
        f"{reference.name}: the estimate spans {_span(shifted)} and the reference "
        f"{_span(reference.times)}; {_likely_cause(reference.times, shifted, time_offset)}"
    )


def _by_row(reference: Poses, estimate: Poses, time_offset: float) -> tuple[Rows, Rows]:
    if time_offset:
        raise InputError("a time offset needs timestamps in both trajectories")
    for poses in reference, estimate:
        if poses.skipped and poses.frames is None:
            raise InputError(f"{poses.name}: has NaN rows, so it cannot be paired by line")
    true_count, count = (len(poses) + poses.skipped for poses in (reference, estimate))
    true_frames, frames = reference.frame_numbers(), estimate.frame_numbers()
    if not (reference.numbered or estimate.numbered) and true_count != count:
        raise InputError(
            f"{estimate.name}: {count} poses, but {reference.name} has {true_count}; "
            "poses without timestamps pair by line, so the counts must be equal"
        )
    if not reference.numbered and frames[-1] >= true_count:
        raise InputError(
            f"{estimate.name}: has frame {frames[-1]}, but {reference.name} has only "
            f"{true_count} rows, counted from 0"
        )
    _, rows, own = np.intersect1d(true_frames, frames, assume_unique=True, return_indices=True)
    if not len(rows):
        raise InputError(f"{estimate.name}: has no frame in common with {reference.name}")
    return rows, own


def _nearest(times: Floats, others: Floats, limit: float) -> tuple[Rows, Rows]:
    after = np.minimum(np.searchsorted(others, times), len(others) - 1)
    before = np.maximum(after - 1, 0)
    earlier = np.abs(others[before] - times) <= np.abs(others[after] - times)
    closest = others[np.where(earlier, before, after)]
    matched = np.flatnonzero(np.abs(closest - times) <= limit)
    return matched, np.searchsorted(others, closest[matched])  # the first of equal stamps


def _span(times: Floats) -> str:
    return f"{times[0]:.3f} to {times[-1]:.3f} s"


def _likely_cause(reference: Floats, estimate: Floats, time_offset: float) -> str:
    durations = float(np.ptp(reference)), float(np.ptp(estimate))
    if min(durations) > 0 and abs(math.log10(durations[0]) - math.log10(durations[1])) > 2.3:
        return "one is probably in another time unit: declare it"
    if estimate[0] > reference[-1] or estimate[-1] < reference[0]:
        offset = time_offset + reference[0] - estimate[0]
        return f"the clocks differ: a time offset of {offset:.3f} would make them start together"
    return "the ranges overlap: allow a larger time difference, or declare a time offset"
