import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sospa_eval.io.geometry import read_lines
from sospa_eval.scoring.alignment import align, bound_gains
from sospa_eval.scoring.buffers import buffers_meet
from sospa_eval.scoring.candidates import Candidates
from sospa_eval.scoring.chamfer import nearest_by_chamfer
from sospa_eval.scoring.frechet import nearest_by_frechet
from sospa_eval.scoring.resampling import as_given
from tests.sospa_eval import oracles
from tests.sospa_eval.helpers import random_line

pytestmark = pytest.mark.kernel

CUTOFFS = np.array([1.0, 1.5, 0.5])
FIRST = np.zeros(1, np.int64)


def polylines(lines):
    return as_given(read_lines(lines, "lines")[0])


def near_lines(seed, count=2):
    rng = np.random.default_rng(seed)
    dimensions = rng.integers(2, 4)
    return [oracles.resample(random_line(rng, dimensions, extent=0.7)) for _ in range(count)]


def assert_alignment_matches(pred, truth):
    sides = polylines([pred]), polylines([truth])
    gains, paired = align(*sides, FIRST, FIRST, CUTOFFS)
    _, _, (bound,) = bound_gains(*sides, Candidates(FIRST, FIRST, FIRST + 1), 1.5, True)
    points = len(oracles.opened(pred)) + len(oracles.opened(truth))
    for cutoff, gain, pairs in zip(CUTOFFS, gains[0], paired[0], strict=True):
        found = (cutoff / 2 * points - gain, pairs, pairs * cutoff - gain)
        assert found == pytest.approx(oracles.sospa(pred, truth, cutoff), abs=1e-9)
        assert gain <= bound * cutoff


@pytest.mark.parametrize("seed", range(100))
def test_sospa_equals_the_full_table(seed):
    assert_alignment_matches(*near_lines(seed))


quarters = st.lists(st.integers(0, 8), min_size=2, max_size=7)


@settings(max_examples=400)
@given(quarters, quarters, st.booleans(), st.booleans())
def test_sospa_breaks_exact_ties_like_the_traceback(ours, theirs, pred_closed, truth_closed):
    pred, truth = (
        np.array([[x / 4, 0] for x in xs + xs[:closed]])
        for xs, closed in ((ours, pred_closed), (theirs, truth_closed))
    )
    assert_alignment_matches(pred, truth)


def test_sospa_on_lines_with_more_near_points_than_its_first_buffer_holds():
    rng = np.random.default_rng(0)
    pred, truth = (np.vstack([rng.random((70, 2)), [[2, 2]]]) for _ in range(2))
    assert_alignment_matches(pred, truth)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("reach", [1.5, np.inf])
@pytest.mark.parametrize(
    ("search", "oracle"),
    [(nearest_by_chamfer, oracles.chamfer), (nearest_by_frechet, oracles.frechet)],
    ids=["chamfer", "frechet"],
)
def test_nearest_line_equals_trying_all(search, oracle, reach, seed):
    pred, *truths = near_lines(seed, count=4)
    truths += [pred[::-1] + 0.4, truths[0]]
    if oracle is oracles.chamfer and seed % 2:
        pred, *truths = (oracles.resample(line, 200) for line in (pred, *truths))
    candidates = Candidates(FIRST, FIRST, FIRST + len(truths))
    (nearest,), (distance,) = search(polylines([pred]), polylines(truths), candidates, reach, False)
    expected = [oracle(pred, truth) for truth in truths]
    assert (nearest, distance) == pytest.approx((np.argmin(expected), min(expected)), abs=1e-12)


def test_gate_equals_shapely_on_lines_and_tangles_of_every_size():
    rng = np.random.default_rng(0)
    lines = [
        oracles.resample(np.cumsum(rng.normal(0, step, (vertices, 2)), axis=0) + rng.random(2), 100)
        for step in (0.03, 0.1, 0.3, 1, 2)
        for vertices in (2, 2, 2, 3, 5, 20)
        for _ in range(2)
    ]
    ours, theirs = rng.integers(0, len(lines), (2, 500))
    found = buffers_meet(polylines(lines), ours, polylines(lines), theirs)
    expected = [oracles.buffers_meet(lines[i], lines[j]) for i, j in zip(ours, theirs, strict=True)]
    assert found.tolist() == expected
    assert 0 < found.sum() < len(found)


def test_gate_equals_shapely_on_lines_that_nearly_meet_end_to_end():
    rng, lines = np.random.default_rng(0), []
    for angle in rng.uniform(0, 2 * np.pi, 100):
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        gap, aside = rng.uniform(-0.3, 0.8), rng.uniform(-1, 1)
        ends = [[-6, 0], [0, 0]], [[gap, aside], [gap + 6, aside]]
        lines += [oracles.resample(each @ turn, 100) for each in ends]
    ours, theirs = np.arange(len(lines)).reshape(-1, 2).T.copy()
    found = buffers_meet(polylines(lines), ours, polylines(lines), theirs)
    assert found.tolist() == [*map(oracles.buffers_meet, lines[::2], lines[1::2])]
    assert 0 < found.sum() < len(found)


@pytest.mark.parametrize("search", [nearest_by_chamfer, nearest_by_frechet])
def test_a_line_exactly_at_the_reach_is_found(search):
    sides = polylines([[[0, 1.5], [4, 1.5]]]), polylines([[[0, 0], [4, 0]]])
    (nearest,), (distance,) = search(*sides, Candidates(FIRST, FIRST, FIRST + 1), 1.5, False)
    assert (nearest, distance) == (0, 1.5)


@pytest.mark.parametrize("seed", range(40))
def test_directed_distances_try_one_direction(seed):
    pred, truth = near_lines(seed)
    sides, only = (polylines([pred]), polylines([truth])), Candidates(FIRST, FIRST, FIRST + 1)
    _, (distance,) = nearest_by_frechet(*sides, only, np.inf, False, directed=True)
    assert distance == pytest.approx(oracles.frechet(pred, truth, directed=True))
    (gains,), _ = align(*sides, FIRST, FIRST, CUTOFFS, directed=True)
    points = len(oracles.opened(pred)) + len(oracles.opened(truth))
    expected = [oracles.sospa(pred, truth, cutoff, directed=True)[0] for cutoff in CUTOFFS]
    assert (CUTOFFS / 2 * points - gains).tolist() == pytest.approx(expected)
