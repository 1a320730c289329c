"""Scored runs as comparisons read them, and whether two of them may be compared."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from evalcore.stats import Sample, Units
from passage_eval.errors import InputError
from passage_eval.io import folders
from passage_eval.io.predictions import load_per_sample_npz
from passage_eval.parallel import SILENT, Observer
from passage_eval.pooling.totals import Columns, metric_sample
from passage_eval.records import Floats
from passage_eval.records.runs import OTHER_HARDWARE, Latency, Manifest, ScoreReceipt, SeriesScore
from passage_eval.scoring.metrics import Metric, table_metrics


@dataclass(frozen=True)
class ScoredSeed:
    """One seed folder.

    Attributes:
        tasks: The per-request arrays of the quality repeat.
        latency_ms: Every request's time, as `(tasks, repeats)`.
    """

    folder: Path
    manifest: Manifest
    score: SeriesScore
    tasks: Columns
    latency_ms: Floats


SeedPairs = list[tuple[ScoredSeed, ScoredSeed]]


@dataclass(frozen=True)
class ScoredRun:
    """One planner's seeds."""

    folder: Path
    seeds: list[ScoredSeed]

    @property
    def manifest(self) -> Manifest:
        return self.seeds[0].manifest

    @property
    def metrics(self) -> list[Metric]:
        """The primary metrics, and each other one of the tables for which the run has values."""
        return [metric for metric in table_metrics() if metric.family or self._has_values(metric)]

    def _has_values(self, metric: Metric) -> bool:
        columns = [seed.tasks.get(metric.column, np.nan) for seed in self.seeds]
        return bool(np.isfinite(sum(columns)).any())

    @property
    def sample_ids(self) -> NDArray[Any]:
        return self.seeds[0].tasks["sample_id"]

    @property
    def block_ids(self) -> NDArray[Any]:
        return self.seeds[0].tasks["cluster_id"]

    @property
    def blocks(self) -> Units | None:
        """The geographic blocks, or None if any task has no location."""
        known = (self.block_ids != "").all()
        return Units.from_labels("block", self.block_ids) if known else None

    def sample(self, metric: Metric) -> Sample:
        blocks = self.blocks or one_block(len(self.sample_ids))
        return metric_sample(metric, [seed.tasks for seed in self.seeds], blocks)

    @property
    def latency(self) -> Latency | None:
        """Over the warm requests of all seeds."""
        each = [seed.score.latency for seed in self.seeds if seed.score.latency]
        if not each:
            return None
        return Latency.of(
            np.concatenate([seed.latency_ms.ravel() for seed in self.seeds]),
            boundary=each[0].boundary,
            parallel=any(latency.parallel for latency in each),
            hardware=each[0].hardware,
        )


def one_block(n_tasks: int) -> Units:
    """Stands in for unknown blocks: it gives every value, and no interval."""
    return Units.from_labels("block", np.zeros(n_tasks))


def load_scored_run(
    run: Path, *, repeat_index: int | None = None, observer: Observer = SILENT
) -> ScoredRun:
    """Read a run's folder or one seed folder, scoring it first if that has not been done."""
    seed_folders = folders.seed_folders(run)
    if not all((seed_folder / folders.RECEIPT).is_file() for seed_folder in seed_folders):
        from passage_eval.execution.scoring import score_run  # late: it loads the dataset reader

        score_run(run, observer=observer)
    seeds = [_load_seed(seed_folder, repeat_index) for seed_folder in seed_folders]
    seeds.sort(key=lambda seed: seed.manifest.seed or 0)
    if seed_folders != [run]:
        _check_one_run(run, seeds)
    return ScoredRun(run, seeds)


def _load_seed(folder: Path, repeat_index: int | None) -> ScoredSeed:
    receipt = ScoreReceipt.read(folder / folders.RECEIPT)
    folders.check_unedited(folder, folders.SCORED_FILES, receipt.files)
    manifest = replace(Manifest.read(folder / folders.MANIFEST), roster=[], input_hashes=[])
    score = SeriesScore.read(folder / folders.METRICS)
    repeat = score.quality_repeat_index if repeat_index is None else repeat_index
    if not 0 <= repeat < manifest.repeats:
        raise InputError(f"{folder}: it has no repeat {repeat}; repeats count from 0")
    arrays = load_per_sample_npz(folder / folders.PER_SAMPLE)
    order = np.lexsort((arrays["repeat_index"], arrays["sample_id"])).reshape(-1, manifest.repeats)
    tasks = {name: array[order[:, repeat]] for name, array in arrays.items() if array.ndim}
    return ScoredSeed(folder, manifest, score, tasks, arrays["latency_ms"][order])


