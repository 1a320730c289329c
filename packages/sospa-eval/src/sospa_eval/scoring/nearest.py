"""Matching for average precision: each prediction tries its nearest true line, and no other."""

from collections.abc import Callable

import numpy as np

from sospa_eval._arrays import Flags, Floats, Ints
from sospa_eval.records.protocols import Protocol
from sospa_eval.scoring.buffers import buffers_meet, plainly_meet
from sospa_eval.scoring.candidates import Candidates, first_claims
from sospa_eval.scoring.resampling import Polylines

Nearest = Callable[[Polylines, Polylines, Candidates, float, bool], tuple[Ints, Floats]]
"""Finds each prediction's nearest true line, as `nearest_by_chamfer` does."""
_Search = Callable[[Candidates], tuple[Ints, Floats]]


def match_nearest(
    preds: Polylines,
    scores: Floats,
    truth: Polylines,
    candidates: Candidates,
    thresholds: Floats,
    kernel: Nearest,
    protocol: Protocol,
) -> Ints:
    """The true line that each prediction matches at each threshold, or −1."""
    single = protocol.single_precision
    if single:
        thresholds = thresholds.astype(np.float32).astype(np.float64)
    reach = float(thresholds.max())

    def search(among: Candidates) -> tuple[Ints, Floats]:
        return kernel(preds, truth, among, reach, single)

    def claims() -> Ints:
        wanted = np.empty((len(scores), len(thresholds)), np.int64)
        wanted[candidates.pred] = np.where(distances[:, None] <= thresholds, nearest[:, None], -1)
        return first_claims(wanted, scores)

    nearest, distances = search(candidates)
    if not protocol.buffer_gate:
        return claims()

    # Buffers are slow. A prediction that wins nothing and has no other line to turn to is a miss
    # whatever the gate says, so it is tested only if a gated-out rival leaves it the winner.
    near = np.flatnonzero(distances <= reach)
    untested = near[~plainly_meet(preds, candidates.pred[near], truth, nearest[near])]
    could_turn = _has_second_choice(search, candidates, untested, nearest[untested], reach)
    while True:
        granted = claims()
        matters = could_turn | (granted[candidates.pred[untested]] >= 0).any(axis=1)
        if not matters.any():
            return granted
        tested, untested, could_turn = untested[matters], untested[~matters], could_turn[~matters]
        for entry in tested[~buffers_meet(preds, candidates.pred[tested], truth, nearest[tested])]:
            lines = np.arange(candidates.first[entry], candidates.stop[entry])
            pred = np.full_like(lines, candidates.pred[entry])
            _, each = search(Candidates(pred, lines, lines + 1))
            close = np.flatnonzero(each <= reach)
            each[close[~buffers_meet(preds, pred[close], truth, lines[close])]] = np.inf
            nearest[entry], distances[entry] = lines[each.argmin()], each.min()


def _has_second_choice(
    search: _Search, candidates: Candidates, entries: Ints, nearest: Ints, reach: float
) -> Flags:
    pred, first, stop = (column[entries] for column in candidates)
    _, before = search(Candidates(pred, first, nearest))
    _, after = search(Candidates(pred, nearest + 1, stop))
    return np.asarray(np.minimum(before, after) <= reach)
