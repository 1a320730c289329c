"""Which gold islands an answer found, and which islands pair up."""

from dataclasses import dataclass

import numpy as np
import shapely

from pavebench.geometry.arrays import Flags, Floats, Indices, Shapes
from pavebench.geometry.polygons import ring_edges
from pavebench.geometry.runs import Runs, paint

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
