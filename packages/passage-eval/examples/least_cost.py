"""A grid planner: scikit-image's least-cost path."""

import numpy as np
from skimage.graph import MCP_Geometric


def plan(request):
    # These libraries take one cost per cell, so use the mean cost per length of its legal moves.
    # Raise it where some moves are illegal, so that the route avoids steep ground and obstacles.
    offsets, costs = request.move_costs()
    per_length = np.ma.masked_invalid(costs / np.hypot(*offsets.T)[:, None, None])
    slowness = per_length.mean(axis=0).filled(np.inf) * (1 + 20 * per_length.mask.mean(axis=0))
    search = MCP_Geometric(slowness)
    totals, _ = search.find_costs([request.start], [request.goal])
    return search.traceback(request.goal) if np.isfinite(totals[request.goal]) else []
