"""Planners that misbehave on cue. Tests copy this file beside their specs."""

import ctypes
import os
import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import passage_eval
from passage_eval import PlannerOutput, PlanRequest, PlanResult


def fewest_steps(blocked, start, goal):
    """A legal route. Ties are broken by `random`, so it shows how the harness seeds."""
    onwards, frontier = {goal: None}, [goal]
    for row, col in frontier:
        near = [(row + r, col + c) for r in (-1, 0, 1) for c in (-1, 0, 1)]
        for cell in random.sample(near, len(near)):
            inside = min(cell) >= 0 and max(cell) < len(blocked)
            if inside and cell not in onwards and not blocked[cell]:
                onwards[cell] = row, col
                frontier.append(cell)
    route = [start]
    while route[-1] != goal:
        route.append(onwards[route[-1]])
    return route


def note(name, text):
    with Path(name).open("a") as file:
        file.write(f"{text}\n")


class Scripted:
    """`faults` maps a task's index to the name of the method that answers it."""

    def __init__(self, faults=None, checkpoint=None, label=None):
        self.faults = faults or {}
        note("pids.txt", os.getpid())
        note("built.txt", f"{label} {random.random()} {np.random.random()}")

    def plan(self, request):
        note("calls.txt", request.sample_id)
        route = fewest_steps(request.obstacles, request.start, request.goal)
        fault = self.faults.get(str(request.metadata["index"]))
        return getattr(self, fault)(request, route) if fault else route

    def hang(self, *_):
        helper = subprocess.Popen([sys.executable, "-I", "-S", "-c", "import time; time.sleep(90)"])
        note("pids.txt", helper.pid)
        note("hanging.txt", os.getppid())
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        time.sleep(90)

    def hang_once(self, request, route):
        return route if Path("hanging.txt").exists() else self.hang()

    def raise_once(self, request, route):
        if Path("raised.txt").exists():
            return route
        note("raised.txt", "")
        raise RuntimeError("cold")

    def late(self, request, route):
        time.sleep(request.remaining_wall_ms() / 1000 + 0.02)
        return route

    def raises(self, *_):
        Path("missing.pt").resolve().read_bytes()

    def cancels(self, *_):
        raise KeyboardInterrupt

    def quits(self, *_):
        sys.exit(4)

    def exits(self, *_):
        os._exit(3)

    def crashes(self, *_):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)

    def killed(self, *_):
        os.kill(os.getpid(), signal.SIGKILL)

    def exhausts_memory(self, *_):
        return np.ones(1 << 57)

    def leaks(self, *_):
        self.plan = self.exhausts_memory
        self.exhausts_memory()

    def talks(self, request, route):
        print("planning " * 20_000, flush=True)
        return route

    def pauses_the_harness_once(self, request, route):
        if not Path("paused.txt").exists():
            note("paused.txt", "")
            os.kill(os.getppid(), signal.SIGSTOP)
            time.sleep(1.7)
            os.kill(os.getppid(), signal.SIGCONT)
        return route

    def edits_itself_and_exits(self, *_):
        note(__file__, "# edited")
        os._exit(3)

    def stops_short(self, request, route):
        return route[:-1]

    def malformed(self, *_):
        return {"route": object()}

    def not_a_number(self, request, route):
        return [*route[:-1], (float("nan"), 0)]

    def chatters_and_scribbles(self, request, route):
        print('{"sample_id": "x", "path": []}')
        os.write(1, b"from C\n")
        assert not sys.stdin.read()
        request.elevation[:] = request.input_tensor[:] = 0
        request.obstacles[:] = True
        return route

    def odd_notes(self, request, route):
        return PlanResult(iter(route), work={"expansions": np.int64(3)}, diagnostics={(1, 2): set})

    def reports_its_input(self, request, route):
        seen = {
            "fields": sorted(vars(request)),
            "metadata": sorted(request.metadata),
            "tensor": request.input_tensor,
            "elevation": request.elevation,
        }
        return PlanResult(route, diagnostics=seen)


class Predictor:
    def predict_path(self, scene):
        assert not len(scene.oracle_path)
        return PlannerOutput(fewest_steps(scene.obstacles, scene.start, scene.goal), 0.0)


def from_tensor(tensor, expected):
    assert expected == 1e-3
    start, goal = (tuple(np.argwhere(tensor[..., 1] == mark)[0]) for mark in (0, 1))
    return np.array(fewest_steps(tensor[..., 2], start, goal), dtype=np.float32)


def from_scene(*, elevation, obstacles, start, goal, cost_model, cost_weight, expected):
    return fewest_steps(obstacles, start, goal)


def from_request(request, expected):
    return PlanResult(fewest_steps(request.obstacles, request.start, request.goal))


def straight_line(request):
    return PlanResult(
        [np.add(request.start, 0.2), request.goal], work={"expansions": request.goal[0]}
    )


def exact_from_keywords(*, elevation, obstacles, start, goal, cost_model, cost_weight, **rules):
    task = elevation, obstacles, start, goal, cost_model, cost_weight
    return passage_eval.AStarPlanner().plan(PlanRequest("", *task, **rules))


def exact_from_tensor(tensor, graph, friction):
    start, goal = (tuple(np.argwhere(tensor[..., 1] == mark)[0]) for mark in (0, 1))
    task = tensor[..., 0].astype(float) * 9197 - 430, tensor[..., 2], start, goal
    objective = graph.cost_model, graph.cost_weight, graph
    return passage_eval.AStarPlanner().plan(PlanRequest("", *task, *objective, friction=friction))
