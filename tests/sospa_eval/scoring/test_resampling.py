import numpy as np
import pytest
import shapely

import sospa_eval as se
from sospa_eval.io.geometry import read_lines
from sospa_eval.scoring.resampling import Sampling, resample
from tests.sospa_eval import oracles
from tests.sospa_eval.helpers import (
    LINE,
    ONE_CLASS,
    RING,
    assert_close,
    changed,
    quietly,
    random_line,
    random_set,
    scene,
)

pytestmark = pytest.mark.kernel


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize(("count", "spacing"), [(None, 0.5), (None, 0.3), (17, None)])
def test_points_equal_the_definition_to_the_last_bit(seed, count, spacing):
    rng = np.random.default_rng(seed)
    line = random_line(rng, 2 + seed % 2).round(seed % 3)
    line = np.repeat(line, rng.integers(1, 3, len(line)), axis=0)
    (found,) = se.interpolate_polylines([line], count, spacing)
    assert np.array_equal(found, oracles.resample(line, count, spacing))


@pytest.mark.parametrize(("count", "spacing"), [(None, 0.5), (4, None)])
def test_a_vertical_line_is_its_first_vertex(count, spacing):
    (found,) = se.interpolate_polylines([[[1, 1, 0], [1, 1, 5]]], count, spacing)
    assert found.tolist() == [[1, 1, 0]] * (count or 2)


def pld(pred, truth, **settings):
    gts, preds = {"a": {0: [truth]}}, {"a": scene(pred)}
    return quietly(gts, preds, metric="sospa", categories=ONE_CLASS, **settings).scores()["mPLD"]


def restarted(ring, start):
    corners = np.roll(np.array(ring)[:-1], -start, axis=0)
    return np.vstack([corners, corners[:1]])


def test_by_default_direction_and_start_matter():
    line = [[0, 0], [10.25, 0]]
    assert pld(line[::-1], line) == pytest.approx(0.575, abs=1e-3)
    assert pld(restarted(RING, 1), RING) == pytest.approx(0.529, abs=1e-3)


SHAPES = {
    "whole metres": LINE,
    "half an interval over": [[0, 0], [10.25, 0]],
    "ends at one x": [[0, 0], [3, 4], [0, 8]],
    "upright": [[0, 0], [0, 7.1]],
    "rectangle": RING,
    "square": [[0, 0], [4, 0], [4, 4], [0, 4], [0, 0]],
    "circle": restarted([[3 * np.cos(a), 3 * np.sin(a)] for a in np.arange(25) * np.pi / 12], 0),
    "figure of eight": [[0, 0], [4, 3], [4, 0], [0, 3], [0, 0]],
    "there and back": [[0, 0], [3, 0], [6.1, 0], [0, 0]],
}


def rewritings(shape):
    starts = range(len(shape) - 1) if oracles.is_ring(shape) else ()
    for line in [np.array(shape, float), *(restarted(shape, start) for start in starts)]:
        yield from (line, line[::-1])


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_invariant_mode_ignores_direction_and_start(shape):
    assert max(pld(line, shape, invariant=True) for line in rewritings(shape)) <= 1e-9


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_invariant_mode_is_steady_under_a_millimetre_of_jitter(shape):
    rng = np.random.default_rng(0)
    lines = [line + rng.uniform(-1e-3, 1e-3, line.shape) for line in [*rewritings(shape)] * 3]
    assert max(pld(line, shape, invariant=True) for line in lines) < 0.02


def invariant_points(line):
    return resample(read_lines([line], "line")[0], Sampling(invariant=True)).line(0)


@pytest.mark.parametrize(("length", "points"), [(0.1, 2), (10.19, 21), (10.192, 22)])
def test_invariant_mode_gains_a_point_at_0_382_of_an_interval(length, points):
    assert len(invariant_points([[0, 0], [length, 0]])) == points


@pytest.mark.parametrize("gap", [(0.11, 0), (-0.11, 0), (0, -0.3), (0.08, 0.08)])
def test_invariant_mode_leaves_the_ends_of_a_loop_that_is_just_open(gap):
    loop = np.array([*RING[:-1], np.add(RING[0], gap)])
    assert invariant_points(loop)[[0, -1], :2].tolist() == loop[[0, -1]].tolist()


@pytest.mark.parametrize("seed", range(10))
def test_invariant_mode_runs_a_ring_anticlockwise(seed):
    rng = np.random.default_rng(seed)
    ring = shapely.convex_hull(shapely.multipoints(rng.normal(rng.normal(0, 9, 2), 3, (9, 2))))
    for line in rewritings(np.array(ring.exterior.coords)):
        assert shapely.LinearRing(invariant_points(line)).is_ccw


def test_invariant_mode_ignores_a_start_within_an_edge():
    from_mid_edge = [[3.3, 3.0], *RING[1:], [3.3, 3.0]]
    assert pld(from_mid_edge, RING, invariant=True) <= 1e-9


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "settings",
    [
        {"metric": "sospa"},
        {"metric": "sospa", "bands": [(0, 3), (3, 9)]},
        {"metric": "chamfer"},
        {"metric": "frechet", "thresholds": np.arange(1, 21) / 10},
        {"protocol": "maptr"},
    ],
    ids=str,
)
def test_invariant_scores_survive_rewriting_both_sides(seed, settings):
    rng = np.random.default_rng(seed)

    def rewrite(line):
        options = list(rewritings(line))
        return options[rng.integers(len(options))]

    data = random_set(seed, dimensions=2 + seed % 2)
    before, after = (
        quietly(*each, invariant=True, **settings) for each in (data, changed(*data, rewrite))
    )
    assert_close(after.scores(), before.scores())
    assert_close(after.band_scores(), before.band_scores())
