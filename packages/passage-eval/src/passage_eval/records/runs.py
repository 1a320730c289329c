"""What a run stores: its manifest, its requests and its scores."""

from typing import Annotated, Any, ClassVar, Literal, Self

import msgspec
import numpy as np
from msgspec import Meta, field

from evalcore.schemas import Hardware
from passage_eval.limits import MAX_PASSES, MAX_SIDE
from passage_eval.records import Floats, GraphSpec
from passage_eval.records.spec import RunSpec, Series
from passage_eval.records.stored import Stored

Boundary = Literal["planner_process", "harness_round_trip", "unmeasured"]

METRIC_CONTRACT = "passage-qualified-complete-v1"
OTHER_HARDWARE = "it was resumed on other hardware than it began on"
FEW_TIMED_REQUESTS = 100
THUMBNAIL_SIDE = 128
WORST_KEPT = 12

_Side = Annotated[int, Meta(ge=2, le=THUMBNAIL_SIDE)]
_Index = Annotated[int, Meta(ge=0, lt=MAX_SIDE)]
_Cell = tuple[_Index, _Index]


class QualifiedTask(msgspec.Struct, frozen=True, omit_defaults=True):
    """One task whose reference an exact search has confirmed.

    Attributes:
        label_hash: Digest of the route and cost that the dataset stores.
        cost: The exact search's cost, against which regret is measured.
        moves: The search's own route, where it replaces the stored one.
    """

    sample_id: str
    input_hash: str
    label_hash: str
    cost: float
    expansions: int
    moves: Annotated[str, Meta(pattern="^[0-9a-f]+$")] | None = None


class Qualification(Stored, frozen=True, kw_only=True):
    """A frozen cohort: its tasks, in order, and their references."""

    FORMAT: ClassVar[str] = "passage-eval/qualification"

    dataset_hash: str
    reference_identity: str
    tasks: list[QualifiedTask]


class Manifest(Stored, frozen=True, kw_only=True):
    """How one series of one seed was run.

    Attributes:
        hardware: Where the planner ran, which on a cluster is not where this was written.
        spec_hash: Digest of the spec as written, apart from where its data and results lie.
        procedure_id: Equal for all seeds and series of one planner under one spec.
        files: Digests of the series' other files; empty until its last request is saved.
        route_rule: How lines become routes, if the planner returns lines.
    """

    FORMAT: ClassVar[str] = "passage-eval/run"
    VERSION: ClassVar[int] = 2  # only for lines, and for rules that version 1.0 does not know

    spec: RunSpec
    seed: int | None
    series: Series
    repeats: Annotated[int, Meta(ge=1, le=MAX_PASSES)]
    timing_boundary: Boundary
    hardware: Hardware
    graph: GraphSpec
    has_friction: bool = False
    route_rule: str | None = None
    spec_hash: str
    dataset_hash: str
    reference_identity: str
    planner_hashes: dict[str, str]
    checkpoint_hashes: dict[str, str]
    evaluator_hash: str
    procedure_id: str
    notes: list[str] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    roster: list[str]
    input_hashes: list[str]


class RequestRecord(msgspec.Struct, frozen=True, kw_only=True):
    """One line of `requests.jsonl`.

    Attributes:
        reason: Why the request failed; empty if it did not.
        total_wall_ms: The complete request.
        candidate_wall_ms: The planner's own call, where the harness can tell.
        fresh_process: Whether it was the first request that its planner process met.
        route: Raw float64 cells, kept here only until the series ends.
    """

    sample_id: str
    repeat_index: int
    series: Series
    status: str
    reason: str
    route_hash: str
    recost: float | None
    connected_path: bool
    legal_path: bool
    total_wall_ms: float | None
    candidate_wall_ms: float | None
    fresh_process: bool
    parallel: bool
    planner_status: str | None
    stage: str
    stages_used: list[str]
    work: dict[str, float]
    stage_work: dict[str, dict[str, float]]
    charged_work: dict[str, float]
    precision: str
    diagnostics: dict[str, Any]
    stage_spans: dict[str, Any]
    resource_peaks: dict[str, Any]
    route: bytes | msgspec.UnsetType = msgspec.UNSET


class Latency(msgspec.Struct, frozen=True, kw_only=True):
    """Complete-request times over every request of a series, failures included."""

    p50_ms: float
    p95_ms: float
    p99_ms: float
    n_requests: int
    boundary: Boundary
    parallel: bool
    hardware: Hardware

    @classmethod
    def of(
        cls, times_ms: Floats, *, boundary: Boundary, parallel: bool, hardware: Hardware
    ) -> Self:
        p50, p95, p99 = np.percentile(times_ms, [50, 95, 99]).tolist()
        return cls(
            p50_ms=p50,
            p95_ms=p95,
            p99_ms=p99,
            n_requests=len(times_ms),
            boundary=boundary,
            parallel=parallel,
            hardware=hardware,
        )

    @property
    def label(self) -> str:
        timer = "in process" if self.boundary == "planner_process" else "by the harness"
        return f"timed {timer}, {'parallel' if self.parallel else 'serial'}"


class Failure(msgspec.Struct, frozen=True, kw_only=True):
    """Requests that failed alike, and the reason that the first of them gave."""

    status: str
    count: int
    sample_id: str
    reason: str


class SeriesScore(Stored, frozen=True, kw_only=True):
    """The scores of one series. `metrics` are of the quality repeat; counts are of all repeats."""

    FORMAT: ClassVar[str] = "passage-eval/metrics"

    metric_contract: str
    method_name: str
    seed: int | None
    series: Series
    quality_repeat_index: int
    metrics: dict[str, int | float | None]
    latency: Latency | None
    status_counts: dict[str, int]
    failures: list[Failure]
    routes_differing_between_repeats: int
    notes: list[str]


class Thumbnail(msgspec.Struct, frozen=True, kw_only=True):
    """Every `stride`-th cell of a scene: uint16 heights that span `relief_m`, and mask bits."""

    rows: _Side
    cols: _Side
    stride: Annotated[int, Meta(ge=1, le=MAX_SIDE)]
    cell_size_m: Annotated[float, Meta(gt=0)]
    relief_m: Annotated[float, Meta(ge=0)]
    heights: bytes
    obstacles: bytes

    def __post_init__(self) -> None:
        cells = self.rows * self.cols
        if (len(self.heights), len(self.obstacles)) != (2 * cells, -(-cells // 8)):
            raise ValueError("the thumbnail's arrays do not fit its shape")


class WorstRoute(msgspec.Struct, frozen=True, kw_only=True):
    """A bad route, with enough of its scene to draw it without the dataset."""

    sample_id: str
    seed: int | None
    status: str
    reason: str
    regret: float
    route: list[tuple[float, float]]
    reference: Annotated[list[_Cell], Meta(min_length=2)]
    terrain: Thumbnail


class WorstRoutes(Stored, frozen=True, kw_only=True):
    FORMAT: ClassVar[str] = "passage-eval/worst-routes"

    routes: list[WorstRoute]


class ScoreReceipt(Stored, frozen=True, kw_only=True):
    """Digests of a series' files as they were when it was scored."""

    FORMAT: ClassVar[str] = "passage-eval/score-receipt"

    metric_contract: str
    files: dict[str, str]
