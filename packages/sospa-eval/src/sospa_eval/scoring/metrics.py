"""Every metric, declared once. `METRICS` drives scoring, tables, JSON, `compare` and reports."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval.records.protocols import PROTOCOLS
from sospa_eval.records.scenes import Rows, Scenes
from sospa_eval.records.settings import Settings, metric_of
from sospa_eval.scoring.candidates import same_scene_and_class
from sospa_eval.scoring.chamfer import nearest_by_chamfer
from sospa_eval.scoring.clipping import clip
from sospa_eval.scoring.frechet import nearest_by_frechet
from sospa_eval.scoring.nearest import Nearest, match_nearest
from sospa_eval.scoring.resampling import Sampling, resample
from sospa_eval.scoring.sospa import match_by_sospa
from sospa_eval.types import MetricsConfig


class Matches(NamedTuple):
    """`(predictions, thresholds)` arrays, as in `Rows`; but `truth` counts lines in the batch."""

    truth: Ints
    cost: Floats | None = None
    loc: Floats | None = None


@dataclass(frozen=True)
class Metric:
    """How lines are matched, and how the matches become a score.

    Attributes:
        name: The value of `--metric`.
        mean_name: The name of the overall score, in JSON and in `--tolerance`.
        label: That score in plain words.
        match: Matches the predictions of a batch of scenes to its truth.
        pooling: A key of `pooling.scores.POOLINGS`.
        options: The fields of `Settings` that only some metrics read, and this one does.
    """

    name: str
    mean_name: str
    label: str
    match: Callable[[Scenes, Scenes, Settings], Matches]
    _: KW_ONLY
    pooling: Literal["AP", "PLD"] = "AP"
    unit: str = ""
    range: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    options: tuple[str, ...] = ()


def by_nearest(nearest: Nearest, preds: Scenes, truth: Scenes, settings: Settings) -> Matches:
    """Each prediction tries the true line that `nearest` finds for it, and no other."""
    ours, theirs = (resample(side, sampling_of(settings)) for side in (preds, truth))
    task = ours, preds.score, theirs, same_scene_and_class(preds, truth), _thresholds(settings)
    return Matches(match_nearest(*task, nearest, PROTOCOLS[settings.protocol]))


def _by_sospa(preds: Scenes, truth: Scenes, settings: Settings) -> Matches:
    ours, theirs = (resample(side, sampling_of(settings)) for side in (preds, truth))
    task = ours, preds.score, theirs, same_scene_and_class(preds, truth), _thresholds(settings)
    found = match_by_sospa(*task, MetricsConfig(settings.norm, settings.use_optimal_assignment))
    return Matches(found.truth, found.cost, found.distance / found.scaling)


METRICS = [
    Metric(
        "chamfer",
        "mAP",
        "mean Chamfer average precision",
        partial(by_nearest, nearest_by_chamfer),
    ),
    Metric(
        "frechet",
        "mAP",
        "mean Fréchet average precision",
        partial(by_nearest, nearest_by_frechet),
    ),
    Metric(
        "sospa",
        "mPLD",
        "mean localisation and detection cost",
        _by_sospa,
        pooling="PLD",
        higher_is_better=False,
        options=("norm", "use_optimal_assignment"),
    ),
]


def score_batch(preds: Scenes, truth: Scenes, settings: Settings) -> list[Rows]:
    """Rows for the whole scenes, then for each band."""
    whole = _score(preds, truth, settings)
    bands = (_score(clip(preds, *band), clip(truth, *band), settings) for band in settings.bands)
    return [whole, *bands]


def sampling_of(settings: Settings) -> Sampling:
    return Sampling(points=PROTOCOLS[settings.protocol].points, invariant=bool(settings.invariant))


def _thresholds(settings: Settings) -> Floats:
    return np.array(settings.used_thresholds, dtype=np.float64)


def _score(preds: Scenes, truth: Scenes, settings: Settings) -> Rows:
    match, cost, loc = metric_of(settings).match(preds, truth, settings)
    classes = len(settings.class_ids)
    truth_counts = np.bincount(truth.scene * classes + truth.label, minlength=truth.count * classes)
    first_of_scene = np.searchsorted(truth.scene, preds.scene)
    return Rows(
        truth_counts=truth_counts.reshape(truth.count, classes),
        pred_counts=np.bincount(preds.scene, minlength=preds.count),
        label=preds.label,
        score=preds.score,
        match=np.where(match >= 0, match - first_of_scene[:, None], -1),
        cost=np.zeros(match.shape) if cost is None else cost,
        loc=np.zeros(match.shape) if loc is None else loc,
    )
