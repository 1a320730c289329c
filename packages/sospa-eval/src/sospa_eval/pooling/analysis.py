"""Why a score is what it is, and how far it could move. Nothing here matches again."""

from collections.abc import Sequence

import numpy as np

from evalcore.stats import Units, bootstrap_draws, percentile_estimate
from sospa_eval._arrays import Flags
from sospa_eval.errors import InputError
from sospa_eval.io.groups import Groups, check_draws, resampling_units
from sospa_eval.pooling.precision import curve, rank_class
from sospa_eval.pooling.scores import class_statistics, pool_scores, pooling_of
from sospa_eval.records.results import (
    Analysis,
    BandAnalysis,
    ClassAnalysis,
    Curve,
    Evaluation,
    SceneErrors,
)
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, band_text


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
    check_draws(resamples, confidence, seed)
    if worst < 0:
        raise InputError(f"the number of worst scenes cannot be negative; got {worst}")
    settings, rows = evaluation.settings, evaluation.rows[0]
    units = resampling_units(evaluation.tokens, groups)
    whole, *bands = (
        _intervals(each, units, settings, resamples, confidence, seed) for each in evaluation.rows
    )
    split = pooling_of(settings).causes
    causes = split(rows, settings) if split else [None] * len(whole.classes)
    classes = {
        name: ClassAnalysis(score=score, curves=_curves(rows, label, settings), parts=parts)
        for label, ((name, score), parts) in enumerate(
            zip(whole.classes.items(), causes, strict=True)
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
    scores, key = pool_scores(rows, settings), pooling_of(settings).keys[0]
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


def _worst_scenes(evaluation: Evaluation, kept: Flags, count: int) -> list[SceneErrors]:
    settings, rows, tokens = evaluation.settings, evaluation.rows[0], evaluation.tokens
    scene = rows.scene
    matched, false = (
        np.array([np.bincount(scene[column], minlength=len(tokens)) for column in flags.T])
        for flags in (kept & rows.matched, kept & ~rows.matched)
    )
    missed = rows.truth_counts.sum(axis=1) - matched
    errors = pooling_of(settings).scene_errors(rows, settings, (missed + false).mean(axis=0))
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
