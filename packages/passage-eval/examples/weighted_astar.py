"""An example planner for the CPU: A* with an inflated heuristic, which trades cost for speed.

It shows what a planner owes the harness: it reads only the request, watches its budget and
reports its work. Run it with `weighted_astar.yaml`.
"""

import heapq
import math

from passage_eval.protocol.contracts import PlanRequest, PlanResult

MOVES = [(r, c, math.hypot(r, c)) for r in (-1, 0, 1) for c in (-1, 0, 1) if r or c]


class WeightedAStar:
    def __init__(self, inflation: float = 20.0) -> None:
        self.inflation = inflation

    def plan(self, request: PlanRequest) -> PlanResult:
        if request.cost_model != "elevation":
            raise ValueError("this example knows only the elevation objective")
        heights = request.elevation - request.elevation.min()
        toll = (1 + request.cost_weight * heights / (heights.max() or 1)).tolist()
        blocked = request.obstacles.tolist()
        rows, cols = heights.shape

        costs, parents, closed = {request.start: 0.0}, {}, set()
        frontier = [(0.0, request.start)]
        while frontier:
            _, cell = heapq.heappop(frontier)
            work = {"expansions": len(closed)}
            if cell == request.goal:
                return PlanResult(route_to(cell, parents), work=work)
            if cell in closed:
                continue
            if len(closed) == request.budget.max_expansions:
                return PlanResult([], status="budget_exhausted", work=work)
            if request.remaining_wall_ms() == 0:
                return PlanResult([], status="timeout", work=work)
            closed.add(cell)
            for down, right, length in MOVES:
                row, col = near = cell[0] + down, cell[1] + right
                if not (0 <= row < rows and 0 <= col < cols) or blocked[row][col] or near in closed:
                    continue
                cost = costs[cell] + length * toll[row][col]
                if cost < costs.get(near, math.inf):
                    costs[near], parents[near] = cost, cell
                    estimate = self.inflation * math.dist(near, request.goal)
                    heapq.heappush(frontier, (cost + estimate, near))
        return PlanResult([], status="no_path", work={"expansions": len(closed)})


def route_to(cell, parents):
    route = [cell]
    while route[-1] in parents:
        route.append(parents[route[-1]])
    return route[::-1]
