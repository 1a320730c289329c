"""A continuous planner: scikit-fmm's travel times, descended from the start to the goal."""

import numpy as np
import skfmm
from scipy.ndimage import map_coordinates, maximum_filter


def plan(request):
    # These libraries take one cost per cell, so use the mean cost per length of its legal moves.
    # Raise it where some moves are illegal, so that the route avoids steep ground and obstacles.
    offsets, costs = request.move_costs()
    per_length = np.ma.masked_invalid(costs / np.hypot(*offsets.T)[:, None, None])
    slowness = per_length.mean(axis=0).filled(1e9) * (1 + 20 * per_length.mask.mean(axis=0))
    front = np.ones(slowness.shape)
    front[request.goal] = 0
    times = skfmm.travel_time(np.ma.array(front, mask=request.obstacles), 1 / slowness, order=1)
    walls = maximum_filter(np.ma.filled(times, 0), 3)  # so that the line keeps off blocked cells
    field = np.where(np.ma.getmaskarray(times), 1.01 * walls, times)

    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    steps = 0.5 * np.stack([np.sin(angles), np.cos(angles)], axis=1)
    line = [np.array(request.start, float)]
    while np.hypot(*(line[-1] - request.goal)) > 0.9 and len(line) < 20 * sum(field.shape):
        near = np.clip(line[-1] + steps, 0, np.subtract(field.shape, 1))
        line.append(near[map_coordinates(field, near.T, order=1).argmin()])
    return line
