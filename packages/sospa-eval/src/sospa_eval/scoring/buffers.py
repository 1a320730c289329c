"""MapTR's gate: two lines can match only if their flat-ended 2 m buffers meet.

A buffer holds its own line, and a rectangle reaching 2 m to each side of every segment. So if a
point of one line lies in a rectangle of the other, the buffers meet, and neither has to be built.
"""

import numpy as np
import shapely
from numpy.typing import NDArray

from sospa_eval._arrays import Flags, Ints
from sospa_eval._jit import inner, kernel
from sospa_eval.scoring.resampling import Polylines

_BUFFER = 2.0
_SURELY_INSIDE = 1.5
# Shapely's buffer of a small tangle (seen under 1.6 m) can lack whole parts. MapTR's scores include
# that fault, so any pair with a small line is left to shapely.
_LARGE_ENOUGH = 3.0


def buffers_meet(preds: Polylines, pair_pred: Ints, truth: Polylines, pair_truth: Ints) -> Flags:
    """Building buffers costs more than all the rest, so plain cases are settled without."""
    meet = plainly_meet(preds, pair_pred, truth, pair_truth)
    if (doubtful := ~meet).any():
        with np.errstate(all="ignore"):
            meet[doubtful] = shapely.intersects(
                _buffers(preds, pair_pred[doubtful]), _buffers(truth, pair_truth[doubtful])
            )
    return meet


def _buffers(lines: Polylines, wanted: Ints) -> NDArray[np.object_]:
    distinct, place = np.unique(wanted, return_inverse=True)
    shapes = [shapely.LineString(lines.line(index)) for index in distinct]
    return np.asarray(shapely.buffer(shapes, _BUFFER, cap_style="flat", join_style="mitre"))[place]


@kernel
def plainly_meet(preds: Polylines, pair_pred: Ints, truth: Polylines, pair_truth: Ints) -> Flags:
    """Pairs that pass without a doubt; the others may pass or not."""
    meet = np.empty(len(pair_pred), np.bool_)
    for pair in range(len(pair_pred)):
        pred, line = pair_pred[pair], pair_truth[pair]
        meet[pair] = (
            min(_extent(preds, pred), _extent(truth, line)) >= _LARGE_ENOUGH
            and _is_beside(preds, pred, truth, line)
            and _is_beside(truth, line, preds, pred)
        )
    return meet


@inner
def _extent(lines: Polylines, line: int) -> float:
    box = lines.boxes[line]
    return float(max(box[2] - box[0], box[3] - box[1]))


@inner
def _is_beside(lines: Polylines, line: int, others: Polylines, other: int) -> bool:
    """Whether an inner point of a line lies square beside a segment of another, and close."""
    first, inner = lines.offsets[line] + 1, lines.offsets[line + 1] - lines.offsets[line] - 2
    for step in range(inner):
        at = first + (inner // 2 + step) % inner
        for start in range(others.offsets[other], others.offsets[other + 1] - 1):
            dx, dy = others.x[start + 1] - others.x[start], others.y[start + 1] - others.y[start]
            px, py = lines.x[at] - others.x[start], lines.y[at] - others.y[start]
            squared_length = dx * dx + dy * dy
            if (
                0 <= px * dx + py * dy < squared_length
                and (px * dy - py * dx) ** 2 < _SURELY_INSIDE**2 * squared_length
            ):
                return True
    return False
