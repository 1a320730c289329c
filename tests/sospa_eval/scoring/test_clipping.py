import math

import numpy as np
import pytest
import shapely

from sospa_eval.io.geometry import read_lines
from sospa_eval.scoring.clipping import clip
from tests.sospa_eval.helpers import ONE_CLASS, quietly, random_set, scene

pytestmark = pytest.mark.kernel


def pieces(line, near, far):
    clipped = clip(read_lines([line], "lines")[0], float(near), float(far))
    return [clipped.line(index) for index in range(len(clipped.starts))]


def test_a_line_through_a_band_leaves_two_pieces_with_interpolated_heights():
    found = pieces([[-20, 0, 0], [20, 0, 4]], 5, 10)
    expected = [[[-10, 0, 1], [-5, 0, 1.5]], [[5, 0, 2.5], [10, 0, 3]]]
    np.testing.assert_allclose(found, expected)


def test_a_ring_is_not_cut_at_its_start():
    (piece,) = pieces([[1, 0], [1, 3], [9, 3], [9, -3], [1, -3], [1, 0]], 0, 5)
    np.testing.assert_allclose(piece[[0, -1], :2], [[4, -3], [4, 3]])


def test_only_cut_slivers_are_dropped():
    assert pieces([[4.8, 0], [9, 0]], 0, 5) == []
    assert len(pieces([[4.6, 0], [4.8, 0]], 0, 5)) == 1


def test_a_point_on_an_edge_belongs_to_the_farther_band():
    assert [len(pieces([[5, 0], [5, 0]], *band)) for band in ((0, 5), (5, 9))] == [0, 1]


@pytest.mark.parametrize("seed", range(40))
def test_lengths_equal_shapelys(seed):
    line = np.cumsum(np.random.default_rng(seed).normal(0, 4, (6, 2)) * (0.1, 1) + (3, 0), axis=0)
    line -= (10, 0)
    inner, outer = (shapely.Point(0, 0).buffer(radius, quad_segs=1024) for radius in (3, 8))
    parts = shapely.get_parts(shapely.LineString(line).intersection(outer.difference(inner)))
    expected = sorted(part.length for part in parts if part.length >= 0.5)
    found = sorted(shapely.LineString(piece).length for piece in pieces(line, 3, 8))
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("metric", ["sospa", "chamfer"])
def test_a_band_holding_everything_scores_as_the_whole(metric):
    result = quietly(*random_set(0), metric=metric, bands=[(0, math.inf)])
    assert result.band_scores() == {"0-inf m": result.scores()}


def test_bands_show_where_a_line_goes_wrong():
    gts = {"a": {0: [[[0, 0], [30, 0]]]}}
    preds = {"a": scene([[0, 0], [15, 0], [30, 9]])}
    result = quietly(gts, preds, categories=ONE_CLASS, bands=[(0, 15), (15, 30), (50, 60)])
    assert [each["mAP"] for each in result.band_scores().values()] == [1, 0, 0]
    assert any("no true lines in the band 50-60 m" in text for text in result.warnings)
