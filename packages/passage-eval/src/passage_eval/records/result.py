"""What a planner answers, and the work that it is charged."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from passage_eval.records.grids import is_amount

STATUSES = (
    "ok",
    "no_path",
    "invalid_path",
    "budget_exhausted",
    "timeout",
    "oom",
    "runtime_error",
    "cancelled",
)
STAGES = ("primary", "repair", "fallback")
COUNTERS = ("expansions", "queue_operations", "live_states")

_PEAKS = ("live_states", "memory_bytes")


@dataclass(frozen=True, eq=False)
class PlanResult:
    """A planner's answer. The harness judges the route itself, so any `path` is accepted here.

    Attributes:
        path: `(row, col)` cells from start to goal.
        status: `ok`, `no_path`, `invalid_path`, `budget_exhausted`, `timeout`, `oom`,
            `runtime_error` or `cancelled`.
        stage: Which stage produced the route: `primary`, `repair` or `fallback`.
        work: Counters for the whole request: `expansions`, `queue_operations`, `live_states`.
            One that is absent is unknown, not zero.
        stage_work: The same counters, by stage.
    """

    path: Any
    status: str = "ok"
    stage: str = "primary"
    work: dict[str, float] = field(default_factory=dict)
    stage_work: dict[str, dict[str, float]] = field(default_factory=dict)
    precision: str = "unspecified"
    diagnostics: dict[str, Any] = field(default_factory=dict)
    stage_spans: dict[str, Any] = field(default_factory=dict)
    resource_peaks: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_choice("status", self.status, STATUSES)
        _check_choice("stage", self.stage, STAGES)
        for name in ("stage_work", "diagnostics", "stage_spans", "resource_peaks"):
            _check_mapping(name, getattr(self, name))
        _check_counters("work", self.work)
        for stage, counters in self.stage_work.items():
            _check_choice("a key of stage_work", stage, STAGES)
            _check_counters(f"stage_work[{stage!r}]", counters)

    @property
    def predicted_path(self) -> Any:
        """`path`, under the name that it has in a `PlannerOutput`."""
        return self.path

    def charged_work(self) -> dict[str, float]:
        """Each counter's total or the sum over its stages, whichever is larger.

        `live_states` and `memory_bytes` are peaks, so their stages are not summed.

        >>> stages = {"primary": {"expansions": 7}, "repair": {"expansions": 5}}
        >>> PlanResult([], work={"expansions": 9}, stage_work=stages).charged_work()
        {'expansions': 12}
        """
        charged = dict(self.work)
        for name in sorted({name for counters in self.stage_work.values() for name in counters}):
            by_stage = [counters.get(name, 0) for counters in self.stage_work.values()]
            staged = max(by_stage) if name in _PEAKS else sum(by_stage)
            charged[name] = max(charged.get(name, 0), staged)
        return charged


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; got {value!r}")


def _check_mapping(name: str, value: object) -> None:
    if not isinstance(value, Mapping):
        raise ValueError(f"{name} must be a dict; got {type(value).__name__}")


def _check_counters(name: str, counters: Mapping[str, float]) -> None:
    _check_mapping(name, counters)
    for counter, value in counters.items():
        if not (isinstance(counter, str) and is_amount(value)):
            raise ValueError(f"{name}[{counter!r}] must be finite and at least 0; got {value!r}")
