"""Every metric, declared once. `METRICS` drives scoring, tables, JSON, `compare` and reports."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from sospa_eval._arrays import Floats, Ints
from sospa_eval.records.protocols import LANES, SPACING
from sospa_eval.records.scenes import Rows, Scenes
from sospa_eval.records.settings import Settings, metric_of, rules_of
from sospa_eval.scoring.candidates import same_scene_and_class
from sospa_eval.scoring.chamfer import nearest_by_chamfer
from sospa_eval.scoring.clipping import clip
from sospa_eval.scoring.frechet import nearest_by_frechet
from sospa_eval.scoring.lanes import match_items, topology
from sospa_eval.scoring.nearest import Nearest, match_nearest
from sospa_eval.scoring.resampling import Sampling, coarsened, resample
from sospa_eval.scoring.sospa import match_by_sospa
from sospa_eval.scoring.tracking import POINTS
from sospa_eval.types import MetricsConfig


class Matches(NamedTuple):
    """The fields of `Rows`; but `truth`, which becomes `match`, counts lines in the whole batch."""

    truth: Ints
    cost: Floats | None = None
    loc: Floats | None = None
    tracks: Ints | None = None
    topology: Floats | None = None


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
        follows_protocol: Whether protocols define it. If not, they give it only their class ids.
        flag: What selects it, if `--metric` does not.
    """

    name: str
    mean_name: str
    label: str
    match: Callable[[Scenes, Scenes, Settings], Matches]
    _: KW_ONLY
    pooling: Literal["AP", "PLD", "C-AP", "OLS"] = "AP"
    unit: str = ""
    range: tuple[float, float] = (0, 1)
    higher_is_better: bool = True
    options: tuple[str, ...] = ()
    follows_protocol: bool = False
    flag: str = ""


def by_nearest(nearest: Nearest, preds: Scenes, truth: Scenes, settings: Settings) -> Matches:
    """Each prediction tries the true line that `nearest` finds for it, and no other."""
    ours, theirs = (resample(side, sampling_of(settings)) for side in (preds, truth))
    task = ours, preds.score, theirs, same_scene_and_class(preds, truth), _thresholds(settings)
    return Matches(match_nearest(*task, nearest, rules_of(settings)))


def _by_sospa(preds: Scenes, truth: Scenes, settings: Settings) -> Matches:
    ours, theirs = (resample(side, sampling_of(settings)) for side in (preds, truth))
    task = ours, preds.score, theirs, same_scene_and_class(preds, truth), _thresholds(settings)
    config = MetricsConfig(settings.norm, settings.use_optimal_assignment)
    found = match_by_sospa(*task, config, bool(settings.directed))
    return Matches(found.truth, found.cost, found.distance / found.scaling)


def _by_frechet(preds: Scenes, truth: Scenes, settings: Settings) -> Matches:
    nearest = partial(nearest_by_frechet, directed=settings.directed)
    return by_nearest(nearest, preds, truth, settings)


def _by_tracks(preds: Scenes, truth: Scenes, settings: Settings) -> Matches:
    """Chamfer matches with their ids. Who owns a track is known only once all frames are in."""
    assert preds.track is not None
    assert truth.track is not None
    match = by_nearest(nearest_by_chamfer, preds, coarsened(truth, POINTS), settings).truth
    return Matches(match, tracks=np.column_stack([preds.track, np.append(truth.track, -1)[match]]))


def _by_lanes(preds: Scenes, truth: Scenes, settings: Settings) -> Matches:
    match, across_attributes = match_items(preds, truth)
    return Matches(match, topology=topology(preds, truth, across_attributes))


METRICS = [
    Metric(
        "chamfer",
        "mAP",
        "mean Chamfer average precision",
        partial(by_nearest, nearest_by_chamfer),
        follows_protocol=True,
    ),
    Metric(
        "frechet",
        "mAP",
        "mean Fréchet average precision",
        _by_frechet,
        options=("directed",),
    ),
    Metric(
        "sospa",
        "mPLD",
        "mean localisation and detection cost",
        _by_sospa,
        pooling="PLD",
        higher_is_better=False,
        options=("norm", "use_optimal_assignment", "directed"),
    ),
    Metric(
        "consistency",
        "C-mAP",
        "consistency-aware mean average precision",
        _by_tracks,
        pooling="C-AP",
        follows_protocol=True,
        flag="--consistency",
    ),
    Metric(
        "ols",
        "OLS",
        "OpenLane-V2 score",
        _by_lanes,
        pooling="OLS",
        follows_protocol=True,
        flag=f"--protocol {LANES}",
    ),
]


def score_batch(preds: Scenes, truth: Scenes, settings: Settings) -> list[Rows]:
    """Rows for the whole scenes, then for each band."""
    whole = _score(preds, truth, settings)
    bands = (_score(clip(preds, *band), clip(truth, *band), settings) for band in settings.bands)
    return [whole, *bands]


def sampling_of(settings: Settings) -> Sampling:
    return Sampling(
        spacing=settings.spacing or SPACING,
        points=rules_of(settings).points,
        invariant=bool(settings.invariant),
    )


def _thresholds(settings: Settings) -> Floats:
    return np.array(settings.used_thresholds, dtype=np.float64)


def _score(preds: Scenes, truth: Scenes, settings: Settings) -> Rows:
    match, cost, loc, tracks, links = metric_of(settings).match(preds, truth, settings)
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
        tracks=tracks,
        topology=links,
    )
