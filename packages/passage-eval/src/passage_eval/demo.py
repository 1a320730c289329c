"""The example that `passage-eval demo` lays out and runs."""

from contextlib import suppress
from pathlib import Path

from evalcore.storage import write_text
from passage_eval.errors import InputError
from passage_eval.runs import folders

DESCRIPTION = (
    "The terrain is real: the Jacksboro fault, Tennessee, from matplotlib's sample data.\n"
    "Endpoints and obstacles are generated."
)

_MARKER = ".passage-eval-demo"
_WRITTEN_FOLDERS = ("tasks", "runs/astar", "runs/greedy")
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


def prepare_demo(folder: Path) -> list[list[str]]:
    """Write the terrain and two specs, and return the commands that lead to a verdict."""
    from passage_eval.build import write_sample_dem

    if not (folder / _MARKER).exists():
        _check_unused(folder)
    write_text(folder / _MARKER, "`passage-eval demo` replaces its own files in this folder.\n")
    _remove_earlier_runs(folder)
    write_sample_dem(folder / "terrain.tif")
    for name, planner in _PLANNERS.items():
        write_text(folder / f"{name}.yaml", _SPEC.format(name=name, planner=planner))
    lines = [
        "build --dem @terrain.tif --resolution 64 --n-samples 120 --split test --output @tasks",
        "run --spec @astar.yaml --output @runs/astar",
        "run --spec @greedy.yaml --output @runs/greedy",
        "compare --run @runs/astar --run @runs/greedy --output @compare.json",
        "report --compare @compare.json --output @report.html",
    ]
    return [
        [str(folder / word[1:]) if word.startswith("@") else word for word in line.split()]
        for line in lines
    ]


def _check_unused(folder: Path) -> None:
    files = ("terrain.tif", "compare.json", *(f"{name}.yaml" for name in _PLANNERS))
    for name in (*_WRITTEN_FOLDERS, *files):
        if (folder / name).exists():
            raise InputError(
                f"{folder / name}: the demo did not write this; choose another --output"
            )


def _remove_earlier_runs(folder: Path) -> None:
    """Only files of the names that a run writes."""
    for name in _PLANNERS:
        home = folders.seed_folder(folder / "runs" / name, None)
        for series in (home / "cold", home / "warmup", home):
            for file in folders.ALL_FILES:
                (series / file).unlink(missing_ok=True)
            with suppress(OSError):
                series.rmdir()
