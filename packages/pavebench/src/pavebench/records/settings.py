"""The benchmark's vocabulary, and the choices that a user declares."""

import math
from enum import StrEnum
from typing import Annotated

import msgspec

from pavebench.errors import InputError
from pavebench.limits import MAX_RESAMPLES


class Track(StrEnum):
    """A kind of system. Different tracks are never ranked together."""

    PURE_SEGMENTATION = "pure_segmentation"
    VLM_POLYGON = "vlm_polygon"
    IMAGE_GENERATION_MASK = "image_generation_mask"
    HYBRID_PRODUCTION = "hybrid_production"


class Task(StrEnum):
    """What is asked of a case. Any other name is scored like `semantic_mask`."""

    SEMANTIC_MASK = "semantic_mask"
    CLICK_CONNECTED_POLYGON = "click_connected_polygon"
    SCOPE_POLYGON = "scope_polygon"
    STALL_COUNT = "stall_count"


class CoordinateSpace(StrEnum):
    """The unit of a point. The normalized spaces span the image from 0 to 1 or to 1000."""

    IMAGE_PIXELS = "image_pixels"
    GEOGRAPHIC_WGS84 = "geographic_wgs84"
    NORMALIZED_1 = "normalized_1"
    NORMALIZED_1000 = "normalized_1000"


class AxisOrder(StrEnum):
    """Which number of a point comes first. Longitude and easting are x."""

    XY = "xy"
    YX = "yx"


class Conventions(msgspec.Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """How a system writes its answers. None means undeclared.

    A prediction's own keys (`coordinateSpace`, `classId` and so on) override these.

    Attributes:
        coordinate_space: The unit of points.
        axis_order: Whether points are x,y or y,x.
        crs: The map projection of points, as `EPSG:26916`, WKT or a PROJ string.
        resize: Stretch a mask of another size onto the image, by nearest neighbour.
        class_id: The value, palette index or channel of a mask that means pavement.
        threshold: The lowest value that means pavement. For a mask stored as integers, a
            threshold between 0 and 1 is a share of white.
    """

    coordinate_space: CoordinateSpace | None = None
    axis_order: AxisOrder | None = None
    crs: str | None = None
    resize: bool | None = None
    class_id: Annotated[int, msgspec.Meta(ge=0, le=65535)] | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"the threshold must be a finite number, not {self.threshold}")
        if self.class_id is not None and self.class_id < 0:
            raise InputError(f"the class id must be 0 or more, not {self.class_id}")
        if self.coordinate_space not in (None, *CoordinateSpace):
            raise InputError(f"the coordinate space must be one of {', '.join(CoordinateSpace)}")
        if self.axis_order not in (None, *AxisOrder):
            raise InputError("the axis order must be xy or yx")


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that can move a score. A report records it.

    Attributes:
        repair: Score an invalid polygon's repaired shape instead of failing it. Forfeits the badge.
        edge_tolerance_m: How near the other outline an edge must lie to count in the F-score.
        conventions: How predictions that declare nothing themselves are read.
    """

    repair: bool = False
    edge_tolerance_m: float = 0.5
    conventions: Conventions = Conventions()

    def __post_init__(self) -> None:
        if not 0 < self.edge_tolerance_m < math.inf:
            raise InputError(f"the edge tolerance must be above 0 m, not {self.edge_tolerance_m}")


class Resampling(msgspec.Struct, frozen=True, kw_only=True):
    """How intervals are made.

    Attributes:
        confidence: The level of each interval.
        resamples: Accepted and recorded, but no present method draws resamples.
        seed: Deals more than 200 cases or sites into folds, for the pooled scores.
    """

    confidence: float = 0.95
    resamples: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise InputError(f"the confidence must lie between 0 and 1, not {self.confidence}")
        if not 100 <= self.resamples <= MAX_RESAMPLES:
            raise InputError(f"resamples must be 100 to {MAX_RESAMPLES:,}, not {self.resamples}")
        if self.seed < 0:
            raise InputError(f"the seed must be 0 or more, not {self.seed}")


DEFAULT_CONVENTIONS = Conventions()
DEFAULT_SETTINGS = Settings()
DEFAULT_RESAMPLING = Resampling()
