"""Summaries of a benchmark of several tasks, each run under several training seeds.

A cell is a metric's mean for one seed and one task. These summaries describe, and never gate.
"""

from typing import Any

import numpy as np

from evalcore.stats import Units
from robometrics.results import EvaluationResult
from robometrics.results.evaluation import sample_array
from robometrics.results.samples import UNKNOWN_LABEL
from robometrics.schemas.arrays import Floats

FEW_RUNS = 10
_RESAMPLES = 2000


def task_cells(result: EvaluationResult, name: str) -> dict[str, Floats]:
    """By task, one cell per seed. Empty unless two or more seeds each ran two or more tasks."""
    labels = result.samples.slices if result.samples and result.metadata.get("episodes") else {}
    if (
        not ("seed" in labels and "task" in labels)
        or UNKNOWN_LABEL in labels["seed"] + labels["task"]
    ):
        return {}
    seeds, tasks = (Units.from_labels(label, labels[label]) for label in ("seed", "task"))
    values = sample_array(result, name)
    kept = np.isfinite(values)
    cells = Units.from_labels("cell", (tasks.index * seeds.count + seeds.index)[kept])
    if min(seeds.count, tasks.count) < 2 or cells.count < seeds.count * tasks.count:
        return {}
    means = cells.means(values[kept]).reshape(tasks.count, seeds.count)
    return dict(zip(tasks.labels.tolist(), means, strict=True))


def across_tasks(by_task: dict[str, Floats], confidence: float) -> dict[str, Any]:
    """The interquartile mean with its interval, and the share of cells above each value."""
    cells, rng = np.array(list(by_task.values())), np.random.default_rng(0)
    tasks, runs = cells.shape
    drawn = (rng.integers(0, runs, cells.shape) for _ in range(_RESAMPLES))
    draws = [_interquartile_mean(np.take_along_axis(cells, each, axis=1)) for each in drawn]
    levels, counts = np.unique(cells, return_counts=True)
    return {
        "runs": runs,
        "tasks": tasks,
        "iqm": _interquartile_mean(cells),
        "iqm_interval": np.quantile(draws, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist(),
        "profile": {
            "tau": levels.tolist(),
            "share_above": (1 - counts.cumsum() / cells.size).tolist(),
        },
    }


def _interquartile_mean(cells: Floats) -> float:
    dropped = cells.size // 4
    return float(np.sort(cells, axis=None)[dropped : cells.size - dropped].mean())


def probability_of_improvement(
    baseline: EvaluationResult, candidate: EvaluationResult, name: str, higher_is_better: bool
) -> float | None:
    """The mean over tasks of the share of pairs of runs that the candidate wins; a tie is half."""
    before, after = task_cells(baseline, name), task_cells(candidate, name)
    if not before or before.keys() != after.keys():
        return None
    rises = [np.sign((after[task][:, None] - before[task]).round(12)).mean() for task in before]
    return float(1 + np.mean(rises) * (1 if higher_is_better else -1)) / 2
