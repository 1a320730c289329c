"""The in-process robometrics workloads, which run unchanged on version 0.3.1 and on ours.

As a script, it answers each workload name on its standard input with one timed run; that is how
the original is measured in its own environment.
"""

import json
import sys
import time
from typing import Any

import numpy as np

from robometrics import Evaluator

STEPS = 60


def workloads(scale: int = 1) -> dict[str, dict[str, Any]]:
    """The arguments of `evaluate_dataset`, by workload."""
    rng = np.random.default_rng(0)
    truths = np.cumsum(rng.normal([1.0, 0.0], 0.3, (10_000 * scale, STEPS, 2)), axis=1)
    paths = truths + rng.normal(0, 0.5, truths.shape)
    modes = rng.normal(0, 2.0, (len(truths), 6, STEPS, 2))
    modes += truths[:, None]
    actors = np.cumsum(rng.normal([0.9, 0.0], 0.3, (8, STEPS, 2)), axis=1) + rng.normal(
        0, 4, (8, 1, 2)
    )
    road = [[-5, -3], [30, -4], [70, -3], [70, 3], [30, 4], [-5, 3]]
    junction = [[25, -20], [35, -20], [35, 20], [25, 20]]
    errors = ["ade", "fde"]
    return {
        "stacked": {"predictions": paths, "ground_truths": truths, "metrics": errors},
        "lists": {
            "predictions": [path.copy() for path in paths],
            "ground_truths": [truth.copy() for truth in truths],
            "metrics": errors,
        },
        "modes": {
            "predictions": modes,
            "ground_truths": truths,
            "metrics": ["min_ade", "min_fde", "miss_rate"],
        },
        "actors": {
            "predictions": paths[: 1_000 * scale],
            "ground_truths": truths[: 1_000 * scale],
            "metrics": ["collision_rate", "min_distance_to_actors", "offroad_rate", "soft_ttc"],
            "actor_trajs": list(actors),
            "drivable_polygons": [road, junction],
            "ego_radius": 0.5,
            "actor_radius": 0.5,
            "dt": 0.1,
        },
    }


def timed_run(arguments: dict[str, Any]) -> tuple[float, list[float]]:
    """The seconds that one evaluation takes, and its values."""
    start = time.perf_counter()
    result = Evaluator().evaluate_dataset(**arguments)
    return time.perf_counter() - start, [metric.value for metric in result.results]


if __name__ == "__main__":
    by_name = workloads()
    for line in sys.stdin:
        print(json.dumps(timed_run(by_name[line.strip()])), flush=True)
