"""The spec that `init-spec` writes."""

from pathlib import Path

import yaml

from evalcore.storage import write_json, write_text
from passage_eval.errors import InputError

_STARTER = """\
# Paths are relative to this file.
format_version: 1

method_name: my-planner
family: classical
architecture: greedy
# Your planner, as module:attribute. For any other program, use `command: [./planner]` instead.
inference: passage_eval.baselines:GreedyToGoalPlanner
inference_kwargs: {}
seeds: [1234, 2026, 3407]  # null if the planner has no training seed

dataset_path: tasks  # the folder that `passage-eval build` wrote
resolution: 64
split: test
n_samples: null  # every scene of the split; a number takes the first ones
cost_model: elevation  # or slope_uphill, energy
task_variant: obstacles  # or free

budget:
  wall_time_ms: 5000
measure_latency: true  # false runs each task only once
latency_warmup: 1  # passes over all the tasks
latency_repeats: 1
"""


def write_starter_spec(path: Path) -> None:
    if path.is_file():
        raise InputError(f"{path}: it exists already; choose another name")
    if path.suffix.lower() == ".json":
        write_json(path, yaml.safe_load(_STARTER))
    else:
        write_text(path, _STARTER)
