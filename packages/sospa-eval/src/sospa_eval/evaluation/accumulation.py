"""Scoring a submission at once, or batch by batch."""

import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any, Self

import numpy as np

from evalcore.storage import canonical_hash
from sospa_eval._arrays import Ints
from sospa_eval.errors import InputError, InputWarning
from sospa_eval.evaluation import hints, input_warnings
from sospa_eval.evaluation.batches import (
    Extent,
    Progress,
    SceneRecord,
    ScoredBatch,
    default_workers,
    refuse_oversized_input,
    score_sources,
)
from sospa_eval.evaluation.tracks import with_ids
from sospa_eval.io.files import collector_paused
from sospa_eval.io.groups import Groups, read_drives
from sospa_eval.io.infos import Records
from sospa_eval.io.lanes import segment_of
from sospa_eval.io.loading import open_pair, prediction_ids
from sospa_eval.io.sources import Data, Source
from sospa_eval.io.tokens import token_of
from sospa_eval.io.tracks import Frame, frame_of, ids_by_token, ordered_drives
from sospa_eval.pooling.consistency import with_owners
from sospa_eval.records.protocols import LANES
from sospa_eval.records.results import Counts, Evaluation
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, to_record


class Accumulator:
    """Scores scenes as they come and keeps only their matches. It prints and warns nothing.

    It can be pickled, so ranks can exchange theirs with `all_gather_object`.

    >>> line = [[0, 0], [10, 0]]
    >>> accumulator = Accumulator(Settings(metric="sospa", categories={"divider": 0}))
    >>> accumulator.add({"a": {0: [line]}}, {"a": dict(vectors=[line], scores=[1], labels=[0])})
    >>> accumulator.compute().scores()["mPLD"]
    0.0
    """

    def __init__(self, settings: Settings, *, workers: int = 0) -> None:
        self.settings = settings
        self._workers = workers
        self.reset()

    def reset(self) -> None:
        """Forget every scene, as at the start of an epoch."""
        self._batches: list[ScoredBatch] = []
        self._unpaired_tokens: set[str] = set()
        self._warnings: list[str] = []
        self._sketches: dict[str, hints.Sketch] = {}

    def add(self, gts: Data, preds: Data, *, gt_ids: Mapping[Any, Any] | None = None) -> None:
        """Score the scenes of `gts`. After an `InputError`, nothing of the batch has been added.

        Args:
            gts: `{token: {class_id: [line, ...]}}`, or a file.
            preds: `{token: {"vectors", "scores", "labels"}}`, a whole submission, or a file.
                Values may be lists, numpy arrays or CPU tensors; they are not kept or changed.
            gt_ids: For C-mAP, the id of each true line: `{token: {class_id: [id, ...]}}`.
                The predictions then need `global_ids`. An accumulator does not track.
        """
        if (gt_ids is None) == bool(self.settings.consistency):
            raise InputError("gt_ids must be given for C-mAP, and only then")
        with collector_paused():
            truth, submission = open_pair(gts, preds, self.settings)
            if submission.needs_tracking:
                raise InputError(
                    f"{submission.name}: no global_ids, and an accumulator does not track"
                )
            if gt_ids is not None:
                truth = replace(truth, ids=ids_by_token(gt_ids, truth))
            self._add(truth, submission, None)

    def _add(self, truth: Source, submission: Source, progress: Progress | None) -> None:
        settings = self.settings
        if not self._batches:
            refuse_oversized_input(truth, submission, settings)
        wanted = hints.scenes_to_sketch(truth, submission, self._sketches)
        batches, sketches = score_sources(
            truth, submission, settings, wanted, self._workers, progress
        )
        self._batches += batches
        self._sketches = hints.thinned(self._sketches | sketches)
        self._unpaired_tokens |= submission.entries.keys() - truth.entries.keys()
        self._warnings += [
            *input_warnings.about_class_names(truth, settings.class_ids, "--categories"),
            *input_warnings.about_class_names(
                submission, prediction_ids(settings), "--pred-categories"
            ),
        ]

    def merge(self, *others: "Accumulator") -> Self:
        """Take in the scenes of accumulators with the same settings, leaving those unchanged."""
        ours = to_record(self.settings)
        for other in others:
            theirs = to_record(other.settings)
            if differing := [name for name in ours if ours[name] != theirs[name]]:
                raise InputError(f"cannot merge accumulators that differ in {', '.join(differing)}")
        for other in others:
            self._batches += other._batches
            self._unpaired_tokens |= other._unpaired_tokens
            self._warnings += other._warnings
            self._sketches = hints.thinned(self._sketches | other._sketches)
        return self

    def compute(
        self,
        *,
        order: Iterable[Hashable] | None = None,
        drop_repeats: bool = False,
        groups: Groups | None = None,
    ) -> Evaluation:
        """Pool what has been added; warnings about the input are in the result's `warnings`.

        Args:
            order: Every token, in the truth file's order. Equal scores rank in scene order, so
                this makes AP independent of how scenes were dealt to ranks.
            drop_repeats: Keep the first of each token instead of raising, for samplers that pad
                the last batch with repeated scenes.
            groups: The drive of each token, as in `analyse`; the result keeps it. For C-mAP its
                order is that of the frames, and without it the predictions need `scene_name`
                and `local_idx`.
        """
        return self._compute(order, drop_repeats, groups, ())

    def _compute(
        self,
        order: Iterable[Hashable] | None,
        drop_repeats: bool,
        groups: Groups | None,
        tracked: tuple[str, ...],
    ) -> Evaluation:
        settings, batches = self.settings, self._batches
        if not batches:
            raise InputError("there are no scenes to score")
        added = [scene for batch in batches for scene in batch.scenes]
        kept = _scene_order(added, order, drop_repeats)
        scenes = [added[index] for index in kept]
        rows = tuple(map(Rows.join, zip(*(batch.rows for batch in batches), strict=True)))
        if not np.array_equal(kept, np.arange(len(added))):
            rows = tuple(each.take_scenes(kept) for each in rows)
        truth = Extent.join([batch.truth for batch in batches])
        preds = Extent.join([batch.preds for batch in batches])
        counts = _count(scenes, self._unpaired_tokens, _dropped(batches, kept))
        tokens = tuple(scene.token for scene in scenes)
        frames = {scene.token: scene.frame for scene in scenes}
        drives, _ = _drives(frames, groups, "predictions", settings)
        if settings.consistency and drives:
            rows = (with_owners(rows[0], tokens, drives),)
        return Evaluation(
            settings=settings,
            tokens=tokens,
            counts=counts,
            dimensions=_dimensions(truth, preds, settings),
            truth_fingerprint=fingerprint({each.token: each.truth_digest for each in scenes}),
            gts_name="truth",
            preds_name="predictions",
            warnings=(
                *input_warnings.about_counts(counts, tokens, self._unpaired_tokens),
                *input_warnings.about_thresholds(settings),
                *input_warnings.about_frame_order(frames, drives),
                *dict.fromkeys(self._warnings),
                *input_warnings.about_coordinates(truth, preds, settings, bool(tracked)),
                *input_warnings.about_truth(truth, rows[0], settings),
                *hints.about_alignment(self._sketches.values(), settings),
                *input_warnings.about_rows(rows, settings),
            ),
            rows=rows,
            drives=drives,
            tracked=tracked,
        )


