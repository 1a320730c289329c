"""A prediction as submitted, and the answers that it can hold."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from pavebench.errors import InputError
from pavebench.geometry.arrays import Floats
from pavebench.geometry.polygons import Region
from pavebench.geometry.runs import Runs
from pavebench.limits import MAX_OUTLINE_PIXELS

T = TypeVar("T")

EVERY_CASE = "*"
MISSING = "missing_prediction"
EMPTY_PREDICTION = "empty_prediction"
INVALID_POLYGON = "invalid_polygon"
INVALID_PREDICTION = "invalid_prediction"

_EXPLANATIONS = {
    "too_few_points": "a ring has fewer than 3 distinct points",
    "non_finite": "a coordinate is NaN or infinite",
    "outside_image": (
        "a vertex lies over 1 px outside the image; if one file covers several cases, "
        'give its line "caseId": "*"'
    ),
    "self_intersecting_boundary": "the boundary crosses or retraces itself",
    "self_intersecting_cutout": "a cutout crosses or retraces itself",
    "cutout_outside_boundary": "a cutout has a vertex outside the boundary",
    "cutout_crosses_boundary": "a cutout crosses or runs along the boundary",
    "overlapping_cutouts": "two cutouts overlap, nest or share an edge",
    "too_tangled": "too many of its edges cross or crowd together",
    "outline_too_long": f"its outline is over {MAX_OUTLINE_PIXELS:,} px long",
}


class Memo:
    """What is worked out once for a file that serves many cases, or the error that this raised."""

    def __init__(self) -> None:
        self._known: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            if key not in self._known:
                try:
                    self._known[key] = compute()
                except InputError as error:
                    self._known[key] = error
        if isinstance(self._known[key], InputError):
            raise self._known[key].with_traceback(None)
        return cast(T, self._known[key])


@dataclass(frozen=True)
class Prediction:
    """One line of a submission. The answer stays `text` until scored, which bounds memory.

    Attributes:
        site_wide: Whether it answers every case that its file covers.
        memo: Shared by all lines of the submission.
    """

    case_id: str
    task: str
    track: str | None
    latency_ms: float | None
    cost_usd: float | None
    uses_gold_geometry: bool
    app_valid: bool | None
    path: Path
    line: int
    text: str
    answer_file: Path | None
    latency_source: str | None
    site_wide: bool
    memo: Memo

    @property
    def where(self) -> str:
        return f"{self.path}: line {self.line}"


@dataclass(frozen=True)
class Failure:
    """No answer that can be scored. `code` becomes the row's `error`."""

    code: str
    detail: str


@dataclass(frozen=True, eq=False)
class InvalidPolygon:
    """Rings that break a rule, and the area that they describe once repaired, if any."""

    reason: str
    cutout_count: int
    repaired: Region | None
    advice: str = ""

    @property
    def failure(self) -> Failure:
        code = f"{INVALID_POLYGON}:{self.reason}"
        plain = self.reason == "too_few_points"  # the one fault that never had a reason attached
        return Failure(INVALID_POLYGON if plain else code, _EXPLANATIONS[self.reason] + self.advice)


@dataclass(frozen=True, eq=False)
class Stalls:
    """A count, and the centres in pixels of any stalls that were located."""

    count: int
    centres: Floats


NO_BOUNDARY = Failure(EMPTY_PREDICTION, "it has no boundary")

AreaAnswer = Region | Runs | InvalidPolygon | Failure
Answer = AreaAnswer | Stalls
