"""One-to-one assignment of predictions to true lines."""

import math

import numpy as np

from sospa_eval._arrays import Flags, Floats, Ints
from sospa_eval._jit import kernel


@kernel
def assign_groups(
    groups: Ints, offsets: Ints, pair_pred: Ints, pair_truth: Ints, worth: Floats, chosen: Flags
) -> None:
    """For each listed group of pairs and each column of `worth`, mark the best set in `chosen`.

    Group g has the pairs from `offsets[g]` to `offsets[g + 1]`; a prediction's are adjacent.
    A pair that is worth nothing is never chosen.
    """
    for group in groups:
        first, stop = offsets[group], offsets[group + 1]
        lowest = highest = pair_truth[first]
        column_of = np.empty(stop - first, np.int64)
        column_of[0] = 0
        for pair in range(first + 1, stop):
            lowest, highest = min(lowest, pair_truth[pair]), max(highest, pair_truth[pair])
            is_new = pair_pred[pair] != pair_pred[pair - 1]
            column_of[pair - first] = column_of[pair - first - 1] + is_new
        height = highest - lowest + 1
        costs = np.empty((height, max(height, column_of[stop - first - 1] + 1)))
        costs[:] = 0.0
        for index in range(worth.shape[1]):
            for pair in range(first, stop):
                row, column = pair_truth[pair] - lowest, column_of[pair - first]
                costs[row, column] = -max(worth[pair, index], 0.0)
            owner = hungarian(costs)
            for pair in range(first, stop):
                taken = owner[column_of[pair - first]] == pair_truth[pair] - lowest
                chosen[pair, index] = taken and worth[pair, index] > 0


@kernel
def hungarian(costs: Floats) -> Ints:
    """Each column's row, or −1, in the cheapest assignment of all rows (at most the columns).

    Rows join one at a time along a shortest augmenting path, with potentials that keep reduced
    costs from going negative. The extra last column holds the joining row.
    """
    height, width = costs.shape
    owner, previous = np.empty(width + 1, np.int64), np.empty(width, np.int64)
    row_potential, column_potential = np.empty(height), np.empty(width + 1)
    slack, reached = np.empty(width), np.empty(width + 1, np.int64)
    owner[:], row_potential[:], column_potential[:] = -1, 0.0, 0.0
    for joining in range(height):
        current = width
        owner[current] = joining
        slack[:] = math.inf
        reached[:] = 0
        while owner[current] >= 0:
            reached[current] = 1
            row, step, nearest = owner[current], math.inf, 0
            for column in range(width):
                if reached[column]:
                    continue
                reduced = costs[row, column] - row_potential[row] - column_potential[column]
                if reduced < slack[column]:
                    slack[column], previous[column] = reduced, current
                if slack[column] < step or (slack[column] == step and owner[column] < 0):
                    step, nearest = slack[column], column
            for column in range(width + 1):
                if reached[column]:
                    row_potential[owner[column]] += step
                    column_potential[column] -= step
                else:
                    slack[column] -= step
            current = nearest
        while current != width:
            owner[current] = owner[previous[current]]
            current = previous[current]
    return owner[:width]
