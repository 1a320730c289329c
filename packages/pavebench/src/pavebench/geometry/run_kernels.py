"""Compiled loops over a mask's runs. `runs.py` loads them late, as numba is slow to import."""

import numpy as np

from pavebench._jit import kernel
from pavebench.geometry.arrays import Floats, Indices


@kernel
def label_components(starts: Indices, stops: Indices, stride: int, labels: Indices) -> None:
    """Union-find over runs that share columns with a run of the next row.

    A root is always its component's first run, so labels count up in the order of the runs.
    """
    for run in range(len(starts)):
        labels[run] = run
    above = below = 0
    while below < len(starts) and above < len(starts):
        if max(starts[above] + stride, starts[below]) < min(stops[above] + stride, stops[below]):
            first, second = above, below
            while labels[first] != first:
                labels[first] = labels[labels[first]]
                first = labels[first]
            while labels[second] != second:
                labels[second] = labels[labels[second]]
                second = labels[second]
            labels[max(first, second)] = min(first, second)
        if stops[above] + stride < stops[below]:
            above += 1
        else:
            below += 1
    count = 0
    for run in range(len(starts)):
        if labels[run] == run:
            labels[run] = count
            count += 1
        else:
            labels[run] = labels[labels[run]]


@kernel
def outline_integral(
    edges: Floats, starts: Indices, stops: Indices, through: Indices, firsts: Indices, width: int
) -> float:
    """The integral along the edges, over y, of the paved length to the left of each point.

    `through` is the paved length before each run, and `firsts` the first run of each row. The
    length is linear inside a pixel, so edges are cut where they cross the pixel grid.
    """
    total = 0.0
    for i in range(len(edges)):
        x0, y0 = edges[i, 0], edges[i, 1]
        dx, dy = edges[i, 2] - x0, edges[i, 3] - y0
        if dy == 0:
            continue
        next_x = np.floor(x0) + 1 if dx > 0 else np.ceil(x0) - 1
        next_y = np.floor(y0) + 1 if dy > 0 else np.ceil(y0) - 1
        done = 0.0
        while done < 1:
            at_x, at_y = (next_x - x0) / dx if dx else np.inf, (next_y - y0) / dy
            until = min(at_x, at_y, 1.0)
            middle = (done + until) / 2
            row = int(np.floor(y0 + dy * middle))
            if 0 <= row < len(firsts) - 1:
                origin, x = row * (width + 1), x0 + dx * middle
                low, high = firsts[row], firsts[row + 1]
                while low < high:
                    half = (low + high) // 2
                    low, high = (half + 1, high) if starts[half] - origin < x else (low, half)
                if low > firsts[row]:
                    inside = min(x, stops[low - 1] - origin) - (starts[low - 1] - origin)
                    total += (
                        (through[low - 1] - through[firsts[row]] + inside) * dy * (until - done)
                    )
            next_x += np.sign(dx) * (at_x <= until)
            next_y += np.sign(dy) * (at_y <= until)
            done = until
    return total
