import numpy as np
import pytest

from passage_eval import PlanRequest, run_requests, score_run_artifact
from passage_eval.execution.judging import Judge
from passage_eval.planners.process import Outcome
from passage_eval.records import BudgetSpec, PlanResult, Scene
from passage_eval.records.spec import ControlSpec
from tests.passage_eval.terrain import make_scene
from tests.support.shared import golden

FLAT = Scene("flat", np.zeros((3, 3)), np.zeros((3, 3), bool), (0, 0), (2, 2), "elevation", 62.4)
LEGAL, JUMP = [(0, 0), (1, 1), (2, 2)], [(0, 0), (2, 2)]
STAGED = {
    "primary": {"expansions": 3, "live_states": 3},
    "repair": {"expansions": 3, "live_states": 3},
}


def status(result, *, elapsed=1.0, control=None, scene=FLAT, **budget):
    judge = Judge(BudgetSpec(**budget), control and ControlSpec(control))
    return judge.record(scene, Outcome(result, result.status, total_wall_ms=elapsed)).status


@pytest.mark.parametrize(
    ("result", "conditions", "expected"),
    [
        (PlanResult(LEGAL), {"wall_time_ms": 1}, "ok"),
        (PlanResult([]), {}, "no_path"),
        (PlanResult(JUMP), {"max_expansions": 1}, "invalid_path"),
        (PlanResult(LEGAL, status="no_path"), {}, "no_path"),
        (PlanResult(LEGAL, work={"expansions": 5}), {"max_expansions": 5}, "ok"),
        (PlanResult(LEGAL, stage_work=STAGED), {"max_expansions": 5}, "budget_exhausted"),
        (PlanResult(LEGAL, stage_work=STAGED), {"max_live_states": 5}, "ok"),
        (PlanResult(LEGAL), {"max_expansions": 5}, "runtime_error"),
        (
            PlanResult(LEGAL, stage_work=STAGED),
            {"max_expansions": 5, "max_queue_operations": 5},
            "budget_exhausted",
        ),
        (PlanResult(LEGAL), {"wall_time_ms": 0.9}, "timeout"),
        (PlanResult([], status="oom"), {"wall_time_ms": 0.9}, "timeout"),
        (PlanResult(LEGAL, stage="repair"), {"control": "direct"}, "runtime_error"),
        (PlanResult(LEGAL, stage_work=STAGED), {"control": "direct"}, "runtime_error"),
        (PlanResult(LEGAL, stage_work={"repair": {"expansions": 0}}), {"control": "direct"}, "ok"),
        (PlanResult(LEGAL, stage="repair"), {"control": "bounded_repair"}, "ok"),
        (PlanResult(LEGAL, stage="fallback"), {"control": "bounded_repair"}, "runtime_error"),
        (PlanResult(LEGAL, stage="fallback"), {"control": "prediction_free"}, "runtime_error"),
        (PlanResult(LEGAL, stage="fallback"), {"control": "exact_fallback"}, "ok"),
    ],
)
def test_terminal_status(result, conditions, expected):
    assert status(result, **conditions) == expected


def test_golden_statuses():
    cases = golden("passage-eval.json")
    ridge, blocked = cases["ridge_5x5"], np.zeros((5, 5), bool)
    blocked[tuple(np.transpose(ridge["obstacle_cells"]))] = True
    scene = Scene(
        "ridge", ridge["elevation"], blocked, ridge["start"], ridge["goal"], "elevation", 62.4
    )
    routes = cases["routes_on_ridge"]["routes"]
    assert [status(PlanResult(route["path"]), scene=scene) for route in routes] == [
        route["status_if_planner_says_ok"] for route in routes
    ]


@pytest.mark.parametrize(("stage", "direct"), [("primary", 1), ("repair", 0), ("fallback", 0)])
def test_either_later_stage_makes_a_success_indirect(stage, direct):
    scene = make_scene(6)
    request = PlanRequest.from_scene(scene)
    run = run_requests(lambda _: PlanResult(scene.oracle_path, stage=stage), [request])
    assert score_run_artifact(run, [scene])[0]["direct_success_rate"] == direct
