"""SOSPA's order-preserving pairing of two lines' points.

With a cut-off c, leaving two points unpaired costs c and pairing them costs their distance d. So
the cheapest pairing is the increasing chain of point pairs with the greatest *gain*, Σ(c − d), and
only pairs within c, a few in a hundred, can be part of it.
"""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

from sospa_eval._arrays import Floats, Ints
from sospa_eval._jit import kernel
from sospa_eval.scoring.candidates import Candidates
from sospa_eval.scoring.resampling import Polylines

_SLACK = 1 + 1e-9  # keeps a bound on the safe side of rounding

# A chain's tag holds the highest row it uses, and below that its number of pairs.
_ROW_SHIFT = 32
_PAIRS_MASK = (1 << _ROW_SHIFT) - 1
_UNKNOWN = -1

_Indices = NDArray[np.uint32]  # unsigned, so that indexing with them needs no check for negatives
_Grid = tuple[_Indices, _Indices, Floats, Floats, Ints]
"""What `_near_points` lists, then room for `_chain`'s gains and tags."""


@kernel
def bound_gains(
    preds: Polylines, truth: Polylines, candidates: Candidates, cutoff: float, keep_all: bool
) -> tuple[Ints, Ints, Floats]:
    """Pairs of lines that may gain, each with an upper bound on gain / c for any c ≤ `cutoff`."""
    most = 0
    for index in range(len(candidates.pred)):
        most += candidates.stop[index] - candidates.first[index]
    pair_pred, pair_truth = np.empty(most, np.int64), np.empty(most, np.int64)
    bounds = np.empty(most)
    ours, theirs = preds.boxes, truth.boxes
    count = 0
    for index, pred in enumerate(candidates.pred):
        for line in range(candidates.first[index], candidates.stop[index]):
            dx = max(ours[pred, 0] - theirs[line, 2], theirs[line, 0] - ours[pred, 2])
            dy = max(ours[pred, 1] - theirs[line, 3], theirs[line, 1] - ours[pred, 3])
            bound = 0.0
            if max(dx, dy) < cutoff:
                bound = _gain_from_box(preds, pred, theirs, line, cutoff)
                if bound > 0:
                    bound = min(bound, _gain_from_box(truth, line, ours, pred, cutoff))
            if bound > 0 or keep_all:
                pair_pred[count], pair_truth[count] = pred, line
                bounds[count] = bound / cutoff * _SLACK
                count += 1
    return pair_pred[:count], pair_truth[:count], bounds[:count]


@kernel
def _gain_from_box(lines: Polylines, line: int, boxes: Floats, box: int, cutoff: float) -> float:
    """What a line's points would gain if the other line filled its whole box."""
    left, low, right, high = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
    gain = 0.0
    for at in range(lines.offsets[line], lines.offsets[line + 1] - lines.closed[line]):
        x, y = lines.x[at], lines.y[at]
        distance = max(max(left - x, x - right), max(max(low - y, y - high), 0.0))
        gain += max(cutoff - distance, 0.0)
    return gain


@kernel
def align(
    preds: Polylines, truth: Polylines, pair_pred: Ints, pair_truth: Ints, cutoffs: Floats
) -> tuple[Floats, Ints]:
    """The best chain's gain and number of point pairs, `(pairs of lines, cut-offs)` each."""
    gains = np.zeros((len(pair_pred), len(cutoffs)))
    paired = np.zeros((len(pair_pred), len(cutoffs)), np.int64)
    widest = 0
    for index in range(len(cutoffs)):
        widest = index if cutoffs[index] > cutoffs[widest] else widest
    reach = cutoffs[widest] * _SLACK
    columns, distances = np.empty(1024, np.uint32), np.empty(1024)
    ceilings = np.empty(2)
    for pair in range(len(pair_pred)):
        pred, line = pair_pred[pair], pair_truth[pair]
        height = preds.offsets[pred + 1] - preds.offsets[pred] - preds.closed[pred]
        width = truth.offsets[line + 1] - truth.offsets[line] - truth.closed[line]
        rows = np.empty(height + 1, np.uint32)
        while not _near_points(preds, pred, truth, line, reach, rows, columns, distances):
            columns, distances = np.empty(4 * len(columns), np.uint32), np.empty(4 * len(columns))
        grid = (rows, columns, distances, np.empty(width + 1), np.empty(width + 1, np.int64))
        last_start = height - 1 if preds.closed[pred] or truth.closed[line] else 0
        ceilings[:] = math.inf
        for step in range(len(cutoffs)):
            index = (widest + step) % len(cutoffs)
            gain, tag = _best_ordering(grid, cutoffs[index], last_start, ceilings)
            if gain > 0:
                gains[pair, index], paired[pair, index] = gain, tag & _PAIRS_MASK
    return gains, paired


