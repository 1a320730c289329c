"""Collecting one series' requests into its scores, its failures and its worst routes."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from passage_eval.errors import InputError
from passage_eval.pooling.totals import Columns, primary_metrics_from_arrays
from passage_eval.records import STATUSES, Floats, Scene
from passage_eval.records.runs import (
    FEW_TIMED_REQUESTS,
    METRIC_CONTRACT,
    THUMBNAIL_SIDE,
    WORST_KEPT,
    Failure,
    Latency,
    Manifest,
    RequestRecord,
    SeriesScore,
    Thumbnail,
    WorstRoute,
)
from passage_eval.scoring import RouteScore
from passage_eval.scoring.metrics import Attempt, task_row

# These follow from other arrays, so `per_sample.npz` does without them.
_NOT_STORED = ("terminal_ok", "direct_success")
_COUNTS = ("repeat_index", "status", "obstacle_cells", "oracle_len")
_DRAWN_CELLS = 20_000
_NUMBER = re.compile(r"(?<!code )(?<!signal )(?<!line )(?<!\d)-?\d+(\.\d+)?")
_CAUSES_KEPT = 20
_OTHER_CAUSES = "other causes"


def request_row(
    scene: Scene,
    strata: Mapping[str, float],
    record: RequestRecord,
    score: RouteScore,
    *,
    timed: bool,
) -> dict[str, float | None]:
    return {
        "repeat_index": record.repeat_index,
        "status": STATUSES.index(record.status),
        **task_row(Attempt(score, scene, record)),
        "fresh_process": record.fresh_process,
        "latency_ms": record.total_wall_ms if timed else math.nan,
        **strata,
    }


def stored_columns(
    rows: Columns, sample_ids: NDArray[Any], blocks: NDArray[Any], quality_repeat: int
) -> Columns:
    """The arrays of `per_sample.npz`, from the columns of `request_row`."""
    return {name: values for name, values in rows.items() if name not in _NOT_STORED} | {
        "sample_id": sample_ids,
        "cluster_id": blocks,
        "status": np.array(STATUSES)[rows["status"]],
        "quality_repeat_index": np.array(quality_repeat),
        "primary_quality": rows["repeat_index"] == quality_repeat,
        "reference_qualified": np.ones(len(sample_ids), np.bool_),
    }


def repeat_metrics(rows: Columns, repeat: int) -> dict[str, float | None]:
    metrics = primary_metrics_from_arrays(
        rows | {"primary_quality": rows["repeat_index"] == repeat}
    )
    return {name: None if math.isnan(value) else value for name, value in metrics.items()}


class Tally:
    """Takes a series' requests by task, and within a task by repeat."""

    def __init__(self, manifest: Manifest, n_tasks: int) -> None:
        self._manifest = manifest
        self._timed = manifest.spec.measure_latency
        self._quality_repeat = manifest.spec.quality_repeat_index * (manifest.series == "warm")
        self._rows: NDArray[Any] = np.zeros(n_tasks * manifest.repeats)
        self._count = 0
        self._failures = FailureCounts()
        self._parallel = False
        self._first_route = ""
        self._unsteady_tasks: set[str] = set()
        self.worst = WorstKeeper(manifest.seed)

    def add(
        self,
        scene: Scene,
        strata: Mapping[str, float],
        record: RequestRecord,
        route: Floats,
        score: RouteScore,
    ) -> None:
        expected = (scene.sample_id, self._count % self._manifest.repeats, score.check.valid)
        if (record.sample_id, record.repeat_index, record.legal_path) != expected:
            raise InputError(f"sample {scene.sample_id}: its saved request does not fit its task")
        values = request_row(scene, strata, record, score, timed=self._timed)
        if not self._count:
            types = [(name, _column_type(name, value)) for name, value in values.items()]
            self._rows = np.zeros(len(self._rows), types)
        self._rows[self._count] = tuple(values.values())
        self._count += 1
        self._note(record)
        if self._manifest.series == "warm" and record.repeat_index == self._quality_repeat:
            self.worst.offer(scene, record, route, score)

    def columns(self, sample_ids: Sequence[str], blocks: Sequence[str] | None) -> Columns:
        """The arrays of `per_sample.npz`. An unknown block is an empty `cluster_id`."""
        repeats = self._manifest.repeats
        return stored_columns(
            {name: self._rows[name] for name in self._rows.dtype.names or ()},
            np.repeat(sample_ids, repeats),
            np.repeat(blocks or [""] * len(sample_ids), repeats),
            self._quality_repeat,
        )

    @property
    def n_failed(self) -> int:
        return int(np.count_nonzero(~self._rows["success"]))

    def score(self, notes: list[str]) -> SeriesScore:
        manifest = self._manifest
        statuses = Counter(self._rows["status"].tolist())
        return SeriesScore(
            provenance=SeriesScore.stamp(procedure_id=manifest.procedure_id),
            metric_contract=METRIC_CONTRACT,
            method_name=manifest.spec.title,
            seed=manifest.seed,
            series=manifest.series,
            quality_repeat_index=self._quality_repeat,
            metrics=repeat_metrics(
                {name: self._rows[name] for name in self._rows.dtype.names or ()},
                self._quality_repeat,
            ),
            latency=self._latency(),
            status_counts={STATUSES[code]: count for code, count in sorted(statuses.items())},
            failures=self._failures.most_common(),
            routes_differing_between_repeats=len(self._unsteady_tasks),
            notes=manifest.notes + notes + self._latency_notes(),
        )

    def _note(self, record: RequestRecord) -> None:
        self._parallel |= record.parallel
        if record.repeat_index == 0:
            self._first_route = record.route_hash
        elif record.route_hash != self._first_route:
            self._unsteady_tasks.add(record.sample_id)
        if record.status != "ok":
            self._failures.add(
                Failure(
                    status=record.status, count=1, sample_id=record.sample_id, reason=record.reason
                )
            )

    def _latency(self) -> Latency | None:
        if not self._timed:
            return None
        return Latency.of(
            self._rows["latency_ms"],
            boundary=self._manifest.timing_boundary,
            parallel=self._parallel,
            hardware=self._manifest.hardware,
        )

    def _latency_notes(self) -> list[str]:
        if not self._timed or self._manifest.series != "warm":
            return []
        notes = []
        if len(self._rows) < FEW_TIMED_REQUESTS:
            notes.append(
                f"latency rests on fewer than {FEW_TIMED_REQUESTS} warm requests a seed, "
                "so its tail is unreliable"
            )
        if self._rows["fresh_process"].any():
            notes.append(
                "some warm requests were the first of a restarted planner, and may have run cold "
                "(see fresh_process in requests.jsonl)"
            )
        return notes


