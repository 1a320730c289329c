"""Scoring a batch of scenes under given settings."""

import numpy as np

from sospa_eval.protocols import PROTOCOLS
from sospa_eval.rows import Rows
from sospa_eval.scenes import Scenes
from sospa_eval.scoring.candidates import same_scene_and_class
from sospa_eval.scoring.clipping import clip
from sospa_eval.scoring.nearest import match_nearest
from sospa_eval.scoring.resampling import Sampling, resample
from sospa_eval.scoring.sospa import match_by_sospa
from sospa_eval.settings import Settings
from sospa_eval.types import MetricsConfig


def score_batch(preds: Scenes, truth: Scenes, settings: Settings) -> list[Rows]:
    """Rows for the whole scenes, then for each band."""
    whole = _score(preds, truth, settings)
    bands = (_score(clip(preds, *band), clip(truth, *band), settings) for band in settings.bands)
    return [whole, *bands]


def sampling_of(settings: Settings) -> Sampling:
    return Sampling(points=PROTOCOLS[settings.protocol].points, invariant=bool(settings.invariant))


def _score(preds: Scenes, truth: Scenes, settings: Settings) -> Rows:
    protocol, sampling = PROTOCOLS[settings.protocol], sampling_of(settings)
    thresholds = np.array(settings.used_thresholds, dtype=np.float64)
    task = (
        resample(preds, sampling),
        preds.score,
        resample(truth, sampling),
        same_scene_and_class(preds, truth),
        thresholds,
    )
    if settings.metric == "sospa":
        found = match_by_sospa(*task, MetricsConfig(settings.norm, settings.use_optimal_assignment))
        match, cost, loc = found.truth, found.cost, found.distance / found.scaling
    else:
        match = match_nearest(*task, settings.metric, protocol)
        cost = loc = np.zeros(match.shape)

    classes = len(settings.class_ids)
    truth_counts = np.bincount(truth.scene * classes + truth.label, minlength=truth.count * classes)
    first_of_scene = np.searchsorted(truth.scene, preds.scene)
    return Rows(
        truth_counts=truth_counts.reshape(truth.count, classes),
        pred_counts=np.bincount(preds.scene, minlength=preds.count),
        label=preds.label,
        score=preds.score,
        match=np.where(match >= 0, match - first_of_scene[:, None], -1),
        cost=cost,
        loc=loc,
    )
