"""A scored run as comparisons read it: checked against its receipts, tasks sorted by id."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from evalcore.stats import Units
from passage_eval.contracts import Floats
from passage_eval.errors import InputError
from passage_eval.execution.observer import SILENT, Observer
from passage_eval.io.per_sample import load_per_sample_npz
from passage_eval.pooling import Columns
from passage_eval.runs import folders
from passage_eval.runs.records import Manifest
from passage_eval.runs.scores import Latency, ScoreReceipt, SeriesScore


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


@dataclass(frozen=True)
class ScoredRun:
    """One planner's seeds."""

    folder: Path
    seeds: list[ScoredSeed]

    @property
    def manifest(self) -> Manifest:
        return self.seeds[0].manifest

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


def load_scored_run(
    run: Path, *, repeat_index: int | None = None, observer: Observer = SILENT
) -> ScoredRun:
    """Read a run's folder or one seed folder, scoring it first if that has not been done."""
    homes = folders.seed_folders(run)
    if not all((home / folders.RECEIPT).is_file() for home in homes):
        from passage_eval.execution.offline import score_run  # late: it loads the dataset reader

        score_run(run, observer=observer)
    seeds = [_load_seed(home, repeat_index) for home in homes]
    seeds.sort(key=lambda seed: seed.manifest.seed or 0)
    if homes != [run]:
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
