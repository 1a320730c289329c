"""Results split by the terrain, the clutter and the length of the task."""

from itertools import pairwise
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from passage_eval.comparison.records import Stratum
from passage_eval.comparison.runs import ScoredRun
from passage_eval.io.specs import read_document
from passage_eval.records import Floats, Mask
from passage_eval.records.spec import DOCUMENT_VERSION

Axis = Literal["elev_std", "obstacle_fraction", "endpoint_separation_normalized"]

AXIS_COLUMNS: dict[Axis, str] = {
    "elev_std": "elev_std",
    "obstacle_fraction": "obs_density",
    "endpoint_separation_normalized": "endpoint_separation_normalized",
}


class StrataSpec(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Axes, and their bins' edges by name or in the same order."""

    format_version: int = DOCUMENT_VERSION
    axes: list[Axis]
    edges: dict[Axis, list[float]] | list[list[float]]

    def __post_init__(self) -> None:
        if not self.axes or not len(self.edges) == len(self.axes) == len(set(self.axes)):
            raise ValueError("name each axis once, and give each one list of edges")
        for axis, edges in self.edges_by_axis.items():
            if len(edges) < 2 or not all(low < high for low, high in pairwise(edges)):
                raise ValueError(f"{axis} needs two or more edges, in rising order")

    @property
    def edges_by_axis(self) -> dict[Axis, list[float]]:
        if isinstance(self.edges, dict):
            return {axis: self.edges.get(axis, []) for axis in self.axes}
        return dict(zip(self.axes, self.edges, strict=True))


def read_strata_spec(path: Path) -> StrataSpec:
    return read_document(path, StrataSpec)


def stratify(run: ScoredRun, spec: StrataSpec) -> list[Stratum]:
    """One summary for each joint bin that holds a task."""
    tasks, axes = run.seeds[0].tasks, spec.edges_by_axis
    bins = np.stack([bin_of(tasks[AXIS_COLUMNS[axis]], edges) for axis, edges in axes.items()], 1)
    return [
        _stratum(
            run,
            {axis: _label(edges, i) for (axis, edges), i in zip(axes.items(), joint, strict=True)},
            (bins == joint).all(axis=1),
        )
        for joint in np.unique(bins, axis=0)
    ]


def bin_of(values: Floats, edges: list[float]) -> NDArray[np.intp]:
    """Bins are `[a, b)` and the last is closed. A value outside gets the number after the last.

    >>> bin_of(np.array([-1, 0, 1, 2, 3]), [0, 1, 2]).tolist()
    [2, 0, 1, 1, 2]
    """
    inside = (values >= edges[0]) & (values <= edges[-1])
    return np.where(inside, np.searchsorted(edges[1:-1], values, side="right"), len(edges) - 1)


def _label(edges: list[float], number: int) -> str:
    if number == len(edges) - 1:
        return "unknown"
    return f"[{edges[number]:g}, {edges[number + 1]:g}{']' if number == len(edges) - 2 else ')'}"


def _stratum(run: ScoredRun, bins: dict[str, str], chosen: Mask) -> Stratum:
    regret = [seed.tasks["regret"][chosen] for seed in run.seeds]
    times = [seed.latency_ms[chosen] for seed in run.seeds]
    return Stratum(
        bins=bins,
        n_tasks=int(chosen.sum()),
        cost_regret_median=float(np.median(regret, axis=1).mean()),
        cost_regret_p90=float(np.quantile(regret, 0.9, axis=1).mean()),
        legal_route_rate=float(np.mean([seed.tasks["legal_path"][chosen] for seed in run.seeds])),
        latency_p50_ms=float(np.median(times)) if run.seeds[0].score.latency else None,
    )
