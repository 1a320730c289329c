import math

import numpy as np
import pytest

import robometrics as rm
from robometrics import variants

UTM = np.array([500_000.0, 5_000_000.0])
LINE = np.column_stack([np.arange(6.0), np.zeros(6)])
SQUARE = np.array([[0.0, 0], [2, 0], [2, 2], [0, 2]])


def beside(offset):
    return LINE + np.array([0, offset])


class Tensor:
    def __init__(self, values):
        self.values = np.asarray(values, dtype=np.float32)

    def detach(self):
        return self

    cpu = detach

    def numpy(self):
        return self.values


@pytest.mark.parametrize("wrap", [Tensor, rm.Trajectory, np.asfortranarray, np.ndarray.tolist])
def test_any_container_holds_a_path(wrap):
    assert rm.ade(wrap(beside(2)), wrap(LINE)) == 2
    assert rm.min_ade([wrap(beside(2)), wrap(beside(1))], wrap(LINE)) == 1
    assert rm.min_distance_to_actors(wrap(LINE), [wrap(LINE[:2] + 3), wrap(beside(2))]) == 2
    assert rm.min_distance_to_actors(wrap(LINE), wrap(beside(2))) == 2
    assert rm.offroad_rate(wrap(LINE), [wrap(SQUARE)]) == 0.5


def test_small_integers_do_not_wrap():
    assert rm.ade(np.array([[0, 0]], np.uint8), np.array([[200, 0]], np.uint8)) == 200


@pytest.mark.parametrize(
    ("pred", "message"),
    [
        (LINE.T, "swap the last two axes"),
        (LINE[:1], "same shape"),
        (LINE + 1j, "real numbers"),
        (np.ma.masked_greater(LINE, 3), r"nan at index \[4, 0\]"),
        ([[0, 0], [1]], "regular array"),
        ([], "empty"),
        (None, "finite"),
    ],
)
def test_a_bad_path_is_refused_with_its_cause(pred, message):
    with pytest.raises(ValueError, match=message):
        rm.ade(pred, LINE)


def test_log_weights_are_normalised():
    modes = [beside(1), beside(30)]
    assert rm.prediction_nll(modes, [5, 5], LINE) == pytest.approx(0.5 + math.log(2))
    assert rm.prediction_nll(modes[1:], [-900], ground_truth=beside(-30)) == 1800


@pytest.mark.parametrize("truths", [{}, {"gt": LINE, "ground_truth": LINE}])
def test_the_truth_is_given_once(truths):
    with pytest.raises(ValueError, match="exactly one"):
        rm.displacement_at_k([LINE], **truths)


def test_points_meet_head_on():
    assert rm.time_to_collision([0, 0, 0.1, 0.3], [0.7, 2.1, 0, 0]) == pytest.approx(7)
    assert rm.time_to_collision([0, 0, -0.1, -0.3], [0.7, 2.1, 0, 0]) == math.inf


def test_every_form_of_a_state():
    ego = rm.AgentState(0, 0, vx=2)
    for actor in (rm.AgentState(6, 0), {"x": 6, "y": 0}, [6, 0, 0, 0], [[6, 0], [6, 0]]):
        assert rm.time_to_collision(ego, actor, dt=0.5) == 3
    for bad in ([[6, 0], [6, 0]], [6, 0], {"x": 6, "why": 0}):
        with pytest.raises(ValueError, match="actor_state must"):
            rm.time_to_collision(ego, bad)


@pytest.mark.parametrize("dimensions", [19, 64, 400])
def test_coverage_of_many_dimensions(dimensions):
    assert rm.coverage_score([[0.5] * dimensions], [[0, 1]] * dimensions) == 1 / 10**dimensions


def test_curvature_of_a_small_circle():
    angles = np.linspace(0, 0.1, 21)
    circle = 0.01 * np.column_stack([np.cos(angles), np.sin(angles)])
    assert rm.mean_curvature(circle) == pytest.approx(100, rel=1e-4)


def test_a_parked_robot_has_no_curvature_or_acceleration():
    parked = np.tile(UTM + np.array([0.1, 0.7]), (5, 1))
    assert rm.mean_curvature(parked) == rm.max_acceleration(parked, 0.01) == 0


@pytest.mark.parametrize("bins", [3, 7, 10, 49, 100])
def test_a_confidence_on_an_edge_goes_to_the_bin_above(bins):
    for edge in range(1, bins):
        on, above = edge / bins, (edge + 0.5) / bins
        together = abs(1 - on - above) / 2
        assert rm.calibration_error([on, above], [1, 0], n_bins=bins) == pytest.approx(together)
        apart = (1 - on + above) / 2
        below = np.nextafter(on, 0)
        assert rm.calibration_error([below, above], [1, 0], n_bins=bins) == pytest.approx(apart)


@pytest.mark.parametrize("offset", [0, UTM])
@pytest.mark.parametrize("ring", [[0, 1, 2, 3], [3, 2, 1, 0], [0, 1, 1, 2, 3, 0]])
def test_edges_and_corners_are_inside_however_the_ring_is_written(ring, offset):
    inside, outside = [[0, 0], [2, 2], [1, 2], [0, 1], [1, 1]], [[3, 2], [-1, 0], [1, 2.001]]
    assert rm.lane_departure_rate(np.add(inside, offset), SQUARE[ring] + offset) == 0
    assert rm.lane_departure_rate(np.add(outside, offset), SQUARE[ring] + offset) == 1


def test_a_point_in_line_with_an_edge_of_a_notch_is_outside():
    notched = [[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2]]
    assert rm.lane_departure_rate([[2, 2], [1.5, 2], [2, 1.5]], notched) == 1