class WorstKeeper:
    """The first failures and the costliest legal routes; failures alone would crowd those out."""

    def __init__(self, seed: int | None) -> None:
        self._seed = seed
        self._failed: list[WorstRoute] = []
        self._costly: list[WorstRoute] = []

    def offer(self, scene: Scene, record: RequestRecord, route: Floats, score: RouteScore) -> None:
        kept = self._costly if score.valid else self._failed
        if score.regret <= (kept[-1].regret if len(kept) == WORST_KEPT else 0):
            return
        kept.append(
            WorstRoute(
                sample_id=scene.sample_id,
                seed=self._seed,
                status=record.status,
                reason=record.reason,
                regret=score.regret,
                route=drawable(route),
                reference=scene.oracle_path.tolist(),
                terrain=_thumbnail(scene),
            )
        )
        kept.sort(key=lambda each: -each.regret)
        del kept[WORST_KEPT:]

    def routes(self) -> list[WorstRoute]:
        return self._failed + self._costly


def drawable(route: Floats) -> list[tuple[float, float]]:
    return [
        (row, col) for row, col in route[np.isfinite(route).all(axis=1)][:_DRAWN_CELLS].tolist()
    ]


def _thumbnail(scene: Scene) -> Thumbnail:
    stride = -(-max(scene.elevation.shape) // THUMBNAIL_SIDE)
    # Shading needs two cells each way, which a long and thin scene may lack.
    kept = np.ix_(
        *(np.arange(0, max(n, stride + 1), stride).clip(max=n - 1) for n in scene.elevation.shape)
    )
    heights = scene.elevation[kept]
    relief = float(np.ptp(heights))
    levels = (heights - heights.min()) * (65535 / relief if relief else 0)
    return Thumbnail(
        rows=heights.shape[0],
        cols=heights.shape[1],
        stride=stride,
        cell_size_m=scene.pixel_size_m,
        relief_m=relief,
        heights=levels.round().astype("<u2").tobytes(),
        obstacles=np.packbits(scene.obstacles[kept]).tobytes(),
    )


class FailureCounts:
    """Reasons that differ only in their cells or times are one cause."""

    def __init__(self, failures: Iterable[Failure] = ()) -> None:
        self._causes: dict[tuple[str, str], Failure] = {}
        for failure in failures:
            self.add(failure)

    def add(self, failure: Failure) -> None:
        key = failure.status, _NUMBER.sub("#", failure.reason)
        if key not in self._causes and len(self._causes) >= _CAUSES_KEPT:
            key, failure = (failure.status, _OTHER_CAUSES), replace(failure, reason=_OTHER_CAUSES)
        first = self._causes.get(key)
        self._causes[key] = replace(first, count=first.count + failure.count) if first else failure

    def most_common(self) -> list[Failure]:
        return sorted(self._causes.values(), key=lambda failure: -failure.count)


def _column_type(name: str, first: object) -> type:
    """A number is a float unless it is a known count, as a later task's may be NaN."""
    if isinstance(first, bool | np.bool_):
        return np.bool_
    return np.int64 if name in _COUNTS else np.float64
