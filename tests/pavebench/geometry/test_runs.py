"""Run-length masks against plain arrays, scipy and shapely."""

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy import ndimage

from pavebench.geometry.polygons import Region
from pavebench.geometry.runs import Runs, exact_overlap, paint

SEEDS = pytest.mark.parametrize("seed", range(30))

pytestmark = pytest.mark.kernel


def random_mask(rng):
    return rng.random(rng.integers(1, 18, 2)) < rng.choice(
        [0, 0.3, 0.6, 0.8, 1], p=[0.05, 0.3, 0.3, 0.3, 0.05]
    )


def random_region(rng):
    """Up to three blobs with holes, which may leave the image."""
    discs = [shapely.Point(rng.uniform(-2, 18, 2)).buffer(rng.uniform(1, 8), 2) for _ in range(5)]
    holes = [disc.centroid.buffer(1.3, 1) for disc in discs]
    return Region.of(shapely.union_all(discs[:3]) - shapely.union_all(holes))


def as_array(runs):
    return runs.sample(np.arange(runs.height), np.arange(runs.width))


def as_squares(mask):
    y, x = np.nonzero(mask)
    return shapely.union_all(shapely.box(x, y, x + 1, y + 1))


@SEEDS
def test_round_trip_and_components(seed):
    mask = random_mask(np.random.default_rng(seed))
    runs = Runs.from_strips(*mask.shape[::-1], np.array_split(mask, 3))
    assert np.array_equal(as_array(runs), mask)
    labels, _ = ndimage.label(mask)
    for y, x in list(np.ndindex(mask.shape))[::7]:
        component = as_array(runs.component_at((x + 0.9, y + 0.1)))
        assert np.array_equal(component, mask & (labels == labels[y, x]))


@SEEDS
def test_holes_are_enclosed_background(seed):
    mask = random_mask(np.random.default_rng(seed))
    enclosed = ndimage.binary_fill_holes(mask) & ~mask
    holes, labels = Runs.from_array(mask).holes()
    assert np.array_equal(as_array(holes), enclosed)
    sizes = np.bincount(ndimage.label(enclosed)[0].ravel())[1:]
    assert sorted(np.bincount(labels, holes.lengths)) == sorted(sizes)


@SEEDS
def test_outline_is_the_pixel_edges(seed):
    mask = random_mask(np.random.default_rng(seed))
    edges = shapely.MultiLineString(Runs.from_array(mask).outline().reshape(-1, 2, 2).tolist())
    assert edges.length == as_squares(mask).length
    assert not mask.any() or edges.equals(as_squares(mask).boundary)


@SEEDS
def test_painting_takes_pixel_centres(seed):
    region = random_region(np.random.default_rng(seed))
    canvas = Runs.from_array(np.zeros((15, 17), bool))
    starts, stops, _ = paint(region.outline, np.zeros(len(region.outline), int), canvas)
    y, x = np.indices((15, 17)) + 0.5
    assert np.array_equal(
        as_array(Runs(17, 15, starts, stops)), shapely.contains_xy(region.shape, x, y)
    )


@SEEDS
def test_exact_overlap_is_the_intersection_with_pixel_squares(seed):
    rng = np.random.default_rng(seed)
    mask, region = random_mask(rng), random_region(rng)
    expected = region.shape.intersection(as_squares(mask)).area
    assert exact_overlap(region.outline, Runs.from_array(mask)) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("size", [(24, 36), (4, 4), (8, 12)])
def test_resizing_takes_the_nearest_pixel(size):
    mask = np.random.default_rng(0).random((12, 12)) < 0.5
    expected = np.asarray(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST))
    assert np.array_equal(as_array(Runs.from_array(mask).resized(*size)), expected)


@pytest.mark.parametrize("point", [(-0.5, 0), (2, 0), (0, 2), (0, -0.5)])
def test_no_point_off_the_image_is_covered(point):
    assert not Runs.from_array(np.ones((2, 2), bool)).covers(point)
