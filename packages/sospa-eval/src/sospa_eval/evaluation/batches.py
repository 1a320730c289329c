"""Scoring scenes in batches, on threads."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sospa_eval._arrays import Ints, offsets_of, spans
from sospa_eval.errors import InputError
from sospa_eval.evaluation.hints import Sketch, sketch
from sospa_eval.io.geometry import NO_LINES, refuse_long_text
from sospa_eval.io.loading import Loaded, load_pair, load_predictions, load_truth
from sospa_eval.io.sources import Source
from sospa_eval.io.tracks import Frame, frame_of
from sospa_eval.records.protocols import RING_GAP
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
    frame: Frame | None


class Extent(NamedTuple):
    """What one side's lines look like.

    Attributes:
        reach: The largest |x| and |y|.
        widths: For 2-D and for 3-D points, the name of a line that has them.
        rings: For each class, how many lines are rings.
        most_points: The points of the line that has the most.
    """

    reach: tuple[float, float]
    widths: dict[int, str]
    rings: Ints
    most_points: int

    @staticmethod
    def join(extents: Sequence["Extent"]) -> "Extent":
        x, y = np.max([extent.reach for extent in extents], axis=0).tolist()
        widths = {key: name for each in reversed(extents) for key, name in each.widths.items()}
        rings = np.sum([extent.rings for extent in extents], axis=0)
        return Extent((x, y), widths, rings, max(extent.most_points for extent in extents))


@dataclass(frozen=True)
class ScoredBatch:
    """A scored batch. It holds no geometry.

    Attributes:
        dropped: Per scene, the lines that were dropped, under the names of the fields of `Counts`.
    """

    scenes: list[SceneRecord]
    dropped: dict[str, Ints]
    rows: list[Rows]
    truth: Extent
    preds: Extent


def score_sources(
    truth: Source,
    preds: Source,
    settings: Settings,
    sketched: set[str],
    workers: int,
    progress: Progress | None,
) -> tuple[list[ScoredBatch], dict[str, Sketch]]:
    """Score every scene of the truth, in its order. Under two workers, no thread is started."""

    def score(tokens: Sequence[str]) -> tuple[ScoredBatch, dict[str, Sketch]]:
        return _score_tokens(truth, preds, tokens, settings, sketched)

    if workers < 0:
        raise InputError(f"the number of workers cannot be negative; got {workers}")
    batches = list(batched_tokens(truth, preds))
    threaded = workers > 1 and len(batches) > 1
    pool = ThreadPoolExecutor(max(workers, 1), thread_name_prefix="sospa-eval")
    sketches: dict[str, Sketch] = {}
    scored, done = [], 0
    try:
        for batch, its_sketches in pool.map(score, batches) if threaded else map(score, batches):
            scored.append(batch)
            sketches |= its_sketches
            done += len(batch.scenes)
            if progress is not None:
                progress(done, len(truth.entries))
    finally:
        pool.shutdown(cancel_futures=True)
    return scored, sketches


def refuse_oversized_input(truth: Source, preds: Source, settings: Settings) -> None:
    """Raise a part of what scoring would raise later, before any kernel is compiled.

    A wrong unit or a diverged model shows in every scene, so the first with lines stands for all.
    """
    for source, load in ((truth, load_truth), (preds, load_predictions)):
        tokens = [token for token in truth.entries if token in source.entries]
        refuse_long_text(source, tokens)
        first = next((token for token in tokens if source.entries[token].labels), None)
        if first is not None and not source.has_lanes:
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
    """One digest per scene, of its lines' classes and points, and of its connections."""
    sizes = truth.ends - truth.starts
    points = (truth.points[spans(truth.starts, sizes)] + 0.0).astype("<f8")  # −0 becomes 0
    headers = np.column_stack([truth.label, sizes]).astype("<i8")
    lines = np.searchsorted(truth.scene, np.arange(truth.count + 1))
    vertices = offsets_of(sizes)[lines].tolist()
    return [
        hashlib.sha256(
            headers[lines[scene] : lines[scene + 1]].tobytes()
            + points[vertices[scene] : vertices[scene + 1]].tobytes()
            + b"".join(
                each.astype("u1").tobytes()
                for links in truth.links[scene : scene + 1]
                for each in links
            )
        ).digest()
        for scene in range(truth.count)
    ]


def _score_tokens(
    gts: Source, submission: Source, tokens: Sequence[str], settings: Settings, sketched: set[str]
) -> tuple[ScoredBatch, dict[str, Sketch]]:
    truth, preds = load_pair(gts, submission, tokens, settings)
    records = [
        SceneRecord(
            token,
            digest,
            token in submission.entries,
            frame_of(submission, token) if settings.consistency else None,
        )
        for token, digest in zip(tokens, truth_digests(truth.scenes), strict=True)
    ]
    if settings.dimensions == 2 or 2 in truth.widths | preds.widths:
        truth.scenes.points[:, 2] = preds.scenes.points[:, 2] = 0
    rows = score_batch(preds.scenes, truth.scenes, settings)
    extents = (_extent(side, len(settings.class_ids)) for side in (truth, preds))
    batch = ScoredBatch(records, truth.dropped | preds.dropped, rows, *extents)
    return batch, sketch(preds.scenes, truth.scenes, tokens, sketched)


def _extent(side: Loaded, classes: int) -> Extent:
    scenes = side.scenes
    x, y = (float(np.abs(scenes.points[:, axis]).max(initial=0)) for axis in (0, 1))
    sizes = scenes.ends - scenes.starts
    gaps = np.linalg.norm(scenes.points[scenes.starts] - scenes.points[scenes.ends - 1], axis=1)
    rings = np.bincount(scenes.label[(sizes > 2) & (gaps <= RING_GAP)], minlength=classes)
    return Extent((x, y), side.widths, rings, int(sizes.max(initial=0)))