def _check_one_run(run: Path, seeds: list[ScoredSeed]) -> None:
    first = seeds[0]
    for seed in seeds:
        if _procedure(seed.manifest) != _procedure(first.manifest):
            raise InputError(
                f"{run}: {seed.folder.name} and {first.folder.name} come from different specs, "
                "planners or data; keep each run in a folder of its own"
            )
    found, wanted = [seed.manifest.seed for seed in seeds], first.manifest.spec.run_seeds
    if len(found) != len(wanted) or set(found) != set(wanted):
        names = ", ".join(map(folders.seed_name, wanted))
        raise InputError(
            f"{run}: its seed folders are not those of its spec ({names}); "
            "restore them, or name one seed folder"
        )


def _procedure(manifest: Manifest) -> tuple[str, str]:
    return manifest.procedure_id, manifest.reference_identity


def check_comparable(a: ScoredRun, b: ScoredRun, *, identical_limits: bool = False) -> None:
    """Raise `InputError`, naming the difference, unless both met the same tasks on equal terms."""
    if difference := next(_differences(a, b, identical_limits), None):
        raise InputError(f"{a.folder} and {b.folder} cannot be compared: {difference}")


def pair_seeds(a: ScoredRun, b: ScoredRun) -> SeedPairs:
    """Like seed with like; a run with one result meets every seed of the other."""
    if len(a.seeds) == 1 or len(b.seeds) == 1:
        return [(ours, theirs) for ours in a.seeds for theirs in b.seeds]
    ours, theirs = ([seed.manifest.seed for seed in run.seeds] for run in (a, b))
    if ours != theirs:
        raise InputError(
            f"{a.folder} and {b.folder} cannot be compared: "
            f"their seeds differ ({ours} against {theirs})"
        )
    return list(zip(a.seeds, b.seeds, strict=True))


def latency_obstacle(a: ScoredRun, b: ScoredRun) -> str | None:
    """Why the two runs' latencies say nothing about each other, if they do not."""
    ours, theirs = a.latency, b.latency
    if ours is None or theirs is None:
        return "it is unmeasured"
    if ours.label != theirs.label:
        return f"one was {ours.label}, and the other {theirs.label}"
    if ours.parallel:
        return "it was measured in parallel, so it depends on what else was running"
    moved = any(OTHER_HARDWARE in seed.manifest.notes for seed in (*a.seeds, *b.seeds))
    if moved or ours.hardware != theirs.hardware:
        return "it was measured on different hardware"
    return None


def _differences(a: ScoredRun, b: ScoredRun, identical_limits: bool) -> Iterator[str]:
    ours, theirs = _terms(a), _terms(b)
    for name in ours:
        if ours[name] != theirs[name]:
            yield f"their {name} differs ({ours[name]} against {theirs[name]})"
    if not np.array_equal(a.sample_ids, b.sample_ids):
        shared = len(np.intersect1d(a.sample_ids, b.sample_ids))
        counts = f"{len(a.sample_ids)} and {len(b.sample_ids)}, with {shared} ids in common"
        yield f"their tasks differ ({counts})"
    if a.manifest.dataset_hash != b.manifest.dataset_hash:
        yield "their tasks have the same ids, but other terrain, obstacles or endpoints"
    if a.manifest.reference_identity != b.manifest.reference_identity:
        yield "their references differ"
    if not np.array_equal(a.block_ids, b.block_ids):
        yield "their tasks lie in different geographic blocks"
    passes = a.manifest.spec.passes, b.manifest.spec.passes
    if latency_obstacle(a, b) is None and passes[0] != passes[1]:
        yield f"their timing profiles differ (passes {passes[0]} against {passes[1]})"
    if identical_limits and a.manifest.spec.limits() != b.manifest.spec.limits():
        yield f"their budgets differ ({a.manifest.spec.budget} against {b.manifest.spec.budget})"


def _terms(run: ScoredRun) -> dict[str, Any]:
    spec = run.manifest.spec
    return {
        "metric contract": run.seeds[0].score.metric_contract,
        "series": run.manifest.series,
        "resolution": spec.resolution,
        "task_variant": spec.task_variant,
        **vars(run.manifest.graph),
        "reference_policy": spec.reference_policy,
    }
