"""Generated car parks and their pictures. Their outlines are true by construction."""

from dataclasses import dataclass

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFilter
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from pavebench.geometry.arrays import Floats
from pavebench.geometry.polygons import Region

_GROUND_M = (72, 54)
_STALL_WIDTH_M, _STALL_DEPTH_M, _AISLE_M = 2.74, 5.5, 7.0
_GRASS, _ASPHALT, _PAINT = (92, 118, 72), (74, 76, 80), (205, 205, 200)


@dataclass(frozen=True, eq=False)
class Lot:
    """A car park in pixels. `pavement` is the `main` lot and a detached pad."""

    gsd: float
    size: tuple[int, int]
    main: BaseGeometry
    pavement: BaseGeometry
    scope: BaseGeometry
    stripes: BaseGeometry
    markers: Floats
    click: Floats


def generate_lot(gsd: float, rng: np.random.Generator) -> Lot:
    """Two rows of stalls between aisles, with an island at each end, turned a little."""
    stalls = int(rng.integers(7, 12))
    first = _AISLE_M + 3
    width, height = 2 * first + stalls * _STALL_WIDTH_M, 2 * (_AISLE_M + _STALL_DEPTH_M)
    top, bottom = _AISLE_M, height - _AISLE_M
    ends = (first - 1.7, width - first + 1.7)
    islands = [shapely.LineString([(x, top + 1), (x, bottom - 1)]).buffer(1.3, 2) for x in ends]
    islands.append(shapely.Point(3.5, rng.uniform(4, 10)).buffer(1.5, 2))
    drive_x = rng.uniform(2, width - 9)
    main = shapely.box(0, 0, width, height) | shapely.box(drive_x, height, drive_x + 7, height + 8)
    main -= shapely.union_all(islands)
    pad = shapely.box(width - 12, -8, width - 2, -3)
    lines = first + np.arange(stalls + 1) * _STALL_WIDTH_M
    stripes = shapely.MultiLineString([[(x, top), (x, bottom)] for x in lines])
    rows = (top + _STALL_DEPTH_M / 2, bottom - _STALL_DEPTH_M / 2)
    markers = shapely.MultiPoint([(x + _STALL_WIDTH_M / 2, y) for y in rows for x in lines[:-1]])
    angle = rng.uniform(-14, 14)

    def placed(shape: BaseGeometry) -> BaseGeometry:
        centred = affinity.translate(shape, -width / 2, -height / 2)
        turned = affinity.rotate(centred, angle, origin=(0, 0))
        return shapely.transform(turned, lambda xy: ((xy + np.array(_GROUND_M) / 2) / gsd).round(2))

    return Lot(
        gsd=gsd,
        size=(round(_GROUND_M[0] / gsd), round(_GROUND_M[1] / gsd)),
        main=placed(main),
        pavement=placed(main | pad),
        scope=placed(main & shapely.box(0, 0, width / 2, height)),
        stripes=placed(stripes),
        markers=shapely.get_coordinates(placed(markers)),
        click=shapely.get_coordinates(placed(shapely.Point(width / 3, 3)))[0],
    )


def painted(shape: BaseGeometry, size: tuple[int, int]) -> Image.Image:
    """A shape in white on black."""
    mask = Image.new("L", size)
    draw = ImageDraw.Draw(mask)
    for part in Region.of(shape).parts():
        for index, ring in enumerate(part.rings):
            draw.polygon(ring.ravel().tolist(), fill=0 if index else 255)
    return mask


def photograph(lot: Lot, rng: np.random.Generator) -> Image.Image:
    picture = Image.new("RGB", lot.size, _GRASS)
    picture.paste(_ASPHALT, mask=painted(lot.pavement, lot.size))
    draw = ImageDraw.Draw(picture)
    for stripe in shapely.get_parts(lot.stripes):
        draw.line(list(stripe.coords), fill=_PAINT, width=max(1, round(0.15 / lot.gsd)))
    grain = Image.fromarray(rng.integers(0, 256, (108, 144), np.uint8)).resize(lot.size)
    return Image.blend(picture, grain.convert("RGB"), 0.08).filter(ImageFilter.GaussianBlur(0.6))
