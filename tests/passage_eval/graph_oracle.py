"""The task graph written out edge by edge for scipy. It shares no code with the package."""

import math

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

MOVES = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]
KNIGHTS = [
    (down, across) for down in range(-2, 3) for across in range(-2, 3) if abs(down * across) == 2
]


def moves_of(task):
    return sorted(MOVES + KNIGHTS) if task.graph.connectivity == 16 else MOVES


def edge_cost(task, origin, destination, metres):
    z, w = task.elevation, task.cost_weight
    up = np.maximum(0, destination - origin)
    spread, size = (np.ptp(z) or math.inf), (np.abs(z).max() or math.inf)
    slope = (destination - origin) / metres
    return {
        "elevation": lambda: metres * (1 + w * (destination - z.min()) / spread),
        "slope_uphill": lambda: metres * (1 + w * up / spread),
        "energy": lambda: metres + w * up,
        "distance": lambda: metres + 0 * up,
        "absolute_elevation": lambda: metres * (1 + w * np.abs(destination) / size),
        "tobler": lambda: 0.6 * metres * np.exp(3.5 * np.minimum(np.abs(slope + 0.05), 3)),
    }[task.cost_model]()


def graph_of(task):
    z, (rows, cols) = task.elevation, task.elevation.shape
    index = np.pad(np.arange(z.size, dtype=np.int32).reshape(z.shape), 2)
    open_cells = np.pad(~task.obstacles, 2)
    sources, targets, costs = [], [], []

    def at(grid, cell):
        return grid[2 + cell[0] : 2 + cell[0] + rows, 2 + cell[1] : 2 + cell[1] + cols]

    for down, across in moves_of(task):
        crossed = [(0, 0), (down, across)]
        if (down, across) in KNIGHTS:  # the cells under the line, at 40% and 60% of its length
            crossed += [(round(down * part), round(across * part)) for part in (0.4, 0.6)]
        strict = task.graph.diagonal_policy == "no_corner_cutting"
        needed = crossed + [(down, 0), (0, across)] * strict
        allowed = np.all([at(open_cells, cell) for cell in needed], axis=0)
        cells = np.array([at(index, cell)[allowed] for cell in crossed])
        heights, metres = z.flat[cells], task.graph.pixel_size_m * math.hypot(down, across)
        cost = edge_cost(task, heights[0], heights[1], metres)
        if task.friction is not None:
            cost = cost * task.friction.flat[cells].mean(axis=0)
        legal = np.full(len(cost), True)
        if limit := task.graph.max_slope_degrees:
            middle = [heights[2:].mean(axis=0)] if len(crossed) == 4 else []
            rises = np.abs(np.diff([heights[0], *middle, heights[1]], axis=0))
            allowance = metres / len(rises) * math.tan(math.radians(limit)) * (1 + 1e-9)
            legal = (rises <= allowance).all(axis=0)
        sources.append(cells[0, legal])
        targets.append(cells[1, legal])
        costs.append(cost[legal])
    edges = np.concatenate(sources), np.concatenate(targets)
    return csr_matrix((np.concatenate(costs), edges), shape=(z.size, z.size))


def costs_from(task, cell, *, reverse=False):
    graph, shape = graph_of(task), task.elevation.shape
    return dijkstra(
        graph.T if reverse else graph, indices=np.ravel_multi_index(cell, shape)
    ).reshape(shape)
