"""Whether one submission really differs from another on the same truth."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from evalcore.schemas import PairedComparison
from evalcore.stats import Statistic, Units, compare_paired, correct_family
from sospa_eval.errors import InputError
from sospa_eval.io.groups import Groups, check_draws, resampling_units
from sospa_eval.pooling.scores import class_statistics, mean_of
from sospa_eval.records.results import Evaluation, provenance
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import READING_SETTINGS, band_text, metric_of


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    """A candidate against a baseline.

    Attributes:
        mean: The mean over classes, judged by itself.
        details: Each class, then each band's mean, judged together with Holm's correction.
    """

    mean: PairedComparison
    details: list[PairedComparison]


def compare(
    baseline: Evaluation,
    candidate: Evaluation,
    *,
    groups: Groups | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Comparison:
    """Compare by paired bootstrap and swap test, over scenes or `groups` as in `analyse`.

    Results of different truth or settings raise `InputError`, naming the difference.
    """
    check_draws(resamples, confidence, seed)
    require_comparable({"the baseline": baseline, "the candidate": candidate})
    settings = baseline.settings
    units = resampling_units(baseline.tokens, groups)
    judge = partial(
        compare_paired,
        units=units,
        higher_is_better=metric_of(settings).higher_is_better,
        resamples=resamples,
        confidence=confidence,
        seed=seed,
    )
    whole, *bands = _paired_statistics(baseline, candidate, units, groups)
    details = [
        *map(judge, settings.class_ids, whole),
        *(
            judge(f"{settings.mean_name} {band_text(band)}", mean_of(classes))
            for band, classes in zip(settings.bands, bands, strict=True)
        ),
    ]
    mean = judge(settings.mean_name, mean_of(whole))
    return Comparison(mean=mean, details=correct_family(details))


def compare_many(
    evaluations: Mapping[str, Evaluation],
    baseline: str,
    *,
    groups: Groups | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> dict[str, PairedComparison]:
    """Compare every other submission's mean with the named one's, with Holm's correction."""
    check_draws(resamples, confidence, seed)
    if baseline not in evaluations:
        raise InputError(f"the baseline {baseline!r} is not one of {', '.join(evaluations)}")
    require_comparable(evaluations)
    reference = evaluations[baseline]
    units = resampling_units(reference.tokens, groups)
    comparisons = {
        name: compare_paired(
            reference.settings.mean_name,
            mean_of(_paired_statistics(reference, evaluation, units, groups)[0]),
            units,
            higher_is_better=metric_of(reference.settings).higher_is_better,
            resamples=resamples,
            confidence=confidence,
            seed=seed,
        )
        for name, evaluation in evaluations.items()
        if name != baseline
    }
    return dict(zip(comparisons, correct_family(list(comparisons.values())), strict=True))


def require_comparable(evaluations: Mapping[str, Evaluation]) -> None:
    (first_name, first), *others = evaluations.items()
    ignored = [*READING_SETTINGS, "dimensions", "invariant"]  # recorded again under other names
    ignored += {"norm", "use_optimal_assignment"} - {*metric_of(first.settings).options}
    for name, other in others:
        differences = provenance(first).differences(provenance(other), ignore=ignored)
        if not differences and set(first.tokens) != set(other.tokens):
            differences = ["their tokens differ"]
        if differences:
            raise InputError(f"cannot compare {first_name} with {name}: {'; '.join(differences)}")


def _paired_statistics(
    baseline: Evaluation, candidate: Evaluation, units: Units, groups: Groups | None
) -> list[list[Statistic]]:
    """Class statistics over both systems' scenes, for whole scenes and then each band."""
    both = units.doubled(resampling_units(candidate.tokens, groups))
    # Equal scores rank in scene order. Alternating the systems keeps that fair when they swap.
    order = np.arange(len(both.index)).reshape(2, -1).T.ravel()
    alternating = replace(both, index=both.index[order])
    return [
        class_statistics(Rows.join(pair).take_scenes(order), alternating, baseline.settings)
        for pair in zip(baseline.rows, candidate.rows, strict=True)
    ]