def evaluate(
    gts: Data,
    preds: Data,
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
    groups: Groups | None = None,
    gt_tracks: Data | None = None,
) -> Evaluation:
    """Score a submission. Bad input raises `InputError`; doubtful input warns `InputWarning`.

    Args:
        gts: A truth file, or what it would hold.
        preds: A submission file, or what it would hold.
        settings: By default, Chamfer AP under the `sospa` protocol on a 60×30 m region.
        workers: Threads; by default `N_WORKERS`, else `SLURM_CPUS_PER_TASK`, else the usable
            cores. It never changes a result.
        progress: Called now and then, on this thread, with the scenes done and their total.
        groups: As in `Accumulator.compute`. An infos file also gives the tracker its poses.
        gt_tracks: For C-mAP, MapTracker's `*_gt_tracks.pkl`. Without it, the truth is tracked.
    """
    workers = default_workers() if workers is None else workers
    settings, tracked = settings or Settings(), []
    accumulator = Accumulator(settings, workers=workers)
    if gt_tracks is not None and not settings.consistency:
        raise InputError("--gt-tracks applies only with --consistency")
    with collector_paused():
        truth, submission = open_pair(gts, preds, settings)
        if not truth.entries:
            raise InputError(f"{_name(gts, 'truth')}: there are no scenes")
        if settings.consistency:
            frames = {token: frame_of(submission, token) for token in truth.entries}
            drives, records = _drives(frames, groups, submission.name, settings)
            infos, groups = (str(groups) if records else "", records), drives
            tracked = ["truth"] * (gt_tracks is None) + ["predictions"] * submission.needs_tracking
            if settings.look_back != Settings.look_back and not submission.needs_tracking:
                accumulator._warnings.append("--look-back had no effect: the predictions have ids")
            truth, submission = with_ids(
                truth, submission, settings, drives or {}, infos, gt_tracks
            )
        accumulator._add(truth, submission, progress)
        del truth, submission  # or the collector would walk through them as it resumes
    evaluation = accumulator._compute(None, False, groups, tuple(tracked))
    for message in evaluation.warnings:
        warnings.warn(message, InputWarning, stacklevel=2)
    return replace(evaluation, gts_name=_name(gts, "truth"), preds_name=_name(preds, "predictions"))


