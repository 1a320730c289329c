"""Scoring a planner's paths in this process, with no timing and no files."""

import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from passage_eval.errors import InputError, InputWarning
from passage_eval.execution.judging import check_answer
from passage_eval.io.predictions import PerSampleArrays
from passage_eval.pooling.totals import as_columns, primary_metrics_from_arrays
from passage_eval.records import PlannerOutput, PlanRequest, PlanResult, Scene
from passage_eval.records.scene import one_at_a_time
from passage_eval.scoring import check_route, route_cost, scene_strata, score_route
from passage_eval.scoring.metrics import Attempt, task_row


def evaluate_planner(
    planner: Any,
    scenes: Iterable[Scene],
    *,
    batch_size: int | None = None,
    route_kind: str = "cells",
) -> tuple[dict[str, float], PerSampleArrays]:
    """Run a planner on scenes and return its metrics and the per-task arrays behind them.

    The planner has `predict_path(scene)` or `plan(request)`. It gets copies of each task without
    the reference, and its routes are costed anew. One that raises fails that task, with a
    warning; `arrays["problem"]` gives every failure's reason. Paths alone are scored here, so
    `success` means connected, and nothing stops a planner that hangs: `passage-eval run` does.

    Args:
        batch_size: If the planner has its own `predict_paths(scenes)`, that is called with so
            many scenes at a time, or by default with all. If it raises, they all fail.
        route_kind: `cells`, or `polyline` if routes are lines in continuous coordinates.
    """
    many = getattr(planner, "predict_paths", None)
    is_batched = many is not None and getattr(many, "__func__", None) is not one_at_a_time
    if isinstance(planner, type) or not (
        is_batched or any(hasattr(planner, n) for n in ("predict_path", "plan"))
    ):
        raise TypeError(f"need an instance with predict_path or plan; got {planner!r}")
    if batch_size is not None and batch_size < 1:
        raise ValueError(f"batch_size must be 1 or more, or None; got {batch_size}")
    if route_kind not in ("cells", "polyline"):
        raise ValueError(f"route_kind must be cells or polyline; got {route_kind!r}")
    rows, raised = [], []
    for batch in _batches(iter(scenes), batch_size if is_batched else 1):
        requests, failure = [PlanRequest.from_scene(scene) for scene in batch], ""
        try:
            answers = _answers(planner, requests, is_batched)
        except Exception as error:
            answers, failure = [[]] * len(batch), f"{type(error).__name__}: {error}"
            raised += [f"sample {scene.sample_id}: {failure}" for scene in batch]
        if len(answers) != len(batch):
            raise ValueError(f"predict_paths gave {len(answers)} answers for {len(batch)} scenes")
        for scene, answer in zip(batch, answers, strict=True):
            rows.append(_row(scene, answer, failure, route_kind == "polyline"))
    if not rows:
        raise ValueError("there is no scene to score")
    if raised:
        message = f"the planner raised on {len(raised)} of {len(rows)} tasks; first on {raised[0]}"
        warnings.warn(message, InputWarning, stacklevel=2)
    arrays = PerSampleArrays(as_columns(rows))
    return primary_metrics_from_arrays(arrays), arrays


def score_planner(
    planner: Any,
    scenes: Iterable[Scene],
    *,
    batch_size: int | None = None,
    route_kind: str = "cells",
) -> dict[str, float]:
    """The metrics of `evaluate_planner`, without its arrays."""
    return evaluate_planner(planner, scenes, batch_size=batch_size, route_kind=route_kind)[0]


def _batches(scenes: Iterator[Scene], size: int | None) -> Iterator[list[Scene]]:
    while batch := list(islice(scenes, size)):
        for scene in batch:
            _check_reference(scene)
        yield batch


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


def _answers(planner: Any, requests: list[PlanRequest], is_batched: bool) -> list[Any]:
    if is_batched:
        return list(planner.predict_paths([request.to_scene() for request in requests]))
    if hasattr(planner, "predict_path"):
        return [planner.predict_path(requests[0].to_scene())]
    return [planner.plan(requests[0])]


def _row(scene: Scene, answer: Any, problem: str, is_line: bool) -> dict[str, Any]:
    if isinstance(answer, PlanResult) and answer.status != "ok":
        problem = f"the planner said {answer.status}"
    path = answer.predicted_path if isinstance(answer, PlannerOutput | PlanResult) else answer
    score = score_route(check_answer(path, scene, is_line), scene, ok=not problem)
    return {
        "task_id": scene.sample_id,
        "sample_id": scene.sample_id,
        "cluster_id": str(scene.metadata.get("cluster_id", "")),
        **task_row(Attempt(score, scene)),
        "problem": problem or score.check.problem,
        **scene_strata(scene),
    }
