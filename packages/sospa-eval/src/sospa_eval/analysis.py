"""Why a score is what it is, and how far it could move. Nothing here matches again."""

from collections.abc import Sequence

import msgspec
import numpy as np

from evalcore.schemas import Estimate
from evalcore.stats import Units, bootstrap_draws, percentile_estimate
from sospa_eval._arrays import Flags
from sospa_eval.errors import InputError
from sospa_eval.io.groups import Groups, resampling_units
from sospa_eval.pooling.pld import pool_pld, scene_influence, total_sums
from sospa_eval.pooling.precision import Curve, curve, rank_class
from sospa_eval.pooling.reweighting import class_statistics
from sospa_eval.pooling.scores import headline_key, pool_scores
from sospa_eval.results import Evaluation
from sospa_eval.rows import Rows
from sospa_eval.settings import Settings, band_text


class PldParts(msgspec.Struct, frozen=True, kw_only=True):
    """Five causes that add up to a class's `PLD_cost`, each a mean over thresholds.

    Attributes:
        loc: Distances between paired points.
        missed: True lines without a match.
        false: Predictions without a match, weighted by score.
        low_confidence: Matches scored below 1.
        unpaired_points: Points of matched lines that found no partner.
    """

    loc: float
    missed: float
    false: float
    low_confidence: float
    unpaired_points: float


class ClassAnalysis(msgspec.Struct, frozen=True, kw_only=True):
    """One class's AP or PLD with its interval, its curve at each threshold, and PLD's parts."""

    score: Estimate
    curves: list[Curve]
    parts: PldParts | None


class BandAnalysis(msgspec.Struct, frozen=True, kw_only=True):
    """The scores within one distance band, with their intervals."""

    mean: Estimate
    classes: dict[str, Estimate]


class SceneErrors(msgspec.Struct, frozen=True, kw_only=True):
    """One scene's lines at the middle threshold, with each class cut off at its best F1.

    Attributes:
        error: What ranks it, averaged over thresholds: how far mPLD would fall without it, or
            for AP its missed and false lines.
    """

    token: str
    error: float
    matched: int
    missed: int
    false: int


class Analysis(msgspec.Struct, frozen=True, kw_only=True):
    """The mean over classes with its interval, then each class, each band and the worst scenes."""

    mean: Estimate
    classes: dict[str, ClassAnalysis]
    bands: dict[str, BandAnalysis]
    worst_scenes: list[SceneErrors]


def analyse(
    evaluation: Evaluation,
    *,
    groups: Groups | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
    worst: int = 6,
) -> Analysis:
    """Explain a result, and give its scores percentile bootstrap intervals.

    Args:
        groups: A group for each token, as a dict or a JSON file. Whole groups are then resampled
            instead of scenes, which is right when scenes are frames of a few drives.
        worst: How many of the worst scenes to list.
    """
    if worst < 0:
        raise InputError(f"the number of worst scenes cannot be negative; got {worst}")
    settings, rows = evaluation.settings, evaluation.rows[0]
    units = resampling_units(evaluation.tokens, groups)
    whole, *bands = (
        _intervals(each, units, settings, resamples, confidence, seed) for each in evaluation.rows
    )
    classes = {
        name: ClassAnalysis(score=score, curves=_curves(rows, label, settings), parts=parts)
        for label, ((name, score), parts) in enumerate(
            zip(whole.classes.items(), _parts(rows, settings), strict=True)
        )
    }
    return Analysis(
        mean=whole.mean,
        classes=classes,
        bands=dict(zip(map(band_text, settings.bands), bands, strict=True)),
        worst_scenes=_worst_scenes(evaluation, confident(rows, list(classes.values())), worst),
    )


def middle_threshold(settings: Settings) -> int:
    """The position of the threshold at which scenes are drawn."""
    thresholds = settings.used_thresholds
    return thresholds.index(sorted(thresholds)[len(thresholds) // 2])


def confident(rows: Rows, classes: Sequence[ClassAnalysis]) -> Flags:
    """`(rows, thresholds)`: whether the score reaches its class's best cut-off, if there is one."""
    cutoffs = [
        [-np.inf if each.best_cutoff is None else each.best_cutoff for each in analysis.curves]
        for analysis in classes
    ]
    return np.asarray(rows.score[:, None] >= np.array(cutoffs)[rows.label])


def _intervals(
    rows: Rows, units: Units, settings: Settings, resamples: int, confidence: float, seed: int
) -> BandAnalysis:
    statistics = class_statistics(rows, units, settings)
    draws = bootstrap_draws(
        lambda weights: np.column_stack([each(weights) for each in statistics]),
        units,
        resamples=resamples,
        seed=seed,
    )
    scores, key = pool_scores(rows, settings), headline_key(settings)
    return BandAnalysis(
        mean=percentile_estimate(
            scores[settings.mean_name], draws.mean(axis=1), units, confidence=confidence
        ),
        classes={
            name: percentile_estimate(scores[name][key], column, units, confidence=confidence)
            for name, column in zip(settings.class_ids, draws.T, strict=True)
        },
    )


def _curves(rows: Rows, label: int, settings: Settings) -> list[Curve]:
    ranking = rank_class(rows, label)
    return [
        curve(ranking.scores, hits, ranking.truth, threshold)
        for hits, threshold in zip(ranking.hits, settings.used_thresholds, strict=True)
    ]


def _parts(rows: Rows, settings: Settings) -> Sequence[PldParts | None]:
    labels = range(len(settings.class_ids))
    if settings.metric != "sospa":
        return [None for _ in labels]
    pld = pool_pld(total_sums(rows), settings.norm, settings.used_thresholds)._asdict()
    return [
        PldParts(**{part: float(pld[part][label].mean()) for part in PldParts.__struct_fields__})
        for label in labels
    ]


def _worst_scenes(evaluation: Evaluation, kept: Flags, count: int) -> list[SceneErrors]:
    settings, rows, tokens = evaluation.settings, evaluation.rows[0], evaluation.tokens
    scene = rows.scene
    matched, false = (
        np.array([np.bincount(scene[column], minlength=len(tokens)) for column in flags.T])
        for flags in (kept & rows.matched, kept & ~rows.matched)
    )
    missed = rows.truth_counts.sum(axis=1) - matched
    if settings.metric == "sospa":
        errors = scene_influence(rows, settings.norm, settings.used_thresholds)
    else:
        errors = (missed + false).mean(axis=0)
    middle = middle_threshold(settings)
    return [
        SceneErrors(
            token=tokens[index],
            error=float(errors[index]),
            matched=int(matched[middle, index]),
            missed=int(missed[middle, index]),
            false=int(false[middle, index]),
        )
        for index in np.lexsort((np.array(tokens), -errors))[:count]
    ]
