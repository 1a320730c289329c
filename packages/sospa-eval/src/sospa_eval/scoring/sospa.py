"""Matching lines by SOSPA cost.

Lines are assigned on lower bounds of their costs. The chosen pairs are then aligned exactly, and
the assignment is repeated until it chooses only exact pairs. No other pair can be cheaper than its
bound, so that assignment is also the best one for the exact costs.
"""

from typing import NamedTuple

import numpy as np

from sospa_eval._arrays import Flags, Floats, Ints
from sospa_eval.scoring.alignment import align, bound_gains
from sospa_eval.scoring.assignment import assign_groups
from sospa_eval.scoring.candidates import Candidates, first_claims
from sospa_eval.scoring.resampling import Polylines
from sospa_eval.types import MetricsConfig, MetricsNormType, divisor, mismatch_cost


class SospaMatches(NamedTuple):
    """`(predictions, cut-offs)` arrays; where `truth` is −1, the others are 0 and `scaling` 1.

    Attributes:
        paired: The number of point pairs.
        distance: Their summed distance.
        cost: The normalised SOSPA cost.
        scaling: What turns `distance` into its part of `cost`.
    """

    truth: Ints
    paired: Ints
    distance: Floats
    cost: Floats
    scaling: Floats


class _Pairs:
    """Pairs of lines with their costs: lower bounds at first, exact once refined."""

    def __init__(
        self,
        preds: Polylines,
        truth: Polylines,
        candidates: Candidates,
        cutoffs: Floats,
        config: MetricsConfig,
        directed: bool,
    ) -> None:
        self._directed = directed
        self._lines, self.cutoffs, self.norm = (preds, truth), cutoffs, config.norm
        # Unnormalised, a short line far away can be a greedy prediction's cheapest.
        keep_all = not (config.use_optimal_assignment or config.norm.is_unit_bounded())
        self.pred, self.truth, bounds = bound_gains(
            preds, truth, candidates, cutoffs.max(), keep_all
        )
        self.points = (preds.sizes() - preds.closed)[self.pred]
        self.points += (truth.sizes() - truth.closed)[self.truth]
        self.gain = bounds[:, None] * cutoffs
        self.paired = np.zeros(self.gain.shape, np.int64)
        self.cost = self._cost(slice(None))
        self.is_bound = bounds > 0

    def refine(self, wanted: Flags) -> Ints:
        """Make exact the pairs that any cut-off wants; return those that were not yet."""
        pairs = np.unique(np.flatnonzero(wanted) // len(self.cutoffs))
        pairs = pairs[self.is_bound[pairs]]
        self.gain[pairs], self.paired[pairs] = align(
            *self._lines, self.pred[pairs], self.truth[pairs], self.cutoffs, self._directed
        )
        self.cost[pairs] = self._cost(pairs)
        self.is_bound[pairs] = False
        return pairs

    def _cost(self, pairs: Ints | slice) -> Floats:
        unpaired = self.points[pairs, None] * (self.cutoffs / 2)
        raw = np.maximum(unpaired - self.gain[pairs], 0)
        return np.asarray(raw / divisor(self.norm, unpaired, raw))


def match_by_sospa(
    preds: Polylines,
    scores: Floats,
    truth: Polylines,
    candidates: Candidates,
    cutoffs: Floats,
    config: MetricsConfig,
    directed: bool = False,
) -> SospaMatches:
    pairs = _Pairs(preds, truth, candidates, cutoffs, config, directed)
    if not len(pairs.pred):
        chosen = np.zeros(pairs.cost.shape, bool)
    elif config.use_optimal_assignment:
        chosen = _optimal(pairs, scores, candidates)
    else:
        chosen = _greedy(pairs, scores)

    pair, column = np.nonzero(chosen)
    cell, shape = (pairs.pred[pair], column), (len(scores), len(cutoffs))
    found = SospaMatches(
        truth=np.full(shape, -1, np.int64),
        paired=np.zeros(shape, np.int64),
        distance=np.zeros(shape),
        cost=np.zeros(shape),
        scaling=np.ones(shape),
    )
    found.truth[cell] = pairs.truth[pair]
    found.paired[cell] = paired = pairs.paired[chosen]
    found.distance[cell] = np.maximum(paired * cutoffs[column] - pairs.gain[chosen], 0)
    found.cost[cell] = cost = pairs.cost[chosen]
    if config.norm.is_unit_bounded():
        # Unlike the cost, this counts a true ring's closing point, as the original evaluator does.
        unpaired = (pairs.points[pair] + truth.closed[pairs.truth[pair]]) * cutoffs[column] / 2
        by_cost = config.norm is MetricsNormType.MaxCostBased
        found.scaling[cell] = unpaired / (2 - cost) if by_cost else unpaired
    return found


def _optimal(pairs: _Pairs, scores: Floats, candidates: Candidates) -> Flags:
    group_of_pred = np.empty_like(candidates.first)
    group_of_pred[candidates.pred] = candidates.first
    offsets, group_of = _runs(group_of_pred[pairs.pred])
    mismatch = mismatch_cost(pairs.norm, pairs.cutoffs)
    weight = scores[pairs.pred, None]
    worth = weight * (mismatch - pairs.cost)
    chosen = np.zeros(worth.shape, bool)
    unsettled = np.arange(len(offsets) - 1)
    while len(unsettled):
        assign_groups(unsettled, offsets, pairs.pred, pairs.truth, worth, chosen)
        refined = pairs.refine(chosen)
        worth[refined] = weight[refined] * (mismatch - pairs.cost[refined])
        unsettled = np.unique(group_of[refined])
    return chosen & (pairs.paired > 0)


def _greedy(pairs: _Pairs, scores: Floats) -> Flags:
    offsets, run_of = _runs(pairs.pred)
    place = np.arange(len(run_of))[:, None]
    while True:
        cost = pairs.cost.astype(np.float32)
        is_lowest = cost == np.minimum.reduceat(cost, offsets[:-1])[run_of]
        cheapest = np.minimum.reduceat(np.where(is_lowest, place, len(place)), offsets[:-1])
        if not len(pairs.refine(place == cheapest[run_of])):
            break
    pairs_points = np.take_along_axis(pairs.paired, cheapest, axis=0) > 0
    wanted = np.where(pairs_points, pairs.truth[cheapest], -1)
    granted = first_claims(wanted, scores[pairs.pred[offsets[:-1]]])
    return np.asarray(granted[run_of] == pairs.truth[:, None])


def _runs(keys: Ints) -> tuple[Ints, Ints]:
    """The offsets of runs of equal keys, and each key's run."""
    is_first = np.concatenate([[True], keys[1:] != keys[:-1]])
    return np.append(np.flatnonzero(is_first), len(keys)), np.cumsum(is_first) - 1