def fingerprint(digests: dict[str, bytes]) -> str:
    """The truth's fingerprint, from each scene's digest by token."""
    return canonical_hash({token: digest.hex() for token, digest in digests.items()})


def _name(data: Data, role: str) -> str:
    return role if isinstance(data, Mapping | list) else PurePath(data).name


def _scene_order(
    scenes: list[SceneRecord], order: Iterable[Hashable] | None, drop_repeats: bool
) -> Ints:
    first: dict[str, int] = {}
    for index, scene in enumerate(scenes):
        if first.setdefault(scene.token, index) != index and not drop_repeats:
            raise InputError(
                f"token {scene.token!r} was added twice; if a distributed sampler padded its "
                "last batch, call compute(drop_repeats=True)"
            )
    tokens = list(first) if order is None else [token_of(key, "order") for key in order]
    if odd := sorted(first.keys() ^ set(tokens)):
        raise InputError(f"order: token {odd[0]!r} must be both listed and added, or neither")
    return np.array([first[token] for token in dict.fromkeys(tokens)], np.int64)


def _count(scenes: list[SceneRecord], unpaired_tokens: set[str], dropped: dict[str, int]) -> Counts:
    matched = sum(scene.is_predicted for scene in scenes)
    for scene in scenes:
        if not scene.is_predicted and scene.token in unpaired_tokens:
            raise InputError(
                f"token {scene.token!r}: its truth and its predictions came in different "
                "batches; add them together"
            )
    return Counts(
        matched_tokens=matched,
        missing_tokens=len(scenes) - matched,
        extra_tokens=len(unpaired_tokens - {scene.token for scene in scenes}),
        **dropped,
    )


def _dropped(batches: list[ScoredBatch], kept: Ints) -> dict[str, int]:
    return {
        name: int(np.concatenate([batch.dropped[name] for batch in batches])[kept].sum())
        for name in batches[0].dropped
    }


def _drives(
    frames: Mapping[str, Frame | None], groups: Groups | None, name: str, settings: Settings
) -> tuple[dict[str, str] | None, Records]:
    """The drives that a result keeps, and the records of the infos file that gave them."""
    if groups is not None:
        return read_drives(groups, [*frames], settings.ignore_token_prefix)
    if settings.protocol == LANES:
        return {token: segment_of(token) for token in frames}, {}
    return ordered_drives(frames, name) if settings.consistency else None, {}


def _dimensions(truth: Extent, preds: Extent, settings: Settings) -> int:
    if settings.dimensions:
        return settings.dimensions
    for side in (truth, preds):
        if len(side.widths) == 2:
            raise InputError(
                f"{side.widths[2]}: the points have no z, unlike those of {side.widths[3]}; "
                "pass --dimensions 2 to ignore z"
            )
    return min(truth.widths | preds.widths, default=2)
