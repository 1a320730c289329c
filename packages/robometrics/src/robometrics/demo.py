"""Small generated inputs that show each kind of evaluation."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from evalcore.storage import write_text
from robometrics.schemas.arrays import Floats

DESCRIPTION = (
    "All data is generated: 60 pedestrians in three scenes, and two forecasters. The candidate "
    "follows curves, which helps on the plaza and in the park but misleads it at the station."
)

FILES = (
    *("truth.csv", "baseline.csv", "candidate.csv", "baseline.json", "candidate.json"),
    *("episodes_baseline.csv", "episodes_candidate.csv", "reference.txt", "estimate.txt"),
    "report.html",
)

# For each scene, in radians a step: how far people turn, and the candidate's error in that.
_SCENES = {"park": (0.07, 0.02), "plaza": (0.06, 0.02), "station": (0.01, 0.03)}
_PEDESTRIANS, _WINDOWS, _STEPS = 20, 4, 12


def write_inputs(folder: Path) -> None:
    """Write forecasts, episode logs and a pair of pose files, replacing only those."""
    rng = np.random.default_rng(0)
    _write_forecasts(folder, rng)
    _write_episodes(folder / "episodes_baseline.csv", rng, success_rate=0.7)
    _write_episodes(folder / "episodes_candidate.csv", rng, success_rate=0.68)
    _write_poses(folder, rng)


def commands(folder: Path) -> list[list[str]]:
    """The arguments of the commands that score and compare the forecasts."""
    truth, report = str(folder / "truth.csv"), str(folder / "report.html")
    forecasts = [str(folder / f"{name}.csv") for name in ("baseline", "candidate")]
    results = [str(folder / f"{name}.json") for name in ("baseline", "candidate")]
    scoring = ["--gt", truth, "--metrics", "ade", "fde", "--group-by", "pedestrian"]
    gating = ["--paired", "--tolerance", "ade=0.05", "--by", "scene", "--worst", "4"]
    drawing = ["--gt", truth, "--pred-a", forecasts[0], "--pred-b", forecasts[1]]
    return [
        *(
            ["evaluate", "--pred", forecast, *scoring, "--output", result]
            for forecast, result in zip(forecasts, results, strict=True)
        ),
        ["compare", *results, *gating, "--report", report, *drawing],
    ]


def _write_forecasts(folder: Path, rng: np.random.Generator) -> None:
    rows: dict[str, list[Sequence[object]]] = {"truth": [], "baseline": [], "candidate": []}
    for scene, (curviness, misjudgement) in _SCENES.items():
        for number in range(_PEDESTRIANS):
            walker, speed, turn = (
                f"{scene}-{number}",
                rng.uniform(0.4, 0.6),
                rng.normal(0, curviness),
            )
            for window in range(_WINDOWS):
                start, heading = rng.uniform(0, 20, 2), rng.uniform(0, 2 * np.pi)
                walks = {
                    "truth": _arc(start, heading, speed, turn) + rng.normal(0, 0.03, (_STEPS, 2)),
                    "baseline": _arc(start, heading, speed, 0),
                    "candidate": _arc(start, heading, speed, rng.normal(turn, misjudgement)),
                }
                for name, walk in walks.items():
                    labels = [scene, walker] if name == "truth" else []
                    rows[name] += [
                        [f"{walker}-{window}", step, x, y, *labels]
                        for step, (x, y) in enumerate(walk.round(3).tolist())
                    ]
    for name, own in rows.items():
        header = "id,step,x,y" + (",scene,pedestrian" if name == "truth" else "")
        _write_rows(folder / f"{name}.csv", header, own, ",")


def _arc(start: Floats, heading: float, speed: float, turn: float) -> Floats:
    headings = heading + turn * np.arange(1, _STEPS + 1)
    steps = speed * np.column_stack([np.cos(headings), np.sin(headings)])
    return np.asarray(start + steps.cumsum(axis=0))


def _write_episodes(path: Path, rng: np.random.Generator, success_rate: float) -> None:
    rows = []
    for seed in range(5):
        skill = success_rate + rng.normal(0, 0.04)
        for task in "pick", "place":
            for number in range(20):
                success = int(rng.random() < skill)
                steps = int(rng.integers(60, 140)) if success else 200
                rows.append([f"{task}-{seed}-{number}", task, seed, success, steps])
    _write_rows(path, "id,task,seed,success,steps", rows, ",")


def _write_poses(folder: Path, rng: np.random.Generator) -> None:
    """A figure of eight, and a slower, drifting estimate of it in a frame of its own."""
    times = np.arange(600) / 20
    phase = 2 * np.pi * times / 30
    places = np.column_stack([4 * np.sin(phase), 2 * np.sin(2 * phase), 0.2 * np.sin(3 * phase)])
    yaws = np.arctan2(np.cos(2 * phase), np.cos(phase))
    drifted = places + np.cumsum(rng.normal(0, 0.004, places.shape), axis=0)
    turned = np.column_stack([-drifted[:, 1], drifted[:, 0], drifted[:, 2]])
    for name, stamps, positions, angles, stride in (
        ("reference", times, places, yaws, 1),
        ("estimate", times + 0.002, turned, yaws + np.pi / 2, 2),
    ):
        level = np.zeros((len(stamps), 2))
        poses = np.column_stack([stamps, positions, level, np.sin(angles / 2), np.cos(angles / 2)])
        header = "# timestamp tx ty tz qx qy qz qw"
        _write_rows(folder / f"{name}.txt", header, poses[::stride].round(6).tolist(), " ")


def _write_rows(path: Path, header: str, rows: Iterable[Sequence[object]], separator: str) -> None:
    lines = [header, *(separator.join(map(str, row)) for row in rows)]
    write_text(path, "\n".join(lines) + "\n")
