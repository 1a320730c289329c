from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from robometrics import ape, rpe
from robometrics.errors import InputError, InputWarning
from robometrics.io import Poses
from robometrics.odometry.association import associate
from robometrics.odometry.pose_errors import RELATION_UNITS, pose_pairs


def random_poses(seed, count=25):
    rng = np.random.default_rng(seed)
    rotations = Rotation.from_rotvec(rng.normal(0, 2, (count, 3))).as_matrix()
    return Poses(rng.normal(size=(count, 3)).cumsum(axis=0), rotations, np.arange(count) / 10)


def moved(poses, scale=1.0, offset=(5, -3, 2)):
    turn = Rotation.from_rotvec([0.4, -1, 2]).as_matrix()
    positions = scale * poses.positions @ turn.T + offset
    return replace(poses, positions=positions, rotations=turn @ poses.rotations)


def matrices(poses):
    stack = np.tile(np.eye(4), (len(poses), 1, 1))
    stack[:, :3, :3], stack[:, :3, 3] = poses.rotations, poses.positions
    return stack


def size(error, relation):
    angle = Rotation.from_matrix(error[:3, :3]).magnitude()
    return {
        "translation_part": np.linalg.norm(error[:3, 3]),
        "rotation_angle_rad": angle,
        "rotation_angle_deg": np.degrees(angle),
        "rotation_part": np.linalg.norm(error[:3, :3] - np.eye(3)),
        "full_transformation": np.linalg.norm(error - np.eye(4)),
    }[relation]


def errors(result):
    return result.results[0].metadata["pose_errors"]


@pytest.mark.parametrize("relation", [name for name in RELATION_UNITS if name != "point_distance"])
def test_errors_equal_plain_matrix_algebra(relation):
    poses = random_poses(0), random_poses(1)
    q, p, inv = *map(matrices, poses), np.linalg.inv
    absolute = [size(inv(p[i]) @ q[i], relation) for i in range(25)]
    relative = [
        size(inv(inv(q[i]) @ q[j]) @ inv(p[i]) @ p[j], relation)
        for i, j in pairwise(range(0, 25, 3))
    ]
    assert errors(ape(*poses, relation=relation)) == pytest.approx(absolute)
    assert errors(rpe(*poses, relation=relation, delta=3)) == pytest.approx(relative)


def test_statistics_and_point_distance_by_hand():
    truth, found = (Poses([[x, 0, 0] for x in xs]) for xs in ([0, 1, 2], [0, 4, 1]))
    result = rpe(truth, found, relation="point_distance")
    assert [m.value for m in result.results] == pytest.approx(
        [6.5**0.5, 2.5, 2.5, 0.5, 2, 3, 13, 1, 1]
    )
    with pytest.raises(InputError, match="has no orientations"):
        rpe(truth, found)


@pytest.mark.parametrize(("align", "scale"), [("se3", 1), ("sim3", 0.3), ("origin", 1)])
def test_alignment_undoes_a_known_transform(align, scale):
    truth = random_poses(2)
    result = ape(truth, moved(truth, scale), align=align, relation="full_transformation")
    assert result.get("ape_max").value < 1e-9
    assert result.metadata["odometry"]["scale"] == pytest.approx(1 / scale)


def test_scale_alone_and_no_mirroring():
    truth = random_poses(3)
    assert (
        max(errors(ape(truth, replace(truth, positions=truth.positions / 4), align="scale"))) < 1e-9
    )
    mirrored = replace(truth, positions=truth.positions * [1, 1, -1])
    fitted = ape(truth, mirrored, align="se3")
    centred = (p.positions - p.positions.mean(axis=0) for p in (truth, mirrored))
    assert fitted.get("ape_sse").value == pytest.approx(Rotation.align_vectors(*centred)[1] ** 2)


@pytest.mark.parametrize("score", [ape, rpe])
def test_utm_offsets_change_nothing(score):
    poses = random_poses(4), random_poses(5)
    far = [moved(own, offset=(500_000, 5_400_000, 100)) for own in poses]
    assert errors(score(*far, align="se3")) == pytest.approx(errors(score(*poses, align="se3")))


@pytest.mark.parametrize("seed", range(30))
def test_association_equals_a_search_of_all_stamps(seed):
    rng = np.random.default_rng(seed)
    stamps = [np.sort([0, *rng.integers(0, 40, rng.integers(1, 20))]) / 4 for _ in range(2)]
    ref, est = stamps[0] + 2, stamps[1]
    short, long = (est + 2, ref) if len(est) <= len(ref) else (ref, est + 2)
    pairs = [(i, int(np.abs(long - time).argmin())) for i, time in enumerate(short)]
    pairs = [(i, j) for i, j in pairs if abs(short[i] - long[j]) <= 0.25]
    poses = [Poses(np.zeros((len(times), 3)), times=times) for times in (ref, est)]
    rows = associate(*poses, 0.25, 2)
    assert list(zip(*(rows[::-1] if len(est) <= len(ref) else rows), strict=True)) == pairs


@pytest.mark.parametrize("seed", range(30))
def test_pairs_by_distance_equal_a_search_of_all_poses(seed):
    path = np.random.default_rng(seed).integers(0, 5, 40).cumsum() / 2
    positions = path[:, None] * [1.0, 0, 0]
    nearest = [(i, i + 1 + np.abs(path[i + 1 :] - path[i] - 5).argmin()) for i in range(39)]
    expected = [(i, j) for i, j in nearest if abs(path[j] - path[i] - 5) <= 0.5]
    assert list(zip(*pose_pairs(positions, 5, "meters", True), strict=True)) == expected
    starts, ends = pose_pairs(positions, 5, "meters", False)
    assert [starts[0], *ends[:-1]] == [0, *starts[1:]]
    assert all((path[ends] - path[starts] >= 5) & (path[ends - 1] - path[starts] < 5))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda times: times + 100, "a time offset of -100.000"),
        (lambda times: times * 1000 + 50, "another time unit"),
        (lambda times: times + 0.05, "allow a larger time difference"),
    ],
)
def test_no_match_gives_both_ranges_and_the_likely_cause(change, cause):
    truth = random_poses(6)
    with pytest.raises(InputError, match=f"the reference 0.000 to 2.400 s; .*{cause}"):
        ape(truth, replace(truth, times=change(truth.times)))


def test_a_tracker_that_gives_up_can_be_gated():
    truth = random_poses(7, 101)
    with pytest.warns(InputWarning, match="covered_share is only 10.0%"):
        result = ape(truth, truth.take(np.arange(11)), thresholds={"covered_share": 0.9})
    assert (result.get("matched_share").value, result.strict_passed) == (1, False)


def test_results_of_other_alignments_or_references_do_not_match():
    truth, found = random_poses(8), random_poses(9)
    assert ape(truth, found).mismatches(ape(truth, truth)) == []
    assert len(ape(truth, found).mismatches(ape(found, truth, align="se3"))) == 2


def test_refusals():
    truth, line = random_poses(0), Poses(np.arange(25.0)[:, None] * [0.1, 0.2, 0.3])
    with pytest.raises(InputError, match="lie on one line"):
        ape(truth, line, align="se3")
    with pytest.raises(InputError, match="the counts must be equal"):
        ape(truth, line.take(np.arange(5)))
    with pytest.raises(InputError, match="unknown threshold 'rmse'"):
        ape(truth, truth, thresholds={"rmse": 1})
    with pytest.raises(InputError, match="no two poses are 25 frames apart"):
        rpe(truth, truth, delta=25)
