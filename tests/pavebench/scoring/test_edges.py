import numpy as np
import pytest
import shapely

import pavebench
from pavebench.scoring.edges import edge_quality
from pavebench.scoring.nearest import sample_distances
from tests.pavebench.samples import LOT, box, case, polygon

pytestmark = pytest.mark.kernel


def midpoints(edge, count):
    return [edge[:2] + (k + 0.5) / count * (edge[2:] - edge[:2]) for k in range(count)]


def distances_by_shapely(points, edges):
    lines = shapely.MultiLineString(edges.reshape(-1, 2, 2).tolist())
    return shapely.distance(lines, shapely.points(np.reshape(points, (-1, 2))))


@pytest.mark.parametrize("seed", range(40))
def test_the_tree_finds_the_nearest_edge(seed):
    rng = np.random.default_rng(seed)
    edges, starts = (
        rng.normal(0, 30, (rng.integers(1, 9), 4)),
        rng.normal(0, 30, (rng.integers(1, 90), 2)),
    )
    other = np.hstack([starts, starts + rng.normal(0, rng.choice([0, 1, 40]), starts.shape)])
    counts = rng.integers(0, 50, len(edges))
    points = [point for edge, n in zip(edges, counts, strict=True) for point in midpoints(edge, n)]
    assert sample_distances(edges, counts, other) == pytest.approx(
        distances_by_shapely(points, other)
    )


@pytest.mark.parametrize(
    ("edges", "counts", "other"),
    [
        ([[0, 0, 1, 1]], [1], np.empty((0, 4))),
        ([[0, 0, 1, 1]], [-1], [[0] * 4]),
        ([[np.nan] * 4], [1], [[0] * 4]),
    ],
)
def test_the_kernel_is_never_given_unsafe_input(edges, counts, other):
    with pytest.raises(ValueError, match="edge"):
        sample_distances(np.array(edges), np.array(counts), np.array(other))


@pytest.mark.parametrize("seed", range(10))
def test_edge_quality_matches_a_plain_loop(seed):
    rng = np.random.default_rng(seed)
    gold = rng.uniform(0, 40, (6, 4))
    predicted, scale = gold + rng.normal(0, 2, gold.shape), np.array([0.2, 0.3, 0.2, 0.3])
    shares, tails = [], []
    for ours, theirs in ((gold, predicted), (predicted, gold)):
        samples = []
        for edge in ours:
            count = int(np.ceil(np.linalg.norm(edge[2:] - edge[:2])))
            length = np.linalg.norm((edge[2:] - edge[:2]) * scale[:2]) / count
            found = distances_by_shapely(midpoints(edge * scale, count), theirs * scale)
            samples += [(distance, length) for distance in found]
        total = sum(length for _, length in samples)

        def within(limit, samples=samples, total=total):
            return sum(length for distance, length in samples if distance <= limit) / total

        shares.append(within(0.5))
        tails.append(min(distance for distance, _ in samples if within(distance) >= 0.95))
    expected = 2 * shares[0] * shares[1] / sum(shares), max(tails)
    assert edge_quality(gold, predicted, (0.2, 0.3), 0.5) == pytest.approx(expected)


def test_a_shift_by_hand():
    # Of each outline's 96 samples, 32 are over 0.5 m from the other outline: all 16 on one short
    # side, the middle 14 on the other, and the outermost one on each long side.
    row = pavebench.score_polygon(case(gold=polygon(LOT)), polygon(box(6, 2, 38, 18)))
    assert (row.edge_f_score, row.edge_p95_m) == (pytest.approx(64 / 96), 1.0)
    wide = pavebench.Settings(edge_tolerance_m=1.0)
    assert (
        pavebench.score_polygon(
            case(gold=polygon(LOT)), polygon(box(6, 2, 38, 18)), settings=wide
        ).edge_f_score
        == 1
    )


def test_crowding_vertices_on_a_good_edge_gains_nothing():
    plain = box(4, 2, 36, 12)
    crowded = [*np.linspace(plain[0], plain[1], 3201)[:-1].tolist(), *plain[1:]]
    rows = [pavebench.score_polygon(case(), polygon(ring)) for ring in (plain, crowded)]
    assert rows[1].edge_f_score == pytest.approx(rows[0].edge_f_score)


def test_distances_use_both_sides_of_an_oblong_pixel():
    truth = case(gold=polygon(LOT), imagery={"pixelSizeMeters": {"x": 0.25, "y": 1}})
    assert pavebench.score_polygon(truth, polygon(box(5, 2, 37, 18))).edge_p95_m == 0.25
    assert pavebench.score_polygon(truth, polygon(box(4, 3, 36, 19))).edge_p95_m == 1


def test_no_pixel_size_gives_no_metres():
    row = pavebench.score_polygon(case(resolutionMetersPerPixel=None), polygon(LOT))
    assert (row.edge_f_score, row.edge_p95_m, row.missed_sqft, row.gt_sqft) == (None,) * 4
