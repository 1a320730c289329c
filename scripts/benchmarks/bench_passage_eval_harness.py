"""What the harness adds to a request, here and in release 1.0. Only public names are used."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import REPOSITORY, best_seconds, first_release, python_path

import passage_eval

PASSES, ROUNDS = 3, 3
SPEC = {
    "inference": "bench_passage_eval_harness:StampedPlanner",
    "measure_latency": True,
    "latency_warmup": 0,
    "latency_repeats": PASSES,
}


class StampedPlanner(passage_eval.GreedyToGoalPlanner):
    """Notes when each call begins and ends, so that the time between calls can be found."""

    def plan(self, request: passage_eval.PlanRequest) -> passage_eval.PlanResult:
        began = time.perf_counter()
        result = super().plan(request)
        return replace(result, diagnostics={"call": [began, time.perf_counter()]})


def between_calls_and_reading_ms(spec: Path) -> tuple[float, float]:
    """The mean time between the planner's calls in the best pass, and to read one scene."""
    with tempfile.TemporaryDirectory() as output:
        [folder] = passage_eval.run_requests(spec, output)
        lines = (folder / "requests.jsonl").read_bytes().splitlines()
    calls = np.reshape([json.loads(line)["diagnostics"]["call"] for line in lines], (-1, PASSES, 2))
    fields = json.loads(spec.read_text())
    cohort = passage_eval.open_cohort(
        **{key: fields[key] for key in ("dataset_path", "resolution", "split")}
    )
    [reading] = best_seconds(lambda: sum(1 for _ in cohort), repeats=PASSES)
    between = (calls[1:, :, 0] - calls[:-1, :, 1]).mean(axis=0).min()
    return 1000 * between, 1000 * reading / len(cohort)


def added_ms(spec: Path) -> list[float]:
    """Ours, and then release 1.0's if this clone's history holds it. The two take turns."""
    trees = [*filter(None, [REPOSITORY, first_release(spec.parent)])]

    def measured(tree: Path) -> list[float]:
        folders = f"{Path(__file__).parent}{os.pathsep}{python_path(tree)}"
        variables = os.environ | {"PYTHONPATH": folders}
        return json.loads(subprocess.check_output([sys.executable, __file__, spec], env=variables))

    between, reading = np.min([[*map(measured, trees)] for _ in range(ROUNDS)], axis=0).T
    return (between - reading).tolist()


if __name__ == "__main__":
    print(json.dumps(between_calls_and_reading_ms(Path(sys.argv[1]))))
