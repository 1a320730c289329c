import heapq
import math
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest

from passage_eval import Scene
from passage_eval.scoring import route_cost
from passage_eval.search.polylines import check_line
from tests.passage_eval.golden import mask_of, terrain_cases
from tests.passage_eval.graph_oracle import graph_of

pytestmark = pytest.mark.kernel
REACH = 0.5 + 1 / 128


def cost_of(line, task):
    check = check_line(line, task)
    return route_cost(check.cells, task) if check.valid else None


@pytest.mark.parametrize("case", terrain_cases("polylines")["cases"], ids=lambda case: case["name"])
def test_worked_lines(case):
    for moves, cost in case["cost"].items():
        ground = (
            case.get("heights", np.zeros(case["shape"])),
            mask_of(case["blocked"], case["shape"]),
        )
        rules = {name: case.get(name) for name in ("friction", "max_slope_degrees")}
        ends = case["start"], case["goal"]
        task = Scene("", *ground, *ends, "distance", 0, pixel_size_m=1, moves=moves, **rules)
        assert cost_of(case["line"], task) == pytest.approx(cost)


def slow_cost(line, task):
    """Dijkstra over pairs of a cell and a point: each crossing of a square's edge, and between."""
    points, shape, graph = [line[0]], task.elevation.shape, graph_of(task)
    edges = np.add.outer(np.arange(max(shape)), [-REACH, REACH]).ravel()
    for a, b in pairwise(line):
        times = [(e - a[k]) / (b[k] - a[k]) for e in edges for k in (0, 1) if a[k] != b[k]]
        times = sorted({0, 1, *(t for t in times if 0 < t < 1)})
        points += [a + (b - a) * t for s, u in pairwise(times) for t in ((s + u) / 2, u)]

    def within(point, first, last):
        spans = zip(point, first, last, strict=True)
        return all(min(u, v) - REACH - 1e-12 <= x <= max(u, v) + REACH + 1e-12 for x, u, v in spans)

    frontier, done = [(0.0, 0, task.start)], set()
    while frontier:
        cost, index, cell = heapq.heappop(frontier)
        if (index, cell) == (len(points) - 1, task.goal):
            return cost
        if (index, cell) not in done:
            done.add((index, cell))
            row = graph[np.ravel_multi_index(cell, shape)]
            for target, price in zip(row.indices, row.data, strict=True):
                end, later = divmod(int(target), shape[1]), index
                while later < len(points) and within(points[later], cell, end):
                    if within(points[later], end, end):
                        heapq.heappush(frontier, (cost + price, later, end))
                    later += 1
    return None


@pytest.mark.parametrize(
    ("moves", "on_borders"), list(product(["8", "8-strict", "16"], [False, True]))
)
def test_random_lines_cost_what_a_slow_search_finds_with_any_number_of_points(moves, on_borders):
    legal = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        blocked = rng.random((5, 6)) < 0.08
        blocked[0, 0] = blocked[4, 5] = False
        friction = rng.uniform(0.2, 3, (5, 6)) if seed % 2 else None
        rules = {"moves": moves, "friction": friction, "max_slope_degrees": 25}
        task = Scene("", rng.normal(0, 5, (5, 6)), blocked, (0, 0), (4, 5), "tobler", 0, **rules)
        turns = rng.uniform(-0.5, (4.5, 5.5), (2, 2))
        line = np.array([(0, 0), *(np.round(2 * turns) / 2 if on_borders else turns), (4, 5)])
        assert cost_of(line, task) == pytest.approx(slow_cost(line, task))
        finer = [a + (b - a) * t for a, b in pairwise(line) for t in np.sort([0, *rng.random(9)])]
        flat = replace(task, elevation=np.zeros((5, 6)))  # where many routes tie
        routes = (check_line(each, flat).cells for each in (line, [*finer, line[-1]]))
        assert np.array_equal(*routes)
        legal += cost_of(line, task) is not None
    assert legal > 3


@pytest.mark.parametrize(
    ("line", "words", "violation"),
    [
        ([(1, 0), (1, 2)], "enters the blocked cell (1, 1)", True),
        ([(1, 0), (0, 0), (0, 2), (1, 2)], "no legal moves follow the line beyond (0, 0)", False),
        ([(1, 0), (2, 0)], "ends at (2, 0), more than 1 cell from the goal", False),
        ([(1, 1.1), (1, 2)], "begins at (1, 1.1), more than 1 cell from the start", True),
        ([(1, 0), (1, 5), (1, 2)], "point 1 of the line, (1, 5), is outside", True),
        ([(1, 0), (2.51, 1), (1, 2)], "is outside the grid", False),
        ([(1, 0), (1e308, -1e308), (1, 2)], "is outside the grid", False),
        ([(math.nan, 0)], "is outside the grid", False),
        (np.tile([(0, 0), (2, 2)], (250_001, 1)), "more than 2,000,000 borders", False),
        ("line", "not a list", False),
        ([], "empty", False),
    ],
)
def test_a_failure_says_where(line, words, violation):
    heights, blocked = 99 * mask_of([(0, 1)], (3, 3)), mask_of([(1, 1)], (3, 3))
    task = Scene("", heights, blocked, (1, 0), (1, 2), "distance", 0, max_slope_degrees=30)
    check = check_line(line, task)
    assert (check.valid, check.violation) == (False, violation)
    assert words in check.problem
