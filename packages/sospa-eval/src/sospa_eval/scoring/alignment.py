"""SOSPA's order-preserving pairing of two lines' points.

With a cut-off c, leaving two points unpaired costs c and pairing them costs their distance d. So
the cheapest pairing is the increasing chain of point pairs with the greatest *gain*, Σ(c − d), and
only pairs within c, a few in a hundred, can be part of it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sospa_eval._arrays import Floats, Ints
from sospa_eval._jit import inner, kernel
from sospa_eval.scoring.candidates import Candidates
from sospa_eval.scoring.resampling import Polylines

_SLACK = 1 + 1e-9  # keeps a bound on the safe side of rounding

# A chain's tag holds the highest row it uses, and below that its number of pairs.
_ROW_SHIFT = 32
_PAIRS_MASK = (1 << _ROW_SHIFT) - 1
_UNKNOWN = -1
_UNTRIED = -math.inf

_Indices = NDArray[np.uint32]  # unsigned, so that indexing with them needs no check for negatives
_Grid = tuple[_Indices, _Indices, Floats, Floats, Ints]
"""What `_near_points` lists, then room for `_chain`'s gains and tags."""
_Ranges = tuple[Floats, Floats, Ints, Ints]
"""Room for `_best_ordering`: two ceilings, and each range's gain, last start and tag."""


def bound_gains(
    preds: Polylines, truth: Polylines, candidates: Candidates, cutoff: float, keep_all: bool
) -> tuple[Ints, Ints, Floats]:
    """Pairs of lines that may gain, each with an upper bound on gain / c for any c ≤ `cutoff`."""
    most = int((candidates.stop - candidates.first).sum())
    (pair_pred, pair_truth), bounds = np.empty((2, most), np.int64), np.empty(most)
    count = _bound(preds, truth, candidates, cutoff, keep_all, pair_pred, pair_truth, bounds)
    return pair_pred[:count], pair_truth[:count], bounds[:count]


@kernel
def _bound(
    preds: Polylines,
    truth: Polylines,
    candidates: Candidates,
    cutoff: float,
    keep_all: bool,
    pair_pred: Ints,
    pair_truth: Ints,
    bounds: Floats,
) -> int:
    ours, theirs = preds.boxes, truth.boxes
    count = 0
    for index in range(len(candidates.pred)):
        pred = candidates.pred[index]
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
    return count


@inner
def _gain_from_box(lines: Polylines, line: int, boxes: Floats, box: int, cutoff: float) -> float:
    """What a line's points would gain if the other line filled its whole box."""
    left, low, right, high = boxes[box, 0], boxes[box, 1], boxes[box, 2], boxes[box, 3]
    gain = 0.0
    for at in range(lines.offsets[line], lines.offsets[line + 1] - lines.closed[line]):
        x, y = lines.x[at], lines.y[at]
        distance = max(max(left - x, x - right), max(max(low - y, y - high), 0.0))
        gain += max(cutoff - distance, 0.0)
    return gain


def align(
    preds: Polylines,
    truth: Polylines,
    pair_pred: Ints,
    pair_truth: Ints,
    cutoffs: Floats,
    directed: bool = False,
) -> tuple[Floats, Ints]:
    """The best chain's gain and number of point pairs, `(pairs of lines, cut-offs)` each."""
    gains = np.zeros((len(pair_pred), len(cutoffs)))
    paired = np.zeros(gains.shape, np.int64)
    height, width = (int(side.sizes().max(initial=0)) for side in (preds, truth))
    lasts, tags = np.empty((2, 2 * height), np.int64)
    ranges = np.empty(2), np.empty(2 * height), lasts, tags
    done, room = 0, 4096
    while done < len(pair_pred):
        near = np.empty(height + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)
        grid = *near, np.empty(width + 1), np.empty(width + 1, np.int64)
        order = cutoffs, int(cutoffs.argmax()), _UNTRIED if directed else math.inf
        done = _align(
            preds, truth, pair_pred, pair_truth, done, *order, grid, ranges, gains, paired
        )
        room *= 8
    return gains, paired


