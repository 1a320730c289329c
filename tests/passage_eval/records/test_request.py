import time

import numpy as np
import pytest

from passage_eval.limits import MAX_SIDE
from passage_eval.protocol.contracts import BudgetSpec, GraphSpec, PlanRequest, PlanResult
from passage_eval.records.grids import decode_heights, normalise_heights
from passage_eval.search import solve
from tests.passage_eval.golden import assert_close, cases
from tests.passage_eval.terrain import hills, make_scene

HEIGHTS = hills(8)
WALL = np.eye(8, k=2, dtype=bool)


def request(**fields):
    task = {"elevation": HEIGHTS, "obstacles": WALL, "start": (0, 0), "goal": (6, 7)}
    return PlanRequest("task", **{**task, "cost_model": "energy", "cost_weight": 9} | fields)


@pytest.mark.parametrize(
    "fields",
    [
        *({"elevation": HEIGHTS.astype(dtype)} for dtype in ("i2", "u2", "f4", ">i2", ">f8")),
        {"elevation": np.asfortranarray(HEIGHTS)},
        {"elevation": HEIGHTS[None]},
        {"elevation": HEIGHTS.tolist()},
        {"elevation": np.ma.array(HEIGHTS)},
        {"obstacles": WALL.astype(np.uint8) * 255},
        {"obstacles": WALL.astype(float)},
        {"start": np.zeros(2), "goal": [6, 7.0]},
    ],
)
def test_other_forms_of_a_task_give_the_same_route(fields):
    clean, other = solve(request()), solve(request(**fields))
    assert (other.cost, other.path.tolist()) == (clean.cost, clean.path.tolist())


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        *(
            ({"elevation": np.where(WALL, void, HEIGHTS)}, "marks nodata")
            for void in (np.nan, np.inf, -9999, -32768, np.finfo("f4").min)
        ),
        ({"elevation": np.ma.array(HEIGHTS, mask=WALL)}, "masked cells"),
        ({"elevation": np.broadcast_to(0.0, (MAX_SIDE + 1, 2**20))}, "the limit"),
        ({"obstacles": WALL[1:]}, r"\(7, 8\), but the grid's is \(8, 8\)"),
        ({"obstacles": WALL * 0.4}, "threshold"),
        ({"start": (0, 2)}, "blocked"),
        ({"start": (-1, 0)}, "outside"),
        ({"start": (0.5, 0)}, "whole cell"),
        ({"start": (6, 7)}, "must differ"),
        ({"graph": GraphSpec()}, "the graph has elevation"),
        ({"budget": {"wall_time_ms": 5}}, "BudgetSpec"),
        ({"input_tensor": np.zeros((3, 8, 8))}, "input_tensor"),
    ],
)
def test_an_invalid_task_is_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        request(**fields)


def test_a_request_holds_no_label_and_shares_nothing_with_its_scene():
    metadata = {"calibration": {"min": -430}, "paths": {"cost": 5}, "oracle_cost": 5}
    scene = make_scene(metadata=metadata, input_tensor=np.zeros((16, 16, 3), np.float32))
    asked = PlanRequest.from_scene(scene)

    assert asked.metadata == {"calibration": {"min": -430}}
    assert asked.metadata["calibration"] is not metadata["calibration"]
    for name in ("elevation", "obstacles", "input_tensor"):
        assert not np.shares_memory(getattr(asked, name), getattr(scene, name))
    assert asked.to_scene().oracle_path.size == 0
    assert np.isnan(asked.to_scene().oracle_cost)


def test_the_tensor_marks_heights_endpoints_and_obstacles():
    tensor = request().tensor()
    np.testing.assert_allclose(tensor[..., 0], (HEIGHTS + 430) / 9197, rtol=1e-6)
    assert (tensor[0, 0, 1], tensor[6, 7, 1], tensor[..., 1].sum()) == (0, 1, -61)
    assert (tensor[..., 2] == WALL).all()


def test_golden_normalisation():
    case = cases("normalisation")
    stored = normalise_heights(case["metres"])
    assert stored.tolist() == case["stored_float32"]
    assert_close(decode_heights(stored), case["decoded_float64"])


def test_the_time_left_is_never_negative():
    assert request().remaining_wall_ms() is None
    assert request(deadline_monotonic=time.perf_counter() - 1).remaining_wall_ms() == 0
    assert 1e6 < request(deadline_monotonic=time.perf_counter() + 2e3).remaining_wall_ms() <= 2e6


@pytest.mark.parametrize("limit", [0, -1, 1.5, True, float("inf"), "9"])
def test_a_counter_limit_is_a_positive_whole_number(limit):
    with pytest.raises(ValueError, match="max_expansions"):
        BudgetSpec(max_expansions=limit)


def test_stages_are_summed_but_peaks_are_not():
    stages = {
        "primary": {"expansions": 5, "live_states": 9, "queue_operations": 1},
        "repair": {"expansions": 7, "live_states": 4, "memory_bytes": 3},
    }
    result = PlanResult([], work={"expansions": 1, "queue_operations": 8}, stage_work=stages)
    expected = {"expansions": 12, "queue_operations": 8, "live_states": 9, "memory_bytes": 3}
    assert result.charged_work() == expected
    assert PlanResult([]).charged_work() == {}


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "done"},
        {"stage": "second"},
        {"work": {"expansions": -1}},
        {"work": {"expansions": float("nan")}},
        {"stage_work": {"warmup": {}}},
        {"stage_work": {"repair": 5}},
        {"diagnostics": None},
    ],
)
def test_an_invalid_result_is_refused_by_field(fields):
    with pytest.raises(ValueError, match=next(iter(fields))):
        PlanResult([], **fields)
