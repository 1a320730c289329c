"""Where polygons meet pixels."""

import numpy as np

from pavebench.geometry.arrays import Floats, Indices, expand_ranges
from pavebench.geometry.runs import Runs


def paint(edges: Floats, owners: Indices, canvas: Runs) -> tuple[Indices, Indices, Indices]:
    """The pixels whose centres lie in polygons, as starts, stops and owners of runs on `canvas`.

    `owners` names the polygon of each edge. A centre on a left or top edge is inside.
    """
    x0, y0, x1, y1 = edges.T
    top, bottom = _first_centre_from(np.sort([y0, y1], axis=0), canvas.height)
    edge, row = expand_ranges(top, bottom)
    x = x0[edge] + (row + 0.5 - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    toggles = row * canvas.stride + _first_centre_from(x, canvas.width)
    order = np.lexsort((toggles, owners[edge]))
    return toggles[order[::2]], toggles[order[1::2]], owners[edge[order[::2]]]


def exact_overlap(edges: Floats, mask: Runs) -> float:
    """The area shared by a `Region`'s outline and the mask's pixel squares.

    By Green's theorem it is the integral, round the outline, of the paved length to the left of
    each point. That is linear inside a pixel, so edges are cut where they cross the pixel grid.
    """
    if not len(mask.starts):
        return 0.0
    begin, step = edges[:, :2], edges[:, 2:] - edges[:, :2]
    owners, fractions = [np.arange(len(edges))] * 2, [np.zeros(len(edges)), np.ones(len(edges))]
    for axis in (0, 1):
        low, high = np.sort(edges[:, axis::2], axis=1).T
        edge, line = expand_ranges(np.floor(low).astype(int) + 1, np.ceil(high).astype(int))
        owners.append(edge)
        fractions.append((line - begin[edge, axis]) / step[edge, axis])
    edge, fraction = np.concatenate(owners), np.concatenate(fractions)
    order = np.argsort(2 * edge + fraction, kind="stable")
    edge, fraction = edge[order], fraction[order]

    piece = edge[:-1] == edge[1:]
    edge, first, last = edge[1:][piece], fraction[:-1][piece], fraction[1:][piece]
    x, y = (begin[edge] + step[edge] * ((first + last) / 2)[:, None]).T
    row_start = np.floor(y) * mask.stride
    to_the_left = _paved_before(mask, row_start + np.clip(x, 0, mask.width))
    to_the_left -= _paved_before(mask, row_start)
    return abs(float(np.sum(to_the_left * step[edge, 1] * (last - first))))


def _paved_before(mask: Runs, positions: Floats) -> Floats:
    through = np.cumsum(mask.lengths)
    knots = np.column_stack([mask.starts, mask.stops]).ravel()
    return np.interp(positions, knots, np.column_stack([through - mask.lengths, through]).ravel())


def _first_centre_from(coordinates: Floats, size: int) -> Indices:
    return np.asarray(np.clip(np.ceil(coordinates - 0.5), 0, size), np.int64)
