"""Why a score is what it is, and how far it could move. Nothing here matches again."""

import numpy as np

from evalcore.stats import estimate
from sospa_eval._arrays import Flags
from sospa_eval.errors import InputError
from sospa_eval.io.groups import Groups
from sospa_eval.pooling.precision import curve, rank_class
from sospa_eval.pooling.scores import pool_scores, pooling_of
from sospa_eval.pooling.study import Samples, study_of
from sospa_eval.records.results import (
    Analysis,
    BandAnalysis,
    ClassAnalysis,
    Curve,
    Evaluation,
    SceneErrors,
    SliceAnalysis,
)
from sospa_eval.records.settings import Settings


def analyse(
    evaluation: Evaluation,
    *,
    groups: Groups | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
    worst: int = 6,
    by: Groups | None = None,
) -> Analysis:
    """Explain a result, and give each of its scores an interval.

    Args:
        groups: The drive of each token, as a dict, a JSON file or an infos file. Drives are then
            the independent units. Without it they are the result's own `drives`, or the scenes.
        resamples: Has no effect, because the jackknife draws nothing.
        seed: Deals the units to 200 folds, if there are more than 200.
        worst: How many of the worst scenes to list.
        by: The slices to score too: `{token or drive: name or [names]}`, or a file.
    """
    if worst < 0:
        raise InputError(f"the number of worst scenes cannot be negative; got {worst}")
    study = study_of(evaluation, groups, by, resamples, confidence, seed)
    settings, pooling = evaluation.settings, pooling_of(evaluation.settings)

    def intervals(samples: Samples) -> BandAnalysis:
        parts = {name: estimate(each, confidence=confidence) for name, each in samples.items()}
        return BandAnalysis(mean=parts.pop(settings.mean_name), classes=parts)

    slices, warnings = {}, list(study.warnings)
    for name, rows, samples in study.sliced(evaluation):
        found = intervals(samples)
        slices[name] = SliceAnalysis(
            mean=found.mean,
            classes=found.classes,
            num_scenes=len(rows.pred_counts),
            scores=pool_scores(rows, settings),
        )
        warnings += pooling.warnings(rows, settings, f" in the slice {name!r}")
    whole, curves = intervals(study.whole(evaluation)), class_curves(evaluation)
    causes = pooling.causes(evaluation.rows[0], settings) if pooling.causes else None
    return Analysis(
        mean=whole.mean,
        classes={
            name: ClassAnalysis(
                score=score, curves=curves.get(name, []), parts=causes[index] if causes else None
            )
            for index, (name, score) in enumerate(whole.classes.items())
        },
        bands={name: intervals(samples) for name, samples in study.bands(evaluation).items()},
        worst_scenes=ranked_scenes(evaluation)[:worst] if worst else [],
        slices=slices,
        warnings=tuple(warnings),
    )


def class_curves(evaluation: Evaluation) -> dict[str, list[Curve]]:
    settings, curves = evaluation.settings, {}
    for label, name in enumerate(settings.class_ids):
        ranking = rank_class(evaluation.rows[0], label)
        curves[name] = [
            curve(ranking.scores, hits, ranking.truth, threshold)
            for hits, threshold in zip(ranking.hits, settings.used_thresholds, strict=True)
        ]
    return curves


def middle_threshold(settings: Settings) -> int:
    """The position of the threshold at which scenes are drawn."""
    thresholds = settings.used_thresholds
    return thresholds.index(sorted(thresholds)[len(thresholds) // 2])


def confident(evaluation: Evaluation) -> Flags:
    """`(rows, thresholds)`: whether the score reaches its class's best cut-off, if there is one."""
    cutoffs = [
        [-np.inf if each.best_cutoff is None else each.best_cutoff for each in curves]
        for curves in class_curves(evaluation).values()
    ]
    rows = evaluation.rows[0]
    return np.asarray(rows.score[:, None] >= np.array(cutoffs)[rows.label])


def ranked_scenes(evaluation: Evaluation) -> list[SceneErrors]:
    """Every scene, the worst first."""
    settings, rows, tokens = evaluation.settings, evaluation.rows[0], evaluation.tokens
    scene, kept = rows.scene, confident(evaluation)
    matched, false, switched = (
        np.array([np.bincount(scene[column], minlength=len(tokens)) for column in flags.T])
        for flags in (kept & rows.matched, kept & ~rows.matched, kept & rows.switched)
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
            switched=int(switched[middle, index]),
        )
        for index in np.lexsort((np.array(tokens), -errors))
    ]
