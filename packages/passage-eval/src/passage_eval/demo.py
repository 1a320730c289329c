"""The example that `passage-eval demo` lays out and runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evalcore.storage import regenerating, write_text
from passage_eval.build import write_sample_dem

DESCRIPTION = (
    "The terrain is real: the Jacksboro fault, Tennessee, from matplotlib's sample data.\n"
    "Endpoints and obstacles are generated."
)

_WRITTEN = (
    "terrain.tif astar.yaml greedy.yaml tasks runs/astar runs/greedy compare.json report.html"
)
_COMMANDS = (
    "build --dem @terrain.tif --resolution 64 --n-samples 120 --split test --output @tasks",
    "run --spec @astar.yaml --output @runs/astar",
    "run --spec @greedy.yaml --output @runs/greedy",
    "compare --run @runs/astar --run @runs/greedy --output @compare.json",
    "report --compare @compare.json --output @report.html",
)
_PLANNERS = {"astar": "CanonicalAStarPlanner", "greedy": "GreedyToGoalPlanner"}
_SPEC = """\
method_name: {name}
family: classical
architecture: {name}
inference: passage_eval.baselines:{planner}
seeds: null
dataset_path: tasks
resolution: 64
split: test
n_samples: null
budget:
  wall_time_ms: 5000
latency_warmup: 1
"""


@contextmanager
def prepared_demo(folder: Path) -> Iterator[list[list[str]]]:
    """Write the terrain and two specs, and yield the commands that lead to a verdict."""
    with regenerating(folder, _WRITTEN.split()):
        for emptied in sorted(folder.glob("runs/*/seed-none/**/"), reverse=True):
            with suppress(OSError):  # `run` refuses a seed folder that holds other folders
                emptied.rmdir()
        write_sample_dem(folder / "terrain.tif")
        for name, planner in _PLANNERS.items():
            write_text(folder / f"{name}.yaml", _SPEC.format(name=name, planner=planner))
        yield [
            [str(folder / word[1:]) if word.startswith("@") else word for word in line.split()]
            for line in _COMMANDS
        ]
