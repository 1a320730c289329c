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
        shifted = estimate.times + time_offset
        raise InputError(
            f"{estimate.name}: no timestamp is within {max_time_diff:g} s of one in "
            f"{reference.name}: the estimate spans {_span(shifted)} and the reference "
            f"{_span(reference.times)}; {_likely_cause(reference.times, shifted, time_offset)}"
        )
    return rows


def _by_row(reference: Poses, estimate: Poses, time_offset: float) -> tuple[Rows, Rows]:
    if time_offset:
        raise InputError("a time offset needs timestamps in both trajectories")
    if len(reference) != len(estimate):
        raise InputError(
            f"{estimate.name}: {len(estimate)} poses, but {reference.name} has {len(reference)}; "
            "poses without timestamps pair by line, so the counts must be equal"
        )
    rows = np.arange(len(reference))
    return rows, rows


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