def test_a_small_polygon_on_a_map_has_area():
    assert rm.offroad_rate([UTM + 0.005], np.array([SQUARE / 200 + UTM])) == 0
    with pytest.raises(ValueError, match="area"):
        rm.lane_departure_rate(LINE, LINE + UTM)


def test_long_paths_and_detailed_maps_are_cut_into_blocks():
    angles = np.linspace(0, math.tau, 3000, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    assert rm.hausdorff_distance(circle, np.vstack([3 * circle, [[0, 7]]])) == pytest.approx(6)
    assert rm.lane_departure_rate(np.vstack([0.99 * circle, 1.01 * circle]), circle) == 0.5


def test_boxes_take_arrays_and_headings_across_pi():
    actors, dims = np.array([beside(2.5)]), np.array([[4.0, 2]])
    for yaw, expected in [(math.pi, 0), (-math.pi, 0), (math.pi / 2, 1), (-1.5 * math.pi, 1)]:
        yaws = np.full((1, 6), yaw)
        assert rm.collision_rate_obb(LINE, [4, 2], np.zeros(6), actors, dims, yaws) == expected


def test_absent_actor_steps_count_for_nothing():
    actor, valid = beside(0.5), np.array([[0, 0, 1, 1, 1, 0]])
    actor[:2] = actor[5] = np.nan
    actor[4, 1] = 9
    known = {"actor_trajs": [actor], "actor_valid": valid}
    radii = {"ego_radius": 0.5, "actor_radius": 0.5}
    yaws = np.where(valid, 0, np.nan)
    boxes = {"ego_dims": [1, 1], "ego_yaws": [0] * 6, "actor_dims": [[1, 1]], "actor_yaws": yaws}
    assert rm.collision_rate(LINE, **known, **radii) == pytest.approx(2 / 3)
    assert rm.collision_rate_obb(LINE, **known, **boxes) == pytest.approx(2 / 3)
    assert variants.swept_min_distance(LINE, **known) == 0.5
    assert variants.trajnet_collision(LINE, **known) == 0
    assert rm.soft_ttc(LINE, **known, dt=1) == rm.soft_ttc(LINE[2:5], [actor[2:5]], dt=1)
    with pytest.raises(ValueError, match="finite"):
        rm.min_distance_to_actors(LINE, [actor])
    with pytest.raises(ValueError, match="one row per actor"):
        rm.min_distance_to_actors(LINE, [actor], actor_valid=valid[:, :5])


@pytest.mark.parametrize("actors", [[], [[]], np.zeros((0, 6, 2)), np.zeros((2, 0, 3))])
def test_no_actors(actors):
    assert rm.collision_rate(LINE, actors, 1, 1) == variants.trajnet_collision(LINE, actors) == 0
    assert rm.min_distance_to_actors(LINE, actors) == rm.soft_ttc(LINE, actors, 1) == math.inf


def test_actors_need_the_coordinates_of_the_ego():
    with pytest.raises(ValueError, match="2 coordinates and actor_trajs 3"):
        rm.min_distance_to_actors(LINE, np.zeros((1, 6, 3)))


def test_failure_labels():
    assert rm.failure_severity(" FATAL ") == 5
    assert rm.failure_severity(["low", "Scrape"], category_scores={"scrape": 2, "LOW": 0}) == 1
    with pytest.raises(ValueError, match="unknown failure label 'scrape'"):
        rm.failure_severity(["scrape"])


def test_a_short_path_is_smooth_with_a_warning():
    with pytest.warns(RuntimeWarning, match="4 points"):
        assert rm.smoothness_score(LINE[:3]) == 1


def test_stepwise_metrics_see_a_zigzag():
    zigzag = [[0, (-1) ** step] for step in range(9)]
    assert rm.acceleration_magnitude(zigzag, 1)[4] == 0
    assert variants.stepwise_max_acceleration(zigzag, 1) == 4


def test_swept_metrics_see_actors_pass_through_each_other():
    ego, actor = [[0, 0], [4, 0]], [[4, 0], [0, 0]]
    assert rm.collision_rate(ego, actor, 0.5, 0.5) == 0
    assert variants.swept_collision_rate(ego, actor, 0.5, 0.5) == 0.5


def test_a_miss_at_exactly_two_metres_differs_between_leaderboards():
    assert variants.av2_miss_rate([[[0, 2]]], [[0, 0]]) == 0
    assert variants.nuscenes_miss_rate([[[0, 2]]], [[0, 0]], [1], k=1) == 1


def test_brier_probabilities():
    modes, truth = [[[0, 3]], [[0, 1]]], [[0, 0]]
    assert (
        variants.av2_brier_min_fde(modes, truth, [0.1, 0.1], normalize_probabilities=True) == 1.25
    )
    for bad in ([2, 1], [1], [[0.5, 0.5]]):
        with pytest.raises(ValueError, match="probabilities must"):
            variants.av2_brier_min_fde(modes, truth, bad)


@pytest.mark.parametrize(("dt", "message"), [(0.4, "whole number"), (0.1, "takes 10 steps")])
def test_a_horizon_must_fall_on_a_step(dt, message):
    with pytest.raises(ValueError, match=message):
        variants.l2_at(LINE, LINE, dt, horizon=1)


def test_trajnet_takes_three_modes_by_default():
    modes, truth = [[[0, error]] for error in (4, 3, 2, 1)], [[0, 0]]
    assert variants.trajnet_topk_fde(modes, truth) == variants.trajnet_topk_ade(modes, truth) == 2
