"""Signs that a readable case does not mean what its author intended."""

import math
from collections.abc import Iterator, Sequence

from pavebench.io.coordinates import leaves_image
from pavebench.io.metadata import Metadata
from pavebench.records.cases import Case, Gold, gsd_tier


def case_doubts(metadata: Metadata, case: Case) -> Iterator[str]:
    yield from _imagery_doubts(metadata)
    yield from _scale_doubts(case)
    yield from _truth_doubts(case)


def _imagery_doubts(metadata: Metadata) -> Iterator[str]:
    if metadata.misregistered:
        yield (
            "imagery.bbox and imageSize differ in aspect, so the server widened the export and "
            "the outline probably misses its image; build the case again"
        )
    if provider := metadata.restricted_provider:
        yield f"its imagery names {provider}, which no public case may use; it counts for no badge"
    native, export = metadata.imagery.native_gsd_meters, metadata.meters_per_pixel
    if native and export and export > 1.01 * native and gsd_tier(export) != gsd_tier(native):
        yield f"it is tiered {gsd_tier(native)} by its source, but was exported at {export:.3g} m"


def _scale_doubts(case: Case) -> Iterator[str]:
    """Whether the pixel sizes that a case states agree with each other, and with its extent."""
    side, sides = case.meters_per_pixel, case.pixel_size_m
    if side is None or sides is None:
        return
    ground = case.georeference.ground_pixel() if case.georeference else None
    if ground and not _agree(side**2, ground.area):
        yield (
            f"it states {side:.4g} m a pixel, but its extent gives {ground.area**0.5:.4g} m on the "
            "ground; areas follow the stated size, which must not be in feet or Web Mercator units"
        )
    elif ground and not (_agree(sides[0], ground.x) and _agree(sides[1], ground.y)):
        yield (
            f"by its extent a pixel is {ground.x:.4g} by {ground.y:.4g} m; "
            "state that as imagery.pixelSizeMeters, or distances will be off"
        )
    elif ground and not _agree(ground.area, ground.x * ground.y, tolerance=0.001):
        yield "its pixels are skewed on the ground, so distances will be off; reproject it to UTM"
    elif not _agree(side**2, sides[0] * sides[1]):
        yield "imagery.pixelSizeMeters (used for distances) contradicts the resolution (for areas)"


def _agree(first: float, second: float, tolerance: float = 0.02) -> bool:
    return math.isclose(first, second, rel_tol=tolerance)


def _truth_doubts(case: Case) -> Iterator[str]:
    golds: Sequence[Gold] = [gold for gold in (case.pavement, case.scope) if gold]
    if any(leaves_image(gold.region.outline[:, :2], case) for gold in golds):
        yield "the outline leaves the image, so no polygon can match all of it"
    region = case.pavement.region
    if case.click and region.area and not region.covers(case.click):
        yield "the click is not on the gold pavement, so a perfect answer fails"
    if any(0 < gold.region.area < 1 for gold in golds):
        yield (
            "the outline covers under one pixel; if it is in degrees, the case needs "
            "coordinateSpace geographic_wgs84 and bounds"
        )
    if leaves_image(case.stalls.markers, case):
        yield "a stall marker lies outside the image"
