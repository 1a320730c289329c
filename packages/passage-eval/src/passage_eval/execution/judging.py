"""From how a request ended to its terminal status and its record."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from passage_eval.io.privacy import without_folders
from passage_eval.io.request_log import route_hash
from passage_eval.planners.process import Outcome
from passage_eval.records import STAGES, BudgetSpec, PlanResult, Task
from passage_eval.records.runs import RequestRecord
from passage_eval.records.spec import ControlSpec, Series
from passage_eval.scoring import RouteCheck, check_route, route_array, route_cost

_FORBIDDEN_STAGES = {
    "direct": ("repair", "fallback"),
    "bounded_repair": ("fallback",),
    "prediction_free": ("fallback",),
}
_MALFORMED_ROUTE = np.full((1, 2), math.nan)
_REASON_CHARACTERS = 500


@dataclass(frozen=True)
class Judge:
    """The rules of one pass over the cohort."""

    budget: BudgetSpec
    control: ControlSpec | None = None
    series: Series = "warm"
    repeat_index: int = 0
    parallel: bool = False
    has_lines: bool = False

    def record(self, scene: Task, outcome: Outcome) -> RequestRecord:
        result = outcome.result or PlanResult([])
        points = route_array(result.path)
        check = check_answer(result.path if points is None else points, scene, self.has_lines)
        route = (_MALFORMED_ROUTE if points is None else points).astype("<f8").tobytes()
        status, reason = self._terminal_status(outcome, result, check)
        return RequestRecord(
            sample_id=scene.sample_id,
            repeat_index=self.repeat_index,
            series=self.series,
            status=status,
            reason=without_folders(reason[:_REASON_CHARACTERS]),
            route_hash=route_hash(route),
            recost=None if check.cells is None else route_cost(check.cells, scene),
            connected_path=check.connected,
            legal_path=check.valid,
            total_wall_ms=outcome.total_wall_ms,
            candidate_wall_ms=outcome.candidate_wall_ms,
            fresh_process=outcome.fresh_process,
            parallel=self.parallel,
            planner_status=result.status if outcome.result else None,
            stage=result.stage,
            stages_used=_stages_used(result),
            work=result.work,
            stage_work=result.stage_work,
            charged_work=result.charged_work(),
            precision=str(result.precision),
            diagnostics=result.diagnostics,
            stage_spans=result.stage_spans,
            resource_peaks=result.resource_peaks,
            route=route,
        )

    def _terminal_status(
        self, outcome: Outcome, result: PlanResult, check: RouteCheck
    ) -> tuple[str, str]:
        status, reason = self._status_in_time(outcome, result, check)
        limit, elapsed = self.budget.wall_time_ms, outcome.total_wall_ms
        if limit is None or elapsed is None or elapsed <= limit or status == "timeout":
            return status, reason
        late = f"it took {elapsed:.1f} ms of the {limit:g} allowed"
        return "timeout", f"{late}; {reason}" if reason else late

    def _status_in_time(
        self, outcome: Outcome, result: PlanResult, check: RouteCheck
    ) -> tuple[str, str]:
        variant = (self.control and self.control.variant) or ""
        for stage in _FORBIDDEN_STAGES.get(variant, ()):
            if stage in _stages_used(result):
                return "runtime_error", f"the control {variant} allows no {stage} stage"
        if outcome.status != "ok":
            return outcome.status, outcome.reason or f"the planner reported {outcome.status}"
        if not check.valid:
            return "no_path" if check.empty else "invalid_path", check.problem
        charged, limits = result.charged_work(), self.budget.counter_limits()
        for counter, limit in limits.items():
            if charged.get(counter, 0) > limit:
                return "budget_exhausted", f"{charged[counter]:.0f} {counter} of {limit} allowed"
        if missing := [counter for counter in limits if counter not in charged]:
            return "runtime_error", f"the budget limits {missing[0]}, which was not reported"
        return "ok", ""


def check_answer(path: Any, task: Task, is_line: bool) -> RouteCheck:
    if not is_line:
        return check_route(path, task)
    from passage_eval.search.polylines import check_line  # late: it loads numba

    return check_line(path, task)


def _stages_used(result: PlanResult) -> list[str]:
    return [
        stage
        for stage in STAGES
        if stage == result.stage or any(result.stage_work.get(stage, {}).values())
    ]
