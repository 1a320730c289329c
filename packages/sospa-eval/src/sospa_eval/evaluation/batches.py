"""Scoring scenes in batches, on threads."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sospa_eval._arrays import offsets_of, spans
from sospa_eval.errors import InputError
from sospa_eval.io.geometry import NO_LINES, refuse_long_text
from sospa_eval.io.layouts import Source
from sospa_eval.io.loading import Loaded, load_predictions, load_truth
from sospa_eval.records.scenes import Rows, Scenes
from sospa_eval.records.settings import Settings
from sospa_eval.scoring.metrics import sampling_of, score_batch
from sospa_eval.scoring.resampling import refuse_oversized

_SCENES_PER_BATCH = 64
_LINES_PER_BATCH = 2_700

Progress = Callable[[int, int], object]


class SceneRecord(NamedTuple):
    token: str
    truth_digest: bytes
    is_predicted: bool
    short_predictions: int
    ignored_predictions: int
    ignored_truth: int


class Extent(NamedTuple):
    """What one side's coordinates look like.

    Attributes:
        reach: The largest |x| and |y|.
        widths: For 2-D and for 3-D points, the name of a line that has them.
    """

    reach: tuple[float, float]
    widths: dict[int, str]

    @staticmethod
    def join(extents: Sequence["Extent"]) -> "Extent":
        x, y = np.max([extent.reach for extent in extents], axis=0).tolist()
        widths = {key: name for each in reversed(extents) for key, name in each.widths.items()}
        return Extent((x, y), widths)


@dataclass(frozen=True)
class ScoredBatch:
    """A scored batch. It holds no geometry."""

    scenes: list[SceneRecord]
    rows: list[Rows]
    truth: Extent
    preds: Extent


def score_sources(
    truth: Source, preds: Source, settings: Settings, workers: int, progress: Progress | None
) -> list[ScoredBatch]:
    """Score every scene of the truth, in its order. Under two workers, no thread is started."""

    def score(tokens: Sequence[str]) -> ScoredBatch:
        return _score_tokens(truth, preds, tokens, settings)

    if workers < 0:
        raise InputError(f"the number of workers cannot be negative; got {workers}")
    batches = list(batched_tokens(truth, preds))
    threaded = workers > 1 and len(batches) > 1
    pool = ThreadPoolExecutor(max(workers, 1), thread_name_prefix="sospa-eval")
    scored, done = [], 0
    try:
        for batch in pool.map(score, batches) if threaded else map(score, batches):
            scored.append(batch)
            done += len(batch.scenes)
            if progress is not None:
                progress(done, len(truth.entries))
    finally:
        pool.shutdown(cancel_futures=True)
    return scored


def refuse_oversized_input(truth: Source, preds: Source, settings: Settings) -> None:
    """Raise a part of what scoring would raise later, before any kernel is compiled.

    A wrong unit or a diverged model shows in every scene, so the first with lines stands for all.
    """
    for source, load in ((truth, load_truth), (preds, load_predictions)):
        tokens = [token for token in truth.entries if token in source.entries]
        refuse_long_text(source, tokens)
        first = next((token for token in tokens if source.entries[token].labels), None)
        if first is not None:
            scenes = load(source, [first], settings).scenes
            refuse_oversized(scenes, sampling_of(settings))


def default_workers() -> int:
    """`N_WORKERS`, else `SLURM_CPUS_PER_TASK`, else the cores this process may use."""
    for name in ("N_WORKERS", "SLURM_CPUS_PER_TASK"):
        if value := os.environ.get(name, "").strip():
            if not value.isdecimal():
                raise InputError(f"the variable {name} must be a whole number; it is {value!r}")
            return int(value)
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def batched_tokens(*sources: Source) -> Iterator[list[str]]:
    """The first source's tokens, in batches small enough to stay in the processor's cache."""
    batch: list[str] = []
    lines = 0
    for token in sources[0].entries:
        batch.append(token)
        lines += sum(len(source.entries.get(token, NO_LINES).labels) for source in sources)
        if len(batch) == _SCENES_PER_BATCH or lines >= _LINES_PER_BATCH:
            yield batch
            batch, lines = [], 0
    if batch:
        yield batch


def truth_digests(truth: Scenes) -> list[bytes]:
    """One digest a scene, of its lines' classes and points."""
    sizes = truth.ends - truth.starts
    points = (truth.points[spans(truth.starts, sizes)] + 0.0).astype("<f8")  # −0 becomes 0
    headers = np.column_stack([truth.label, sizes]).astype("<i8")
    lines = np.searchsorted(truth.scene, np.arange(truth.count + 1))
    vertices = offsets_of(sizes)[lines].tolist()
    return [
        hashlib.sha256(
            headers[lines[scene] : lines[scene + 1]].tobytes()
            + points[vertices[scene] : vertices[scene + 1]].tobytes()
        ).digest()
        for scene in range(truth.count)
    ]


def _score_tokens(
    gts: Source, submission: Source, tokens: Sequence[str], settings: Settings
) -> ScoredBatch:
    truth, preds = load_truth(gts, tokens, settings), load_predictions(submission, tokens, settings)
    records = map(
        SceneRecord,
        tokens,
        truth_digests(truth.scenes),
        (token in submission.entries for token in tokens),
        preds.too_short.tolist(),
        preds.other_labels.tolist(),
        truth.other_labels.tolist(),
    )
    if settings.dimensions == 2 or 2 in truth.widths | preds.widths:
        truth.scenes.points[:, 2] = preds.scenes.points[:, 2] = 0
    rows = score_batch(preds.scenes, truth.scenes, settings)
    return ScoredBatch(list(records), rows, _extent(truth), _extent(preds))


def _extent(side: Loaded) -> Extent:
    x, y = (float(np.abs(side.scenes.points[:, axis]).max(initial=0)) for axis in (0, 1))
    return Extent((x, y), side.widths)