@kernel
def _near_points(
    preds: Polylines,
    pred: int,
    truth: Polylines,
    line: int,
    reach: float,
    rows: _Indices,
    columns: _Indices,
    distances: Floats,
) -> bool:
    """List point pairs within reach as a sparse matrix; False if the arrays are too small.

    Predicted point i has the entries from `rows[i]` to `rows[i + 1]`. Columns run from the last.
    """
    first, stop = truth.offsets[line], truth.offsets[line + 1] - truth.closed[line]
    xs, ys, zs = truth.x[first:stop], truth.y[first:stop], truth.z[first:stop]
    left, low = truth.boxes[line, 0] - reach, truth.boxes[line, 1] - reach
    right, high = truth.boxes[line, 2] + reach, truth.boxes[line, 3] + reach
    count = rows[0] = 0
    for row in range(len(rows) - 1):
        at = preds.offsets[pred] + row
        x, y, z = preds.x[at], preds.y[at], preds.z[at]
        if left <= x <= right and low <= y <= high:
            if count + len(xs) > len(columns):
                return False
            for column in range(len(xs) - 1, -1, -1):
                squared = (xs[column] - x) ** 2 + (ys[column] - y) ** 2 + (zs[column] - z) ** 2
                if squared <= reach * reach:
                    columns[count], distances[count] = column, math.sqrt(squared)
                    count += 1
        rows[row + 1] = count
    return True


@kernel
def _best_ordering(
    grid: _Grid, cutoff: float, last_start: int, ceilings: Floats
) -> tuple[float, int]:
    """The best chain over both directions and all starts up to `last_start`; the first on a tie.

    One chain over the rows of a whole range of starts bounds each of them, and suggests which is
    best. Splitting the most promising range there needs a few passes, not two for every start.

    `ceilings` bounds gain / cut-off in each direction. That ratio only falls with the cut-off, so
    the call for the widest one fills it in, and spares the others the wrong direction.
    """
    size = len(grid[0]) - 1
    # Entries: −gain, ordering (twice the first start, plus 1 if backward), last start, tag.
    ranges = [(-cutoff * ceilings[0], 0, last_start, _UNKNOWN)]
    heapq.heappush(ranges, (-cutoff * ceilings[1], 1, last_start, _UNKNOWN))
    while True:
        loss, ordering, last, tag = heapq.heappop(ranges)
        first, backward = ordering // 2, ordering % 2
        if tag == _UNKNOWN:
            gain, tag = _chain(grid, cutoff, first, last + size, backward)
            heapq.heappush(ranges, (-gain, ordering, last, tag))
            if ceilings[backward] == math.inf:
                ceilings[backward] = gain / cutoff * _SLACK
        elif first == last or loss == 0:
            return -loss, tag
        else:
            start = min(max((tag >> _ROW_SHIFT) - size + 1, first), last)
            for low, high in ((first, start - 1), (start, start), (start + 1, last)):
                if low <= high:
                    heapq.heappush(ranges, (loss, 2 * low + backward, high, _UNKNOWN))


@kernel
def _chain(grid: _Grid, cutoff: float, first: int, stop: int, backward: int) -> tuple[float, int]:
    """The best chain through rows `first` to `stop`, which wrap round, and its tag.

    `best[j]` is the greatest gain within the first j columns; all entries past `known` equal it.
    Ties prefer pairing, then skipping a predicted point, then skipping a true one.
    """
    rows, columns, distances, best, tags = grid
    size, width = len(rows) - 1, len(best) - 1
    best[0], tags[0] = 0.0, 0
    known, greatest = 0, 0.0
    for step in range(stop - first):
        turn = stop - 1 - step if backward else first + step
        row = turn - size if turn >= size else turn
        for entry in range(rows[row], rows[row + 1]):
            if distances[entry] > cutoff:
                continue
            column = columns[entry]
            beyond = min(column + 2, width)
            while known < beyond:
                best[known + 1], tags[known + 1] = greatest, tags[known]
                known += 1
            gain = best[column] + (cutoff - distances[entry])
            if gain < best[column + 1]:
                continue
            tag = max(tags[column], (turn << _ROW_SHIFT) | (tags[column] & _PAIRS_MASK)) + 1
            best[column + 1], tags[column + 1] = gain, tag
            if gain > greatest:
                known, greatest = beyond, gain
            for later in range(column + 2, known + 1):
                if gain <= best[later]:
                    break
                best[later], tags[later] = gain, tag
    return best[known], tags[known]
