"""A* over a binary heap."""

import heapq

import numpy as np

from passage_eval._jit import kernel


@kernel
def _move(zu, zv, step, costs):
    size, datum, per_height, per_slope, per_climb = costs
    up = max(zv - zu, 0.0)
    return step * size * (1 + per_height * abs(zv - datum) + per_slope * up) + per_climb * up


@kernel
def search(z, blocked, start, goal, costs, guided, reverse, limits):
    rows, cols = z.shape
    g = np.full(z.shape, np.inf)
    closed = blocked.copy()
    g[start] = 0.0
    heap = [(0.0, start[0], start[1])]
    expansions, operations, live = 0, 1, 1
    while heap:
        _, r, c = heapq.heappop(heap)
        if closed[r, c]:
            continue
        if (r, c) == goal:
            return g, 0, expansions, operations, live
        if expansions >= limits[0] or operations + 9 > limits[1] or live + 8 > limits[2]:
            return g, 2, expansions, operations, live
        closed[r, c] = True
        expansions += 1
        operations += 1
        for i in range(max(r - 1, 0), min(r + 2, rows)):
            for j in range(max(c - 1, 0), min(c + 2, cols)):
                if closed[i, j]:
                    continue
                step = 2**0.5 if i != r and j != c else 1.0
                zu, zv = (z[i, j], z[r, c]) if reverse else (z[r, c], z[i, j])
                new = g[r, c] + _move(zu, zv, step, costs)
                if new < g[i, j]:
                    live += g[i, j] == np.inf
                    g[i, j] = new
                    operations += 1
                    h = costs[0] * max(abs(i - goal[0]), abs(j - goal[1])) * guided
                    heapq.heappush(heap, (new + h, i, j))
    return g, 1, expansions, operations, live


@kernel
def trace(g, z, start, goal, costs):
    cells = [goal]
    while cells[-1] != start:
        r, c = cells[-1]
        best, choice = np.inf, (r, c)
        for i in range(max(r - 1, 0), min(r + 2, z.shape[0])):
            for j in range(max(c - 1, 0), min(c + 2, z.shape[1])):
                through = g[i, j] + _move(
                    z[i, j], z[r, c], 2**0.5 if i != r and j != c else 1.0, costs
                )
                if (i, j) != (r, c) and through < best:
                    best, choice = through, (i, j)
        cells.append(choice)
    return np.array(cells[::-1])
