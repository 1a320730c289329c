"""Which gold islands an answer found, and which islands pair up."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from pavebench.geometry.arrays import Flags, Floats, Indices, Shapes
from pavebench.geometry.polygons import Region, ring_edges
from pavebench.geometry.runs import Runs, paint
from pavebench.records.cases import Case

_HALF = 0.5 - 1e-12  # exactly half must count, however it was rounded


@dataclass(frozen=True, eq=False)
class IslandOverlap:
    """The size of every island, and the area that each overlapping pair shares."""

    gold_sizes: Floats
    predicted_sizes: Floats
    gold_index: Indices
    predicted_index: Indices
    shared: Floats

    def found(self) -> Flags:
        """For each gold island, whether predicted islands together cover at least half of it."""
        covered = np.bincount(self.gold_index, self.shared, len(self.gold_sizes))
        return np.asarray((covered > 0) & (covered >= _HALF * self.gold_sizes))

    def matches(self) -> dict[int, int]:
        """The predicted partner of each gold island that has one, at an IoU of 0.5 or more."""
        both = self.gold_sizes[self.gold_index] + self.predicted_sizes[self.predicted_index]
        close = self.shared >= _HALF * (both - self.shared)
        # Islands of one side are disjoint, so a second partner needs a tie at exactly 0.5.
        gold, predicted = self.gold_index[close].tolist(), self.predicted_index[close].tolist()
        partners = dict(zip(predicted, gold, strict=True))
        return {gold: predicted for predicted, gold in partners.items()}


class Islands(NamedTuple):
    """The islands that count. Those of a mask are its holes, and the island of each run."""

    gold: Shapes
    predicted: Shapes | tuple[Runs, Indices]
    overlap: IslandOverlap


def compare_islands(case: Case, gold: Region, answer: Region | Runs, least_m2: float) -> Islands:
    """Leave out islands that are too small, or that reach ignored ground and so are not known."""
    side, ignored = case.meters_per_pixel, case.ignored
    least = least_m2 / side**2 * (1 - 1e-9) if side else 0

    def counted(islands: Shapes) -> Shapes:
        large = islands[shapely.area(islands) >= least] if least else islands
        return large[~ignored.touches(large)] if ignored else large

    true = counted(gold.islands)
    if isinstance(answer, Region):
        predicted = counted(answer.islands)
        return Islands(true, predicted, polygon_islands(true, predicted))
    holes, labels = answer.holes()
    if least or ignored:
        kept = _totals(labels, holes.lengths, 0) >= least
        if ignored:
            kept[labels[holes.overlaps(ignored.pixels.starts, ignored.pixels.stops)[1]]] = False
        holes, labels = holes.select(kept[labels]), (np.cumsum(kept) - 1)[labels[kept[labels]]]
    return Islands(true, (holes, labels), mask_islands(true, holes, labels))


def polygon_islands(gold: Shapes, predicted: Shapes) -> IslandOverlap:
    gold_index, predicted_index = shapely.STRtree(predicted).query(gold)
    shared = shapely.area(shapely.intersection(gold[gold_index], predicted[predicted_index]))
    sizes = shapely.area(gold), shapely.area(predicted)
    return IslandOverlap(*sizes, gold_index, predicted_index, shared)


def mask_islands(gold: Shapes, holes: Runs, labels: Indices) -> IslandOverlap:
    """Compare in pixels: a gold island is the pixels whose centres it holds."""
    rings, island = shapely.get_rings(gold, return_index=True)
    edges, ring = ring_edges(rings)
    starts, stops, owners = paint(edges, island[ring], holes)
    painted, run, lengths = holes.overlaps(starts, stops)
    hole_count = max(labels.max(initial=0) + 1, 1)
    pairs, pair = np.unique(owners[painted] * hole_count + labels[run], return_inverse=True)
    return IslandOverlap(
        _totals(owners, stops - starts, len(gold)),
        _totals(labels, holes.lengths, 0),
        *np.divmod(pairs, hole_count),
        _totals(pair, lengths, 0),
    )


def _totals(groups: Indices, lengths: Indices, count: int) -> Floats:
    return np.bincount(groups, lengths, count).astype(np.float64)
