"""Collecting one series' per-request scores, and pooling them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from passage_eval.contracts import STATUSES, Floats, Scene
from passage_eval.errors import InputError
from passage_eval.execution.worst import WorstKeeper
from passage_eval.io.per_sample import METRIC_CONTRACT
from passage_eval.pooling import Columns, primary_metrics_from_arrays
from passage_eval.runs.failures import FailureCounts
from passage_eval.runs.records import Manifest, QualifiedTask, RequestRecord
from passage_eval.runs.scores import FEW_TIMED_REQUESTS, Failure, Latency, SeriesScore
from passage_eval.scoring import RouteScore

_ROW = np.dtype(
    [
        ("repeat_index", "i8"),
        ("status", "i1"),
        ("regret", "f8"),
        ("assd", "f8"),
        ("h95", "f8"),
        ("iou", "f8"),
        ("success", "?"),
        ("obstacle_violation", "?"),
        ("valid_path", "?"),
        ("connected_path", "?"),
        ("legal_path", "?"),
        ("repair", "?"),
        ("fallback", "?"),
        ("fresh_process", "?"),
        ("obstacle_cells", "i8"),
        ("pred_costs", "f8"),
        ("oracle_costs", "f8"),
        ("latency_ms", "f8"),
        ("obs_density", "f8"),
        ("elev_std", "f8"),
        ("oracle_len", "i8"),
        ("endpoint_separation_normalized", "f8"),
    ]
)
_RATES = {
    "connected_path_rate": "connected_path",
    "legal_route_rate": "legal_path",
    "terminal_ok_rate": "success",
    "repair_rate": "repair",
    "fallback_rate": "fallback",
}


class Tally:
    """Takes a series' requests by task, and within a task by repeat."""

    def __init__(self, manifest: Manifest, n_tasks: int) -> None:
        self._manifest = manifest
        self._timed = manifest.spec.measure_latency
        self._quality_repeat = manifest.spec.quality_repeat_index * (manifest.series == "warm")
        self._rows = np.zeros(n_tasks * manifest.repeats, _ROW)
        self._count = 0
        self._failures = FailureCounts()
        self._parallel = False
        self._first_route = ""
        self._unsteady_tasks: set[str] = set()
        self.worst = WorstKeeper(manifest.seed)

    def add(
        self,
        scene: Scene,
        task: QualifiedTask,
        strata: Mapping[str, float],
        record: RequestRecord,
        route: Floats,
        score: RouteScore,
    ) -> None:
        expected = (scene.sample_id, self._count % self._manifest.repeats, score.check.valid)
        if (record.sample_id, record.repeat_index, record.legal_path) != expected:
            raise InputError(f"sample {scene.sample_id}: its saved request does not fit its task")
        values = {
            "repeat_index": record.repeat_index,
            "status": STATUSES.index(record.status),
            "regret": score.regret,
            "assd": score.assd,
            "h95": score.h95,
            "iou": score.iou,
            "success": record.status == "ok",
            "obstacle_violation": score.check.violation,
            "valid_path": score.valid,
            "connected_path": score.check.connected,
            "legal_path": score.check.valid,
            "repair": "repair" in record.stages_used,
            "fallback": "fallback" in record.stages_used,
            "fresh_process": record.fresh_process,
            "obstacle_cells": score.check.obstacle_cells,
            "pred_costs": score.cost,
            "oracle_costs": task.cost,
            "latency_ms": record.total_wall_ms if self._timed else math.nan,
            **strata,
        }
        self._rows[self._count] = tuple(values[name] for name in _ROW.names or ())
        self._count += 1
        self._note(record)
        if self._manifest.series == "warm" and record.repeat_index == self._quality_repeat:
            self.worst.offer(scene, record, route, score)

    def columns(self, sample_ids: Sequence[str], blocks: Sequence[str] | None) -> Columns:
        """The arrays of `per_sample.npz`. An unknown block is an empty `cluster_id`."""
        repeats = self._manifest.repeats
        return {name: self._rows[name] for name in _ROW.names or ()} | {
            "sample_id": np.repeat(sample_ids, repeats),
            "cluster_id": np.repeat(blocks or [""] * len(sample_ids), repeats),
            "status": np.array(STATUSES)[self._rows["status"]],
        }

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
            metrics=self._metrics(),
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

    def _metrics(self) -> dict[str, float | None]:
        rows = self._rows[self._rows["repeat_index"] == self._quality_repeat]
        valid = rows["valid_path"]
        metrics = primary_metrics_from_arrays({name: rows[name] for name in _ROW.names or ()})
        metrics |= {rate: float(rows[flag].mean()) for rate, flag in _RATES.items()}
        metrics["direct_success_rate"] = float((valid & ~rows["repair"] & ~rows["fallback"]).mean())
        metrics["path_iou_diagnostic"] = (
            float(rows["iou"][valid].mean()) if valid.any() else math.nan
        )
        return {name: None if math.isnan(value) else value for name, value in metrics.items()}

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
