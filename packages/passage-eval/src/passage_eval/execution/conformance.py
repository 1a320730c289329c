"""Checking that the harness keeps its own rules, and that a planner can be run at all."""

import math
import shutil
from pathlib import Path
from typing import ClassVar

import msgspec
import numpy as np

from passage_eval.execution.judging import Judge
from passage_eval.execution.runner import run_spec
from passage_eval.execution.scoring import score_run
from passage_eval.io import folders
from passage_eval.planners.process import Outcome
from passage_eval.planners.wire import TaskHeader, encode_line
from passage_eval.records import BudgetSpec, PlanRequest, PlanResult, Scene
from passage_eval.records.runs import RequestRecord
from passage_eval.records.spec import SpecFile
from passage_eval.records.stored import Stored
from passage_eval.scoring import score_route
from passage_eval.search import solve

_RESULT = "conformance.json"
_DIAGONAL = [(0, 0), (1, 1), (2, 2)]
_FLAT_COST = 60 * math.sqrt(2)


class Check(msgspec.Struct, frozen=True):
    name: str
    passed: bool
    detail: str


class Conformance(Stored, frozen=True, kw_only=True):
    FORMAT: ClassVar[str] = "passage-eval/conformance"

    passed: bool
    checks: list[Check]


class AnalyticRequests(Stored, frozen=True, kw_only=True):
    """The made-up answers of the self-checks, as the harness recorded them."""

    FORMAT: ClassVar[str] = "passage-eval/analytic"

    requests: dict[str, RequestRecord]


def conform(source: SpecFile, output: Path) -> Conformance:
    """Run the self-checks, then the spec's planner on its first task and seed."""
    analytic, candidate = output / "analytic", output / "candidate"
    if (output / _RESULT).is_file():
        Conformance.read(output / _RESULT)  # proves that `candidate` is an earlier check's
        shutil.rmtree(candidate, ignore_errors=True)
        (output / _RESULT).unlink()
    folders.check_empty(candidate, "choose another --output")
    scene = _flat_scene()
    requests = _analytic_requests(scene)
    checks = [*_self_checks(scene, requests), _planner_check(source, candidate)]
    stamp = AnalyticRequests.stamp()
    AnalyticRequests(provenance=stamp, requests=requests).write(analytic / "requests.json")
    result = Conformance(
        provenance=Conformance.stamp(), passed=all(check.passed for check in checks), checks=checks
    )
    result.write(output / _RESULT)
    return result


def _flat_scene() -> Scene:
    return Scene(
        "flat",
        elevation=np.zeros((3, 3)),
        obstacles=np.zeros((3, 3), np.bool_),
        start=(0, 0),
        goal=(2, 2),
        cost_model="elevation",
        cost_weight=62.4,
        oracle_path=np.array(_DIAGONAL),
        oracle_cost=_FLAT_COST,
        metadata={"split": "test", "paths": {"oracle": _DIAGONAL}},
    )


def _analytic_requests(scene: Scene) -> dict[str, RequestRecord]:
    def judged(result: PlanResult, budget: BudgetSpec | None = None) -> RequestRecord:
        outcome = Outcome(result, result.status, total_wall_ms=2.0)
        return Judge(budget or BudgetSpec()).record(scene, outcome)

    stages = {"primary": {"expansions": 3.0}, "repair": {"expansions": 3.0}}
    return {
        "optimal": judged(PlanResult(solve(scene).path)),
        "late": judged(PlanResult(_DIAGONAL), BudgetSpec(wall_time_ms=1)),
        "staged": judged(PlanResult(_DIAGONAL, stage_work=stages), BudgetSpec(max_expansions=5)),
        "fractional": judged(PlanResult([(0, 0), (1.2, 1), (2, 2)])),
        "outside": judged(PlanResult([(0, 0), (-1, 1), (0, 2), (1, 2), (2, 2)])),
    }


def _self_checks(scene: Scene, requests: dict[str, RequestRecord]) -> list[Check]:
    status = {name: record.status for name, record in requests.items()}
    sent = encode_line(TaskHeader.of(scene, BudgetSpec()))
    seen = PlanRequest.from_scene(scene).to_scene()
    return [
        Check(
            "flat_grid",
            math.isclose(requests["optimal"].recost or 0, _FLAT_COST),
            "crossing a flat 3x3 grid costs 60 * sqrt(2)",
        ),
        Check(
            "label_isolation",
            b"oracle" not in sent and not len(seen.oracle_path) and "paths" not in seen.metadata,
            "a planner's input holds no reference",
        ),
        Check(
            "failure_penalty",
            score_route([], scene).regret == 999_999,
            "no route has regret 999999",
        ),
        Check("deadline", status["late"] == "timeout", "a late route is a timeout"),
        Check("stage_work", status["staged"] == "budget_exhausted", "stages share one budget"),
        Check(
            "bad_coordinates",
            status["fractional"] == status["outside"] == "invalid_path",
            "cells are neither rounded nor clipped",
        ),
    ]


def _planner_check(source: SpecFile, folder: Path) -> Check:
    seed = source.spec.run_seeds[0]
    one_task = source.with_fields(
        n_samples=1,
        seeds=None if seed is None else (seed,),
        inference_kwargs=source.spec.kwargs_for(seed),
        inference_kwargs_by_seed={},
        latency_warmup=0,
        latency_repeats=1,
        quality_repeat_index=0,
    )
    run_spec(one_task, folder)
    [score] = score_run(folder, dataset=source.dataset_path)
    if score.failures:
        [failure] = score.failures
        return Check("planner", False, f"{failure.status} on {failure.sample_id}: {failure.reason}")
    regret = score.metrics["cost_regret_median"]
    return Check("planner", True, f"solved the first task with regret {regret:.4g}")
