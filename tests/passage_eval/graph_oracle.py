"""The task graph written out edge by edge for scipy. It shares no code with the package."""

import math

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

MOVES = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]


def edge_cost(task, origin, destination, metres):
    z, w = task.elevation, task.cost_weight
    up = np.maximum(0, destination - origin)
    spread, size = (np.ptp(z) or math.inf), (np.abs(z).max() or math.inf)
    return {
        "elevation": lambda: metres * (1 + w * (destination - z.min()) / spread),
        "slope_uphill": lambda: metres * (1 + w * up / spread),
        "energy": lambda: metres + w * up,
        "distance": lambda: metres + 0 * up,
        "absolute_elevation": lambda: metres * (1 + w * np.abs(destination) / size),
    }[task.cost_model]()


def graph_of(task):
    z, free = task.elevation, ~task.obstacles
    index = np.pad(np.arange(z.size, dtype=np.int32).reshape(z.shape), 1)
    open_cells = np.pad(free, 1)
    sources, targets, costs = [], [], []
    for down, across in MOVES:
        there = np.s_[1 + down : 1 + down + z.shape[0], 1 + across : 1 + across + z.shape[1]]
        allowed = free & open_cells[there]
        sources.append(index[1:-1, 1:-1][allowed])
        targets.append(index[there][allowed])
        metres = task.graph.pixel_size_m * math.hypot(down, across)
        costs.append(edge_cost(task, z.flat[sources[-1]], z.flat[targets[-1]], metres))
    edges = np.concatenate(sources), np.concatenate(targets)
    return csr_matrix((np.concatenate(costs), edges), shape=(z.size, z.size))


def costs_from(task, cell, *, reverse=False):
    graph, shape = graph_of(task), task.elevation.shape
    return dijkstra(
        graph.T if reverse else graph, indices=np.ravel_multi_index(cell, shape)
    ).reshape(shape)
