"""What scoring stores beside a run."""

from typing import Annotated, ClassVar, Self

import msgspec
import numpy as np
from msgspec import Meta

from evalcore.schemas import Hardware
from passage_eval.contracts import Floats
from passage_eval.limits import MAX_SIDE
from passage_eval.runs.records import Boundary
from passage_eval.runs.spec import Series
from passage_eval.runs.stored import Stored

FEW_TIMED_REQUESTS = 100
THUMBNAIL_SIDE = 128
WORST_KEPT = 12

_Side = Annotated[int, Meta(ge=2, le=THUMBNAIL_SIDE)]
_Index = Annotated[int, Meta(ge=0, lt=MAX_SIDE)]
_Cell = tuple[_Index, _Index]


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
