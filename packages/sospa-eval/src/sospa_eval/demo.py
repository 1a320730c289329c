"""A small generated example: street scenes, and two imperfect submissions."""

from pathlib import Path
from typing import Any

import numpy as np

from evalcore.storage import write_json, write_text
from sospa_eval._arrays import Floats

DRIVES, FRAMES = 32, 2
DESCRIPTION = (
    f"All of this is generated: {DRIVES * FRAMES} street scenes from {DRIVES} drives, and two "
    "submissions\nmade by disturbing them. The scores say nothing about any model."
)
_NOTE = "GENERATED.txt"
_JSON = ("gts", "groups", "baseline", "improved", "baseline-result", "improved-result")
_NAMES = {name: f"{name}.json" for name in _JSON} | {"page": "report.html"}
FILES = [_NOTE, *_NAMES.values()]
_DIVIDER, _CROSSING, _BOUNDARY = range(3)
_POINTS = 20

Truth = dict[int, list[Floats]]


def write_example(folder: Path) -> None:
    """Write `gts.json`, `baseline.json`, `improved.json` and `groups.json`."""
    write_text(folder / _NOTE, DESCRIPTION + "\n")
    rng = np.random.default_rng(0)
    truth, groups = {}, {}
    for drive in range(DRIVES):
        lanes, bend = int(rng.integers(2, 5)), rng.uniform(-0.006, 0.006)
        for frame in range(FRAMES):
            token = f"drive{drive:02}-frame{frame}"
            truth[token], groups[token] = _street(rng, lanes, bend), f"drive{drive:02}"
    write_json(folder / "gts.json", truth, indent=None)
    write_json(folder / "groups.json", groups)
    for name, noise, recall in (("baseline", 0.35, 0.8), ("improved", 0.25, 0.9)):
        results = {token: _predict(rng, scene, noise, recall) for token, scene in truth.items()}
        submission = {"meta": {"generated": True}, "results": results}
        write_json(folder / f"{name}.json", submission, indent=None)


def commands(folder: Path) -> list[list[str]]:
    """Arguments that score both submissions, compare them and report on the better one."""
    scoring = "--gts gts --roi-size 60x30 --metric sospa --groups groups"
    lines = [
        f"evaluate --preds baseline {scoring} --output baseline-result",
        f"evaluate --preds improved {scoring} --output improved-result",
        "compare baseline-result improved-result --groups groups",
        "report improved-result --gts gts --preds improved --output page",
    ]
    paths = {word: str(folder / name) for word, name in _NAMES.items()}
    return [[paths.get(word, word) for word in line.split()] for line in lines]


def _street(rng: np.random.Generator, lanes: int, bend: float) -> Truth:
    """A bending road that a crossing interrupts."""
    edges = 3.5 * (np.arange(lanes + 1) - lanes / 2) + rng.uniform(-1, 1)
    near = rng.uniform(-18, 14)
    far = near + 4

    def on_road(x: Any, y: Any) -> Floats:
        return np.column_stack([x, y + bend * np.square(x)]).round(3)

    stretches = [np.linspace(-30, near - 1, 8), np.linspace(far + 1, 30, 8)]
    return {
        _DIVIDER: [on_road(x, edge) for edge in edges[1:-1] for x in stretches],
        _CROSSING: [on_road([near, far, far, near, near], edges[[0, 0, -1, -1, 0]])],
        _BOUNDARY: [on_road(np.linspace(-30, 30, 16), edge) for edge in edges[[0, -1]]],
    }


def _predict(rng: np.random.Generator, truth: Truth, noise: float, recall: float) -> dict[str, Any]:
    """Most lines, shifted and bent, and some that are not there."""
    found = []
    for label, lines in truth.items():
        for line in lines:
            if rng.random() < recall:
                head, tail = rng.normal(0, noise, (2, 2))
                drift = np.linspace(head, tail, _POINTS)
                found.append((_evenly(line) + drift, rng.beta(6, 2), label))
    for _ in range(6):
        start = rng.uniform((-25, -11), (15, 11))
        stray = np.linspace(start, start + rng.uniform((4, -3), (14, 3)), _POINTS)
        found.append((stray, rng.beta(1.5, 5), int(rng.choice([_DIVIDER, _BOUNDARY]))))
    vectors, scores, labels = zip(*found, strict=True)
    return {"vectors": np.round(vectors, 2), "scores": scores, "labels": labels}


def _evenly(line: Floats) -> Floats:
    along = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    places = np.linspace(0, along[-1], _POINTS)
    return np.column_stack([np.interp(places, along, axis) for axis in line.T])
