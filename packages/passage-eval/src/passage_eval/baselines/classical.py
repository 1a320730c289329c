"""Planners that need no training."""

import math
import zlib
from dataclasses import replace

import numpy as np

from passage_eval.baselines.stages import (
    Baseline,
    compile_exact_search,
    exact_search,
    followed_by,
    remaining,
    walk_result,
)
from passage_eval.records import BudgetSpec, PlanRequest, PlanResult
from passage_eval.records.moves import neighbour_finder


class CanonicalAStarPlanner(Baseline):
    """Exact A*, within the request's budget. Its regret is 0."""

    name = "canonical_exact_astar"

    def __init__(self) -> None:
        compile_exact_search()

    def plan(self, request: PlanRequest) -> PlanResult:
        """An optimal route, or `no_path`, or `budget_exhausted`."""
        return exact_search(request, remaining(request))


class AStarPlanner(CanonicalAStarPlanner):
    """Exact A*, under the name that goes with `predict_path`."""

    name = "astar_classical"


class BoundedExactPlanner(Baseline):
    """Dijkstra's search, which gives up after `max_expansions` or the request's own budget."""

    name = "bounded_exact_dijkstra_prototype"

    def __init__(self, max_expansions: int = 10_000) -> None:
        BudgetSpec(max_expansions=max_expansions)
        self.max_expansions = max_expansions
        compile_exact_search()

    def plan(self, request: PlanRequest) -> PlanResult:
        """An optimal route, or `no_path`, or `budget_exhausted`."""
        limits = remaining(request)
        limits = limits._replace(expansions=min(limits.expansions, self.max_expansions))
        return exact_search(request, limits, guided=False)


class GreedyToGoalPlanner(Baseline):
    """Steps to the unvisited neighbour nearest the goal, by legal moves. It ignores costs."""

    name = "greedy_classical"

    def plan(self, request: PlanRequest) -> PlanResult:
        """The walk; `no_path` if it gets stuck or takes 8 (H + W) steps."""
        walked, visited = [request.start], {request.start}
        most_steps, neighbours = 8 * sum(request.obstacles.shape), neighbour_finder(request)
        while walked[-1] != request.goal and len(walked) <= most_steps:
            options = [c for c in neighbours(walked[-1]) if c not in visited]
            if not options:
                break
            walked.append(min(options, key=lambda cell: math.dist(cell, request.goal)))
            visited.add(walked[-1])
        return walk_result(walked, request.goal)


class RandomPolicyPlanner(Baseline):
    """Walks at random for `max_steps`, then finishes with exact A*, which counts as a fallback.

    A route depends on `seed` and the task, not on which tasks came before. Without a seed, one is
    drawn from numpy's global generator, which a run seeds.
    """

    name = "random_policy_harness"

    def __init__(self, seed: int | None = None, max_steps: int = 32) -> None:
        if max_steps < 0 or (seed is not None and seed < 0):
            raise ValueError(f"seed and max_steps must not be negative; got {seed}, {max_steps}")
        self.seed = int(np.random.randint(2**31 - 1)) if seed is None else seed
        self.max_steps = max_steps
        compile_exact_search()

    def plan(self, request: PlanRequest) -> PlanResult:
        """A legal route wherever there is one, budget allowing."""
        task = zlib.crc32(str(request.sample_id).encode())
        rng = np.random.default_rng([self.seed, task, *request.start, *request.goal])
        walked, neighbours = [request.start], neighbour_finder(request)
        while walked[-1] != request.goal and len(walked) <= self.max_steps:
            if not (options := neighbours(walked[-1])):
                break
            walked.append(options[rng.integers(len(options))])
        walk = walk_result(walked, request.goal)
        if walk.status == "ok":
            return walk
        rest = exact_search(replace(request, start=walked[-1]), remaining(request, walk))
        if rest.status == "ok":
            rest = replace(rest, path=np.concatenate([walk.path[:-1], rest.path]))
        return followed_by(walk, "fallback", rest)
