"""The benchmark's vocabulary, and the choices that a user declares."""

import math
import re
from enum import StrEnum

import msgspec
from msgspec.structs import force_setattr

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


class Padding(StrEnum):
    """Where an image sits in a mask that it was scaled evenly to fit: top left, or centre."""

    NONE = "none"
    END = "end"
    CENTRE = "centre"


def class_text(value: object) -> str:
    """Classes are compared as text, in which a whole number has no decimals.

    >>> [class_text(each) for each in (1.0, "1.0", "01", " road ", True, "#C8C8FF")]
    ['1', '1', '01', 'road', 'true', '#c8c8ff']
    """
    text = str(value).strip()
    if isinstance(value, bool) or re.fullmatch("#[0-9A-Fa-f]{6}", text):
        return text.lower()
    return whole[1] if (whole := re.fullmatch(r"(-?[0-9]+)\.0+", text)) else text


class Conventions(msgspec.Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """How a system writes its answers. None means undeclared.

    A prediction's own keys (`coordinateSpace`, `classId` and so on) override these.

    Attributes:
        coordinate_space: The unit of points.
        axis_order: Whether points are x,y or y,x.
        crs: The map projection of points, as `EPSG:26916`, WKT or a PROJ string.
        resize: Stretch a mask of another size onto the image, by nearest neighbour.
        class_id: The class that means pavement, or several. For a mask, a class is a value, a
            palette index, a channel or a colour `#rrggbb`. For a feature, it is an attribute's
            value.
        threshold: The lowest value that means pavement. For a mask stored as integers, a
            threshold between 0 and 1 is a share of white.
        class_field: The attribute that holds the class of a feature.
        padding: How the image was padded to the mask's size. `end` and `centre` imply `resize`.
        bridged_holes: Read an edge that a boundary walks both ways as a bridge to a hole.
    """

    coordinate_space: CoordinateSpace | None = None
    axis_order: AxisOrder | None = None
    crs: str | None = None
    resize: bool | None = None
    class_id: int | str | tuple[int | str, ...] | None = None
    threshold: float | None = None
    class_field: str | None = None
    padding: Padding | None = None
    bridged_holes: bool | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"the threshold must be a finite number, not {self.threshold}")
        ids = [
            int(each) if re.fullmatch("0|-?[1-9][0-9]{0,17}", each) else each
            for each in self.class_ids
        ]
        if any(isinstance(each, int) and each < 0 for each in ids):
            raise InputError(f"the class id must be 0 or more, not {', '.join(self.class_ids)}")
        force_setattr(self, "class_id", tuple(ids) if len(ids) > 1 else next(iter(ids), None))
        if self.padding not in (None, *Padding):
            raise InputError(f"the padding must be one of {', '.join(Padding)}")
        if self.coordinate_space not in (None, *CoordinateSpace):
            raise InputError(f"the coordinate space must be one of {', '.join(CoordinateSpace)}")
        if self.axis_order not in (None, *AxisOrder):
            raise InputError("the axis order must be xy or yx")

    @property
    def class_ids(self) -> tuple[str, ...]:
        """The declared classes, as text."""
        given = self.class_id if isinstance(self.class_id, tuple | list) else [self.class_id]
        return tuple(dict.fromkeys(class_text(each) for each in given if each is not None))


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Everything that can move a score. A report records it.

    Attributes:
        repair: Score an invalid polygon's repaired shape instead of failing it. Forfeits the badge.
        edge_tolerance_m: How near the other outline an edge must lie to count in the F-score.
        conventions: How predictions that declare nothing themselves are read.
        min_island_area_m2: Leave smaller islands out of the island counts. Forfeits the badge.
    """

    repair: bool = False
    edge_tolerance_m: float = 0.5
    conventions: Conventions = Conventions()
    min_island_area_m2: float = 0.0

    def __post_init__(self) -> None:
        if not 0 < self.edge_tolerance_m < math.inf:
            raise InputError(f"the edge tolerance must be above 0 m, not {self.edge_tolerance_m}")
        if not 0 <= self.min_island_area_m2 < math.inf:
            raise InputError(
                f"the least island area must be 0 or more, not {self.min_island_area_m2}"
            )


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
