"""Matching for average precision: each prediction tries its nearest true line, and no other."""

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval.protocols import Protocol
from sospa_eval.scoring.candidates import Candidates, first_claims
from sospa_eval.scoring.chamfer import nearest_by_chamfer
from sospa_eval.scoring.frechet import nearest_by_frechet
from sospa_eval.scoring.gate import buffers_meet
from sospa_eval.scoring.resampling import Polylines


def match_nearest(
    preds: Polylines,
    scores: Floats,
    truth: Polylines,
    candidates: Candidates,
    thresholds: Floats,
    metric: str,
    protocol: Protocol,
) -> Ints:
    """The true line that each prediction matches at each threshold, or −1."""
    single = protocol.single_precision
    if single:
        thresholds = thresholds.astype(np.float32).astype(np.float64)
    reach = float(thresholds.max())
    search = nearest_by_frechet if metric == "frechet" else nearest_by_chamfer
    nearest, distances = search(preds, truth, candidates, reach, single)

    if protocol.buffer_gate:
        near = np.flatnonzero(distances <= reach)
        for entry in near[~buffers_meet(preds, candidates.pred[near], truth, nearest[near])]:
            # Rare: the nearest line is gated out, so measure and gate every candidate.
            lines = np.arange(candidates.first[entry], candidates.stop[entry])
            pred = np.full_like(lines, candidates.pred[entry])
            _, each = search(preds, truth, Candidates(pred, lines, lines + 1), reach, single)
            close = np.flatnonzero(each <= reach)
            each[close[~buffers_meet(preds, pred[close], truth, lines[close])]] = np.inf
            nearest[entry], distances[entry] = lines[each.argmin()], each.min()

    wanted = np.empty((len(scores), len(thresholds)), np.int64)
    wanted[candidates.pred] = np.where(distances[:, None] <= thresholds, nearest[:, None], -1)
    return first_claims(wanted, scores)
