"""A dataset in memory. All geometry is in pixels, whatever the files held."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from pavebench.errors import InputError
from pavebench.geometry.arrays import Floats, Point
from pavebench.geometry.grid import Georeference, Grid
from pavebench.geometry.ignored import Ignored
from pavebench.geometry.polygons import PolygonRings, Region
from pavebench.records.settings import Task

ReviewStatus = Literal["reviewed_gold", "reviewed_private", "guide", "unlabelled"]
REVIEWED = ("reviewed_gold", "reviewed_private")
GSD_TIERS = ("<=8cm", "8-15cm", ">15cm", "unknown")
SQUARE_FEET_PER_SQUARE_METRE = 10.76391041671


def gsd_tier(metres: float | None) -> str:
    """The resolution class of a ground sample distance.

    >>> gsd_tier(0.08), gsd_tier(0.1524), gsd_tier(None)
    ('<=8cm', '>15cm', 'unknown')
    """
    if metres is None:
        return "unknown"
    return "<=8cm" if metres <= 0.08 else "8-15cm" if metres <= 0.15 else ">15cm"


@dataclass(frozen=True, eq=False)
class Gold:
    """A true area. `written` keeps the file's own rings, if they are one part and valid."""

    region: Region
    written: PolygonRings | None = None


class Target(NamedTuple):
    """What one area task expects: this area, holding this click."""

    gold: Gold
    click: Point | None


@dataclass(frozen=True, eq=False)
class StallGold:
    count: int | None
    markers: Floats
    match_radius_m: float


@dataclass(frozen=True, eq=False)
class Case:
    """One image's truth. Get one from `load_case` or `load_manifest`.

    Attributes:
        case_id: The name that predictions refer to.
        width: The image's width in pixels.
        height: The image's height in pixels.
        tasks: The tasks that the manifest lists for it.
        click: The pixel position that picks the pavement of `click_connected_polygon`.
        meters_per_pixel: The side of a square with one pixel's ground area.
        review_status: `reviewed_gold`, `reviewed_private`, `guide` or `unlabelled`.
        image_path: The aerial image, if the dataset names one.
        site: The place that it shares with other cases. Intervals treat a site as one unit.
        ignored: Ground that counts in no metric. It is already taken from the gold and the stalls.
    """

    case_id: str
    width: int
    height: int
    tasks: tuple[str, ...]
    split: str
    click: Point | None
    meters_per_pixel: float | None
    gsd_meters: float | None
    review_status: ReviewStatus
    image_path: Path | None
    pixel_size_m: tuple[float, float] | None
    georeference: Georeference | None
    pavement: Gold
    scope: Gold | None
    stalls: StallGold
    site: str | None = None
    ignored: Ignored | None = None

    @property
    def grid(self) -> Grid:
        return Grid(self.width, self.height, self.georeference)

    @property
    def counted_click(self) -> Point | None:
        """The click, unless it is on ignored ground."""
        waived = self.click and self.ignored and self.ignored.region.covers(self.click)
        return None if waived else self.click

    def square_feet(self, pixels: float) -> float | None:
        """An area in pixels as square feet of ground; None if the pixel size is unknown."""
        if self.meters_per_pixel is None:
            return None
        return pixels * self.meters_per_pixel**2 * SQUARE_FEET_PER_SQUARE_METRE


def target_of(case: Case, task: str) -> Target:
    """The gold area of a task, and the click that an answer must hold."""
    click, region = case.counted_click, case.pavement.region
    if task == Task.SCOPE_POLYGON and case.scope is not None:
        return Target(case.scope, click if click and case.scope.region.covers(click) else None)
    if not region.area or click != case.click:
        return Target(case.pavement, None)
    if task != Task.CLICK_CONNECTED_POLYGON or case.pavement.written or len(region.polygons) == 1:
        return Target(case.pavement, click)
    if click and (part := region.part_at(click)):
        return Target(Gold(part), click)
    raise InputError(
        f"case {case.case_id}: its gold has {len(region.polygons)} parts and no click on one; "
        f"{task} needs that click"
    )
