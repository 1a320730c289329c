"""Ground that counts in no metric."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from pavebench.geometry.arrays import Flags, Floats, Shapes
from pavebench.geometry.polygons import Region, without
from pavebench.geometry.runs import Runs

TOUCHING = 1e-6
"""The distance in pixels within which an edge or an island touches ignored ground."""


@dataclass(frozen=True, eq=False)
class Ignored:
    """The ignored part of a `width` × `height` image: exact for polygons, and pixels for masks."""

    region: Region
    width: int
    height: int

    @cached_property
    def pixels(self) -> Runs:
        return Runs.painted(self.region.outline, self.width, self.height)

    @cached_property
    def area(self) -> float:
        return (self.region.shape & shapely.box(0, 0, self.width, self.height)).area

    def taken_from(self, region: Region) -> Region:
        return Region.of(without(region.shape, self.region.shape))

    def holds(self, points: Floats) -> Flags:
        return self.touches(np.asarray(shapely.points(points)))

    def touches(self, shapes: Shapes) -> Flags:
        found = shapely.STRtree(shapes).query(self.region.shape, "dwithin", distance=TOUCHING)
        return np.isin(np.arange(len(shapes)), found)
