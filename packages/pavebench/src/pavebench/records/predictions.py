"""A prediction as submitted, and the answers that it can hold."""

from dataclasses import dataclass
from pathlib import Path

from pavebench.geometry.arrays import Floats
from pavebench.geometry.polygons import Region
from pavebench.geometry.runs import Runs
from pavebench.limits import MAX_OUTLINE_PIXELS

MISSING = "missing_prediction"
EMPTY_PREDICTION = "empty_prediction"
INVALID_POLYGON = "invalid_polygon"
INVALID_PREDICTION = "invalid_prediction"

_EXPLANATIONS = {
    "too_few_points": "a ring has fewer than 3 distinct points",
    "non_finite": "a coordinate is NaN or infinite",
    "outside_image": "a vertex lies over 1 px outside the image",
    "self_intersecting_boundary": "the boundary crosses or retraces itself",
    "self_intersecting_cutout": "a cutout crosses or retraces itself",
    "cutout_outside_boundary": "a cutout has a vertex outside the boundary",
    "cutout_crosses_boundary": "a cutout crosses or runs along the boundary",
    "overlapping_cutouts": "two cutouts overlap, nest or share an edge",
    "too_tangled": "too many of its edges cross or crowd together",
    "outline_too_long": f"its outline is over {MAX_OUTLINE_PIXELS:,} px long",
}


@dataclass(frozen=True)
class Prediction:
    """One line of a submission. The answer stays `text` until scored, which bounds memory."""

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

    @property
    def failure(self) -> Failure:
        code = f"{INVALID_POLYGON}:{self.reason}"
        plain = self.reason == "too_few_points"  # the one fault that never had a reason attached
        return Failure(INVALID_POLYGON if plain else code, _EXPLANATIONS[self.reason])


@dataclass(frozen=True, eq=False)
class Stalls:
    """A count, and the centres in pixels of any stalls that were located."""

    count: int
    centres: Floats


NO_BOUNDARY = Failure(EMPTY_PREDICTION, "it has no boundary")

AreaAnswer = Region | Runs | InvalidPolygon | Failure
Answer = AreaAnswer | Stalls
