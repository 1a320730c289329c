"""Scoring a planner's paths in this process, with no timing and no files."""

import warnings
from collections.abc import Iterable
from typing import Any

from passage_eval.errors import InputError, InputWarning
from passage_eval.pooling.totals import Columns, as_columns, primary_metrics_from_arrays
from passage_eval.records import PlannerOutput, PlanRequest, PlanResult, Scene
from passage_eval.scoring import check_route, route_cost, scene_strata, score_route
from passage_eval.scoring.metrics import Attempt, task_row


def evaluate_planner(planner: Any, scenes: Iterable[Scene]) -> tuple[dict[str, float], Columns]:
    """Run a planner on scenes and return its metrics and the per-task arrays behind them.

    The planner has `predict_path(scene)` or `plan(request)`. It gets copies of each task without
    the reference, and its routes are costed anew. One that raises fails that task, with a
    warning; `arrays["problem"]` gives every failure's reason. Paths alone are scored here, so
    `success` means connected, and nothing stops a planner that hangs: `passage-eval run` does.
    """
    if isinstance(planner, type) or not any(
        hasattr(planner, name) for name in ("predict_path", "plan")
    ):
        raise TypeError(f"need an instance with predict_path or plan; got {planner!r}")
    rows, raised = [], []
    for scene in scenes:
        _check_reference(scene)
        request = PlanRequest.from_scene(scene)
        try:
            path, problem = _answer(planner, request)
        except Exception as error:
            path, problem = [], f"{type(error).__name__}: {error}"
            raised.append(f"sample {scene.sample_id}: {problem}")
        rows.append(_row(scene, path, problem))
    if not rows:
        raise ValueError("there is no scene to score")
    if raised:
        message = f"the planner raised on {len(raised)} of {len(rows)} tasks; first on {raised[0]}"
        warnings.warn(message, InputWarning, stacklevel=2)

    arrays = as_columns(rows)
    return primary_metrics_from_arrays(arrays), arrays


def score_planner(planner: Any, scenes: Iterable[Scene]) -> dict[str, float]:
    """The metrics of `evaluate_planner`, without its arrays."""
    return evaluate_planner(planner, scenes)[0]


def _check_reference(scene: Scene) -> None:
    """A reference from another graph would shift every regret without a sign."""
    if problem := check_route(scene.oracle_path, scene).problem:
        raise InputError(f"sample {scene.sample_id}: its reference is illegal: {problem}")
    recost = route_cost(scene.oracle_path, scene)
    if not scene.graph.same_cost(recost, scene.oracle_cost):
        raise InputError(
            f"sample {scene.sample_id}: its reference is stored as costing "
            f"{scene.oracle_cost:.12g}, but costs {recost:.12g} on this graph"
        )


def _answer(planner: Any, request: PlanRequest) -> tuple[Any, str]:
    """The planner's route, and its own report of a failure, if any."""
    if hasattr(planner, "predict_path"):
        answer = planner.predict_path(request.to_scene())
    else:
        answer = planner.plan(request)
    if isinstance(answer, PlanResult):
        return answer.path, "" if answer.status == "ok" else f"the planner said {answer.status}"
    return answer.predicted_path if isinstance(answer, PlannerOutput) else answer, ""


def _row(scene: Scene, path: Any, problem: str) -> dict[str, Any]:
    score = score_route(path, scene, ok=not problem)
    return {
        "task_id": scene.sample_id,
        "sample_id": scene.sample_id,
        "cluster_id": str(scene.metadata.get("cluster_id", "")),
        **task_row(Attempt(score, scene)),
        "problem": problem or score.check.problem,
        **scene_strata(scene),
    }
