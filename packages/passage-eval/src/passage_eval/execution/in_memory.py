"""Timed requests that are run in this process and kept in memory, as PASSAGE's guides do."""

import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np

from passage_eval.errors import InputError
from passage_eval.execution.judging import Judge
from passage_eval.execution.qualification import Unqualified, confirm_reference
from passage_eval.io.dataset import scene_fingerprint
from passage_eval.io.predictions import PerSampleArrays
from passage_eval.planners.loading import as_plan, attempt
from passage_eval.planners.process import Outcome
from passage_eval.pooling.tally import repeat_metrics, request_row, stored_columns
from passage_eval.pooling.totals import as_columns
from passage_eval.records import Floats, PlanRequest, Scene
from passage_eval.records.runs import METRIC_CONTRACT, RequestRecord
from passage_eval.records.spec import Series
from passage_eval.scoring import scene_strata, score_route

_UNQUALIFIED_CONTRACT = "passage-stored-diagnostic-v1"


@dataclass(frozen=True)
class RunArtifact:
    """A run that is held in memory.

    Attributes:
        records: Dicts like the lines of `requests.jsonl`: all tasks of repeat 0, then of repeat 1.
        paths: The routes, in the same order.
        manifest: The given dict, with `roster`, `repeats`, `quality_repeat_index` and `series`.
    """

    records: list[dict[str, Any]]
    paths: list[Floats]
    manifest: dict[str, Any]
    _inputs: dict[str, str] = field(default_factory=dict, repr=False)


def run_in_memory(
    planner: Any,
    requests: Iterable[PlanRequest],
    *,
    repeats: int = 1,
    manifest: Mapping[str, Any] | None = None,
    clock: Callable[[], float] = time.perf_counter,
    synchronize: Callable[[], object] | None = None,
    quality_repeat_index: int = 0,
    series: Series = "warm",
) -> RunArtifact:
    plan, tasks, wait = (
        as_plan(planner, "request", {}),
        list(requests),
        synchronize or (lambda: None),
    )
    inputs = {task.sample_id: scene_fingerprint(task) for task in tasks}
    if not 0 < len(inputs) == len(tasks):
        raise ValueError("need one or more requests, each with its own sample_id")
    if not 0 <= quality_repeat_index < repeats or series not in ("cold", "warmup", "warm"):
        raise ValueError(
            "need 0 <= quality_repeat_index < repeats, and a series: cold, warmup or warm"
        )
    records, paths = [], []
    for repeat in range(repeats):
        for task in tasks:
            wait()
            began, limit = clock(), task.budget.wall_time_ms
            copy = task.candidate_copy(
                deadline_monotonic=None if limit is None else began + limit / 1000
            )
            called = clock()
            result, reason = attempt(plan, copy)
            if reason.startswith("KeyboardInterrupt"):  # in this process, it is the user's Ctrl-C
                raise KeyboardInterrupt
            wait()
            ended = clock()
            outcome = Outcome(
                result, result.status, reason, (ended - began) * 1000, (ended - called) * 1000
            )
            record = msgspec.structs.asdict(
                Judge(task.budget, None, series, repeat).record(task, outcome)
            )
            paths.append(np.frombuffer(record.pop("route"), "<f8").reshape(-1, 2).copy())
            records.append(record)
    facts = {"repeats": repeats, "quality_repeat_index": quality_repeat_index, "series": series}
    return RunArtifact(
        records, paths, {**(manifest or {}), "roster": list(inputs), **facts}, inputs
    )


def score_in_memory(
    artifact: RunArtifact,
    scenes: Iterable[Scene],
    *,
    reference_store: object = None,
    require_qualified_reference: bool = True,
) -> tuple[dict[str, float | None], PerSampleArrays]:
    given = list(scenes)
    if sorted((s.sample_id, scene_fingerprint(s)) for s in given) != sorted(
        artifact._inputs.items()
    ):
        raise InputError("the scenes are not the tasks that were run: their ids or inputs differ")
    tasks = {}
    for scene in given:
        try:
            cost = confirm_reference(scene)[0] if require_qualified_reference else scene.oracle_cost
        except Unqualified as error:
            raise InputError(f"sample {scene.sample_id}: {error}") from error
        tasks[scene.sample_id] = scene, scene_strata(scene), cost
    rows = []
    for fields, route in zip(artifact.records, artifact.paths, strict=True):
        record = RequestRecord(**fields)
        scene, strata, cost = tasks[record.sample_id]
        score = score_route(route, scene, reference_cost=cost, ok=record.status == "ok")
        rows.append(request_row(scene, strata, record, score, timed=True))
    ids = np.array([record["sample_id"] for record in artifact.records])
    blocks = [tasks[each][0].metadata.get("cluster_id") for each in ids.tolist()]
    named = np.array(["" if block is None else str(block) for block in blocks])
    columns, repeat = as_columns(rows), artifact.manifest["quality_repeat_index"]
    arrays = PerSampleArrays(stored_columns(columns, ids, named, repeat), task_id=ids)
    arrays["reference_qualified"] &= require_qualified_reference
    arrays["metric_contract"] = np.array(
        METRIC_CONTRACT if require_qualified_reference else _UNQUALIFIED_CONTRACT
    )
    return repeat_metrics(columns, repeat), arrays
