"""Exact distances from points along one outline to another outline.

The other outline's edges are sorted along a Z-order curve and boxed in a complete binary tree.
Neighbouring samples descend it together, skipping boxes that cannot hold a nearer edge.
"""

import numpy as np

from pavebench._jit import kernel
from pavebench.geometry.arrays import Floats, Indices

_LEAF_EDGES = 4
_BATCH = 16


def sample_distances(edges: Floats, counts: Indices, other: Floats) -> Floats:
    """Cut each edge into `counts` equal pieces; give each midpoint's distance to `other`.

    Edges are rows `x0, y0, x1, y1`.
    """
    edges, other = (np.ascontiguousarray(each, np.float64) for each in (edges, other))
    counts = np.ascontiguousarray(counts, np.int64)
    if edges.shape != (len(counts), 4) or other.shape[1:] != (4,) or not len(other):
        raise ValueError("need edges of shape (N, 4), N counts, and at least one other edge")
    if not (np.isfinite(edges).all() and np.isfinite(other).all() and (counts >= 0).all()):
        raise ValueError("edges must be finite, and counts at least 0")

    keys = np.empty(len(other), np.int64)
    low = other.min()
    _z_order(other, low, 32767 / max(other.max() - low, 1e-9), keys)
    other = other[np.argsort(keys)]
    leaves = 1 << ((len(other) - 1) // _LEAF_EDGES).bit_length()
    boxes = np.empty((2 * leaves, 4))
    _fill_boxes(other, boxes)
    squares = np.full(counts.sum(), np.inf)
    _search(edges, counts, other, boxes, np.empty((2, _BATCH)), np.empty(72, np.int64), squares)
    return np.sqrt(squares, out=squares)


@kernel
def _z_order(edges: Floats, low: float, scale: float, keys: Indices) -> None:
    for i in range(len(edges)):
        x = int(((edges[i, 0] + edges[i, 2]) / 2 - low) * scale)
        y = int(((edges[i, 1] + edges[i, 3]) / 2 - low) * scale)
        key = 0
        for bit in range(15):
            key |= (x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1
        keys[i] = key


@kernel
def _fill_boxes(edges: Floats, boxes: Floats) -> None:
    """Node 1 is the root, and node n has children 2n and 2n + 1. An empty box is inside out."""
    leaves = len(boxes) // 2
    for axis in range(2):
        for leaf in range(leaves):
            low, high = np.inf, -np.inf
            for i in range(leaf * _LEAF_EDGES, min((leaf + 1) * _LEAF_EDGES, len(edges))):
                low = min(low, edges[i, axis], edges[i, axis + 2])
                high = max(high, edges[i, axis], edges[i, axis + 2])
            boxes[leaves + leaf, axis], boxes[leaves + leaf, axis + 2] = low, high
        for node in range(leaves - 1, 0, -1):
            boxes[node, axis] = min(boxes[2 * node, axis], boxes[2 * node + 1, axis])
            boxes[node, axis + 2] = max(boxes[2 * node, axis + 2], boxes[2 * node + 1, axis + 2])


@kernel
def _search(
    edges: Floats,
    counts: Indices,
    other: Floats,
    boxes: Floats,
    batch: Floats,
    stack: Indices,
    squares: Floats,
) -> None:
    done = 0
    leaf = len(boxes) // 2
    for i in range(len(edges)):
        for first in range(0, counts[i], _BATCH):
            size = min(_BATCH, counts[i] - first)
            for k in range(size):
                along = (first + k + 0.5) / counts[i]
                batch[0, k] = edges[i, 0] + along * (edges[i, 2] - edges[i, 0])
                batch[1, k] = edges[i, 1] + along * (edges[i, 3] - edges[i, 1])
            leaf = _descend(batch, other, boxes, stack, leaf, squares[done : done + size])
            done += size


@kernel
def _descend(
    batch: Floats, other: Floats, boxes: Floats, stack: Indices, hint: int, squares: Floats
) -> int:
    """Lower `squares` to the batch's squared distances; return a near leaf as the next hint."""
    last, leaves = len(squares) - 1, len(boxes) // 2
    left, right = min(batch[0, 0], batch[0, last]), max(batch[0, 0], batch[0, last])
    top, bottom = min(batch[1, 0], batch[1, last]), max(batch[1, 0], batch[1, last])
    bound = np.inf
    stack[0], stack[1], depth = 1, hint, 2
    while depth:
        depth -= 1
        node = stack[depth]
        gap_x = max(boxes[node, 0] - right, left - boxes[node, 2], 0.0)
        gap_y = max(boxes[node, 1] - bottom, top - boxes[node, 3], 0.0)
        if gap_x * gap_x + gap_y * gap_y >= bound:
            continue
        if node < leaves:
            # Visit first the child on the batch's side; an empty one gives NaN and goes last.
            second = 2 * node + 1
            off_x = boxes[second, 0] + boxes[second, 2] - left - right
            off_y = boxes[second, 1] + boxes[second, 3] - top - bottom
            near_x = boxes[second - 1, 0] + boxes[second - 1, 2] - left - right
            near_y = boxes[second - 1, 1] + boxes[second - 1, 3] - top - bottom
            swap = int(off_x * off_x + off_y * off_y < near_x * near_x + near_y * near_y)
            stack[depth], stack[depth + 1] = second - swap, second - 1 + swap
            depth += 2
            continue
        first = (node - leaves) * _LEAF_EDGES
        for j in range(first, min(first + _LEAF_EDGES, len(other))):
            x0, y0 = other[j, 0], other[j, 1]
            dx, dy = other[j, 2] - x0, other[j, 3] - y0
            inverse = 1 / max(dx * dx + dy * dy, 1e-300)
            for k in range(last + 1):
                x, y = batch[0, k] - x0, batch[1, k] - y0
                along = min(max((x * dx + y * dy) * inverse, 0.0), 1.0)
                x, y = x - along * dx, y - along * dy
                squares[k] = min(squares[k], x * x + y * y)
        worst = 0.0
        for k in range(last + 1):
            worst = max(worst, squares[k])
        if worst < bound:
            bound, hint = worst, node
    return hint
