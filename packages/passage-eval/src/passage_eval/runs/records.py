"""What a run stores before it is scored."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec
from msgspec import Meta, field

from evalcore.schemas import Hardware
from passage_eval.contracts import GraphSpec
from passage_eval.limits import MAX_PASSES
from passage_eval.runs.spec import RunSpec, Series
from passage_eval.runs.stored import Stored

Boundary = Literal["planner_process", "harness_round_trip", "unmeasured"]

OTHER_HARDWARE = "it was resumed on other hardware than it began on"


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
    moves: Annotated[str, Meta(pattern="^[0-7]+$")] | None = None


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
    """

    FORMAT: ClassVar[str] = "passage-eval/run"

    spec: RunSpec
    seed: int | None
    series: Series
    repeats: Annotated[int, Meta(ge=1, le=MAX_PASSES)]
    timing_boundary: Boundary
    hardware: Hardware
    graph: GraphSpec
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
