"""An example of a `command:` planner: breadth-first search, which ignores the heights.

It uses nothing of passage-eval, nor numpy, so it ports line by line to any language.
Run it with `fewest_steps.yaml`.
"""

import json
import sys
from collections import deque


def plan(task, blocked):
    rows, cols = task["rows"], task["cols"]
    start, goal = tuple(task["start"]), tuple(task["goal"])
    towards_goal, frontier = {goal: None}, deque([goal])
    while frontier and start not in towards_goal:
        row, col = cell = frontier.popleft()
        for r in range(max(row - 1, 0), min(row + 2, rows)):
            for c in range(max(col - 1, 0), min(col + 2, cols)):
                if (r, c) not in towards_goal and not blocked[r * cols + c]:
                    towards_goal[r, c] = cell
                    frontier.append((r, c))
    route = [start] if start in towards_goal else []
    while route and route[-1] != goal:
        route.append(towards_goal[route[-1]])
    return route


def main():
    stream = sys.stdin.buffer
    stream.readline()  # the protocol's version, the seed and the spec's inference_kwargs
    print(json.dumps({"ready": True}), flush=True)
    while line := stream.readline():
        task = json.loads(line)
        cells = task["rows"] * task["cols"]
        stream.read(8 * cells)  # the heights: little-endian float64, row by row
        route = plan(task, blocked=stream.read(cells))
        print(json.dumps({"sample_id": task["sample_id"], "path": route}), flush=True)


if __name__ == "__main__":
    main()
