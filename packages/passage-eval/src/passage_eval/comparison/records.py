"""A comparison as it is stored. It holds all that a report shows."""

from typing import Annotated, ClassVar, Literal

import msgspec
from msgspec import Meta

from evalcore.schemas import Check, Estimate
from passage_eval.records.runs import Failure, Latency, WorstRoute
from passage_eval.records.stored import Stored
from passage_eval.scoring.metrics import PRIMARY_METRICS

IntervalStatus = Literal["estimated", "unknown_geographic_blocks", "insufficient_blocks", "empty"]


class CohortSummary(msgspec.Struct, frozen=True, kw_only=True):
    n_tasks: int
    n_blocks: int | None
    resolution: int
    split: str
    task_variant: str
    cost_model: str
    cost_weight: float
    dataset_hash: str
    reference_identity: str
    metric_contract: str
    vehicle: str = ""


class Stratum(msgspec.Struct, frozen=True, kw_only=True):
    """One joint bin of the strata spec, with each value averaged over seeds."""

    bins: dict[str, str]
    n_tasks: int
    cost_regret_median: float
    cost_regret_p90: float
    legal_route_rate: float
    latency_p50_ms: float | None


class PlannerSummary(msgspec.Struct, frozen=True, kw_only=True):
    """One run. Metrics are means over its seeds; counts are sums over its seeds and repeats."""

    name: str
    seeds: list[int]
    procedure_id: str
    component_control: str | None
    budget: dict[str, int | float]
    metrics: dict[str, Estimate]
    n_samples: int
    n_path_valid: list[int]
    latency: Latency | None
    status_counts: dict[str, int]
    failures: list[Failure]
    routes_differing_between_repeats: int | None
    strata: list[Stratum]
    worst: list[WorstRoute]

    def __post_init__(self) -> None:
        if missing := [name for name, _, _ in PRIMARY_METRICS if name not in self.metrics]:
            raise ValueError(f"metrics lacks {', '.join(missing)}")


class Contrast(msgspec.Struct, frozen=True, kw_only=True):
    """A minus B, outside the six-metric family, so with no test."""

    status: IntervalStatus
    difference: Estimate


class MetricVerdict(msgspec.Struct, frozen=True, kw_only=True):
    """One primary metric. `n_a` and `n_b` count the values behind each side."""

    difference: Estimate
    per_seed: dict[str, Estimate]
    n_a: int
    n_b: int
    p_value: float | None
    p_adjusted: float | None
    rejected: bool
    vote: Literal["win_a", "win_b", "tie"]


class Pair(msgspec.Struct, frozen=True, kw_only=True):
    """Two planners, of which A is the baseline.

    Attributes:
        decision: That of PASSAGE's protocol; None where there are not two blocks to resample.
        checks: The seed-aware verdict. A comparison that version 1.0 saved has none.
        changes: A's route and B's, on tasks where the two differ most.
    """

    a: str
    b: str
    decision: str | None
    sentence: str
    inference_status: str
    paired_test: str | None
    test_assumptions: str | None
    metrics: dict[str, MetricVerdict]
    contrasts: dict[str, Contrast]
    notes: list[str]
    checks: list[Check] = []
    changes: list[tuple[WorstRoute, WorstRoute]] = []


class Cases(msgspec.Struct, frozen=True, kw_only=True):
    """Every task. Each planner has its `status`, and its values over the seeds that succeeded."""

    sample_id: list[str]
    block: list[str]
    planners: list[dict[str, list[str | float | None]]]

    def __post_init__(self) -> None:
        lengths = {len(column) for each in self.planners for column in each.values()}
        if lengths | {len(self.block)} != {len(self.sample_id)}:
            raise ValueError("each column of cases needs one value per task")
        for each in self.planners:
            results = zip(each.get("status", ["ok"]), each.get("regret", [None]), strict=True)
            if any(status == "ok" and not isinstance(regret, float) for status, regret in results):
                raise ValueError("each task that succeeded needs its regret")


class Comparison(Stored, frozen=True, kw_only=True):
    FORMAT: ClassVar[str] = "passage-eval/comparison"

    confidence: Annotated[float, Meta(gt=0, lt=1)]
    cohort: CohortSummary
    planners: Annotated[list[PlannerSummary], Meta(min_length=1)]
    pairs: list[Pair]
    notes: list[str]
    passed: bool = True
    warnings: list[str] = msgspec.field(default_factory=list)
    cases: Cases | None = None
