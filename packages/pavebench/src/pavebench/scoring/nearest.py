"""Exact distances from points along one outline to another outline.

The other outline's edges are sorted along a Z-order curve and boxed in a complete binary tree.
Neighbouring samples descend it together, skipping boxes that cannot hold a nearer edge.
"""

import numpy as np

from pavebench._jit import kernel
from pavebench.geometry.arrays import Floats, Indices

_LEAF_EDGES = 2
_BATCH = 32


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

    other = other[_z_sorted(other)]
    leaves = 1 << ((len(other) - 1) // _LEAF_EDGES).bit_length()
    boxes = np.empty((2 * leaves, 4))
    _fill_boxes(other, boxes)
    squares = np.empty(counts.sum())
    scratch = np.empty((3, _BATCH)), np.empty(_BATCH, np.int64), np.empty(72, np.int64)
    _search(
        edges, counts, np.cumsum(counts) - counts, _z_sorted(edges), other, boxes, *scratch, squares
    )
    return np.sqrt(squares, out=squares)


def _z_sorted(edges: Floats) -> Indices:
    keys, low = np.empty(len(edges), np.int64), edges.min(initial=np.inf)
    _z_order(edges, low, 32767 / max(edges.max(initial=-np.inf) - low, 1e-9), keys)
    return np.asarray(np.sort(keys) & 0xFFFFFFFF)


@kernel
def _z_order(edges: Floats, low: float, scale: float, keys: Indices) -> None:
    for i in range(len(edges)):
        x = int(((edges[i, 0] + edges[i, 2]) / 2 - low) * scale)
        y = int(((edges[i, 1] + edges[i, 3]) / 2 - low) * scale)
        key = 0
        for bit in range(15):
            key |= (x >> bit & 1) << 2 * bit | (y >> bit & 1) << 2 * bit + 1
        keys[i] = key << 32 | i  # sorting values is quicker than sorting indices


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
    offsets: Indices,
    order: Indices,
    other: Floats,
    boxes: Floats,
    batch: Floats,
    places: Indices,
    stack: Indices,
    squares: Floats,
) -> None:
    """Gather samples into batches. A sample far from its batch's first one starts a new batch."""
    size, leaf = 0, len(boxes) // 2
    for i in order:
        dx, dy = edges[i, 2] - edges[i, 0], edges[i, 3] - edges[i, 1]
        reach = _BATCH * (abs(dx) + abs(dy)) / max(counts[i], 1)
        for k in range(counts[i]):
            along = (k + 0.5) / counts[i]
            x, y = edges[i, 0] + along * dx, edges[i, 1] + along * dy
            if size == _BATCH or (size and max(abs(x - batch[0, 0]), abs(y - batch[1, 0])) > reach):
                leaf = _descend(batch, places[:size], other, boxes, stack, leaf, squares)
                size = 0
            batch[0, size], batch[1, size], places[size] = x, y, offsets[i] + k
            size += 1
    if size:
        _descend(batch, places[:size], other, boxes, stack, leaf, squares)


@kernel
def _descend(
    batch: Floats,
    places: Indices,
    other: Floats,
    boxes: Floats,
    stack: Indices,
    hint: int,
    results: Floats,
) -> int:
    """Put the batch's squared distances in their places; return a near leaf as the next hint."""
    last, leaves, squares = len(places) - 1, len(boxes) // 2, batch[2]
    left, right, top, bottom = np.inf, -np.inf, np.inf, -np.inf
    for k in range(last + 1):
        left, right = min(left, batch[0, k]), max(right, batch[0, k])
        top, bottom = min(top, batch[1, k]), max(bottom, batch[1, k])
        squares[k] = np.inf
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
    for k in range(last + 1):
        results[places[k]] = squares[k]
    return hint
