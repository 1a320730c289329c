import itertools
import math

import numpy as np
import pytest

import pavebench
from pavebench.scoring.stalls import match_stalls
from tests.pavebench.samples import box, case


def stall_case(markers=(), count=None, **changes):
    return case(
        stallGold={"count": len(markers) if count is None else count, "markers": list(markers)},
        **changes,
    )


def best_by_trying_all(stalls, markers, radius):
    best = (0, 0.0)
    for choice in itertools.permutations([*markers, *[None] * len(stalls)], len(stalls)):
        gaps = [math.dist(s, m) for s, m in zip(stalls, choice, strict=True) if m is not None]
        if all(gap <= radius for gap in gaps):
            best = min(best, (-len(gaps), sum(gaps)))
    return -best[0], best[1]


@pytest.mark.parametrize("seed", range(40))
def test_most_matches_then_least_distance(seed):
    rng = np.random.default_rng(seed)
    stalls, markers = (rng.uniform(0, 7, (rng.integers(0, 5), 2)) for _ in range(2))
    found = match_stalls(stalls, markers, 2.7)
    assert (len(found.stall), found.distance.sum()) == pytest.approx(
        best_by_trying_all(stalls, markers, 2.7)
    )
    assert found.distance == pytest.approx(
        np.hypot(*(stalls[found.stall] - markers[found.marker]).T)
    )


def test_a_shifted_row_is_matched_whole():
    markers = np.column_stack([np.arange(240) * 2.74, np.zeros(240)])
    assert len(match_stalls(markers + np.array([1.5, 0]), markers, 2.7).stall) == 240


def test_two_stalls_on_one_marker_in_any_order():
    rows = [
        pavebench.score_stalls(stall_case([[10, 10]]), 2, stalls)
        for stalls in itertools.permutations([[10, 11], [10, 12]])
    ]
    assert rows[0] == rows[1]
    assert (
        rows[0].matched,
        rows[0].precision,
        rows[0].recall,
        rows[0].median_location_error_m,
    ) == (1, 0.5, 1, 0.5)


def test_boxes_open_or_closed_mix_with_points():
    corners = box(8, 6, 12, 14)
    truth = stall_case([[10, 10], [10, 10], [30, 10]])
    row = pavebench.score_stalls(truth, 3, [corners, [*corners, corners[0]], [30, 10, 99]])
    assert (row.matched, row.total_distance_m) == (3, 0)


def test_the_radius_is_inclusive_and_in_ground_metres():
    truth = stall_case([[10, 10]], imagery={"pixelSizeMeters": {"x": 0.25, "y": 1}})
    matched = [
        pavebench.score_stalls(truth, 1, [stall]).matched
        for stall in ([20.8, 10], [10, 12.7], [10, 12.8])
    ]
    assert matched == [1, 1, 0]


@pytest.mark.parametrize(
    ("truth", "count", "error_pct", "passed"),
    [
        (30, 33, 10, True),
        (30, 27.9, -10, True),
        (30, 26, -40 / 3, False),
        (0, 0, None, True),
        (0, 1, None, False),
    ],
)
def test_counts(truth, count, error_pct, passed):
    row = pavebench.score_stalls(stall_case(count=truth), count)
    assert (row.count_error_pct, row.passed, row.has_markers) == (
        pytest.approx(error_pct),
        passed,
        False,
    )


def test_what_the_case_lacks_is_named():
    assert pavebench.score_stalls(case(), 3).error == "no_gold_count"
    row = pavebench.score_stalls(stall_case([[9, 9]], resolutionMetersPerPixel=None), 1, [[9, 9]])
    assert (row.error, row.passed, row.f1) == ("no_resolution_for_location_metrics", True, None)


def test_a_crowd_past_the_limit_fails_its_row():
    crowd = [[10, 10]] * 5001
    assert pavebench.score_stalls(stall_case(crowd), 5001, crowd).error == "over_limit"