@kernel
def _align(
    preds: Polylines,
    truth: Polylines,
    pair_pred: Ints,
    pair_truth: Ints,
    first: int,
    cutoffs: Floats,
    widest: int,
    backward_ceiling: float,
    grid: _Grid,
    ranges: _Ranges,
    gains: Floats,
    paired: Ints,
) -> int:
    """Align the pairs from `first` on. Returns where it stopped: early, if `grid` is too small."""
    reach, ceilings = cutoffs[widest] * _SLACK, ranges[0]
    for pair in range(first, len(pair_pred)):
        pred, line = pair_pred[pair], pair_truth[pair]
        height = preds.offsets[pred + 1] - preds.offsets[pred] - preds.closed[pred]
        width = truth.offsets[line + 1] - truth.offsets[line] - truth.closed[line]
        if not _near_points(preds, pred, height, truth, line, width, reach, grid):
            return pair
        last_start = height - 1 if preds.closed[pred] or truth.closed[line] else 0
        ceilings[0], ceilings[1] = math.inf, backward_ceiling
        for step in range(len(cutoffs)):
            index = (widest + step) % len(cutoffs)
            gain, tag = _best_ordering(grid, height, width, cutoffs[index], last_start, ranges)
            if gain > 0:
                gains[pair, index], paired[pair, index] = gain, tag & _PAIRS_MASK
    return len(pair_pred)


@inner
def _near_points(
    preds: Polylines,
    pred: int,
    height: int,
    truth: Polylines,
    line: int,
    width: int,
    reach: float,
    grid: _Grid,
) -> bool:
    """List point pairs within reach as a sparse matrix; False if the arrays are too small.

    Predicted point i has the entries from `rows[i]` to `rows[i + 1]`. Columns run from the last.
    """
    rows, columns, distances, _, _ = grid
    first = np.uint64(truth.offsets[line])
    left, low = truth.boxes[line, 0] - reach, truth.boxes[line, 1] - reach
    right, high = truth.boxes[line, 2] + reach, truth.boxes[line, 3] + reach
    count = rows[0] = 0
    for row in range(height):
        at = preds.offsets[pred] + row
        x, y, z = preds.x[at], preds.y[at], preds.z[at]
        if left <= x <= right and low <= y <= high:
            if count + width > len(columns):
                return False
            for column in range(width - 1, -1, -1):
                point = first + np.uint64(column)
                dx, dy, dz = truth.x[point] - x, truth.y[point] - y, truth.z[point] - z
                squared = dx * dx + dy * dy + dz * dz
                if squared <= reach * reach:
                    columns[count], distances[count] = column, math.sqrt(squared)
                    count += 1
        rows[row + 1] = count
    return True


@inner
def _best_ordering(
    grid: _Grid, size: int, width: int, cutoff: float, last_start: int, ranges: _Ranges
) -> tuple[float, int]:
    """The best chain over both directions and all starts up to `last_start`; the first on a tie.

    One chain over the rows of a whole range of starts bounds each of them, and suggests which is
    best. Splitting the most promising range there needs a few passes, not two for every start.

    `ceilings` bounds gain / cut-off in each direction. That ratio only falls with the cut-off, so
    the call for the widest one fills it in, and spares the others the wrong direction.
    """
    # A range is kept at its ordering: twice its first start, plus 1 if it runs backward.
    ceilings, gains, lasts, tags = ranges
    for ordering in range(2 * last_start + 2):
        gains[ordering] = cutoff * ceilings[ordering] if ordering < 2 else _UNTRIED
        lasts[ordering], tags[ordering] = last_start, _UNKNOWN
    while True:
        best = 0
        for ordering in range(2 * last_start + 2):
            best = ordering if gains[ordering] > gains[best] else best
        first, backward, last, gain = best >> 1, best & 1, lasts[best], gains[best]
        if tags[best] == _UNKNOWN:
            gains[best], tags[best] = _chain(
                grid, size, width, cutoff, first, last + size, backward
            )
            if ceilings[backward] == math.inf:
                ceilings[backward] = gains[best] / cutoff * _SLACK
        elif first == last or gain == 0:
            return gain, tags[best]
        else:
            start = min(max((tags[best] >> _ROW_SHIFT) - size + 1, first), last)
            for low, high in ((first, start - 1), (start, start), (start + 1, last)):
                if low <= high:
                    ordering = 2 * low + backward
                    gains[ordering], lasts[ordering], tags[ordering] = gain, high, _UNKNOWN


@inner
def _chain(
    grid: _Grid, size: int, width: int, cutoff: float, first: int, stop: int, backward: int
) -> tuple[float, int]:
    """The best chain through rows `first` to `stop`, which wrap round, and its tag.

    `best[j]` is the greatest gain within the first j columns; all entries past `known` equal it.
    Ties prefer pairing, then skipping a predicted point, then skipping a true one.
    """
    rows, columns, distances, best, tags = grid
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
