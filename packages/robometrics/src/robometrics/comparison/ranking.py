"""Several results side by side, with letters for those that cannot be told apart."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from evalcore.schemas import Ranking
from evalcore.stats import MAX_SYSTEMS, rank_systems
from robometrics.comparison.pairing import Pairing, compared_samples, pair_results
from robometrics.comparison.statistical_gate import check_weigh
from robometrics.errors import InputError, InputWarning
from robometrics.pooling.intervals import check_confidence
from robometrics.pooling.scales import scale_of
from robometrics.pooling.values import MetricValues, run_samples
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.metric import AVERAGED_OVER, DIRECTION_UNKNOWN


def rank_results(
    results: Mapping[str, EvaluationResult], *, unpaired: bool, weigh: str, confidence: float
) -> list[Ranking]:
    """One ranking per metric of the first result. Episodes that cannot be paired by id are not."""
    check_confidence(confidence)
    check_weigh(weigh)
    if len(results) > MAX_SYSTEMS:
        raise InputError(f"a table takes at most {MAX_SYSTEMS} results; got {len(results)}")
    ids = {frozenset(compared_samples(r, name).ids or ()) for name, r in results.items()}
    first = next(iter(results.values()))
    if not unpaired and first.metadata.get("episodes") and (len(ids) > 1 or not all(ids)):
        _warn("the episodes do not share ids, so they are compared as unrelated trials")
        unpaired = True
    pairings = {}
    for name, result in results.items():
        try:
            pairings[name] = pair_results(first, result, paired=not unpaired)
        except InputError as error:
            raise InputError(f"{name} against {next(iter(results))}: {error}") from error
    for note in dict.fromkeys(note for each in pairings.values() for note in each.warnings()):
        _warn(note)
    rankings = [_ranking(metric, pairings, weigh, confidence) for metric in first.results]
    if "slam" in first.metadata:
        rankings[1:1] = _sequence_rankings(first.results[0], pairings, confidence)
    if found := [ranking for ranking in rankings if ranking is not None]:
        return found
    raise InputError("the results share no metric whose direction is known")


def _ranking(
    metric: MetricResult, pairings: Mapping[str, Pairing], weigh: str, confidence: float
) -> Ranking | None:
    name, first = metric.name, next(iter(pairings.values()))
    held = {system: own for system, p in pairings.items() if (own := p.candidate.get(name))}
    directions = {own.higher_is_better for own in held.values()}
    if len(directions) > 1 or any(own.metadata.get(DIRECTION_UNKNOWN) for own in held.values()):
        _warn(f"{name} is left out, because the results do not say whether higher is better")
        return None
    values = {system: pairings[system].values(name)[1] for system in held}
    if first.paired_by == "sequence" and AVERAGED_OVER in metric.metadata:
        sequences = sorted(set().union(*(each.scored_parts() for each in values.values())))
        return _run_ranking(first, metric, values, sequences, confidence)
    finite = {system: np.isfinite(each.values) for system, each in values.items()}
    for system, kept in finite.items():
        if not kept.all():
            _warn(f"{system}: {name} has no finite value on {(~kept).sum()} of {len(kept)} samples")
    # Each system shows its own mean, so pairs are possible only if all cover the same samples.
    paired = first.rows is not None and len({kept.tobytes() for kept in finite.values()}) == 1
    if paired:
        units = min((each.units for each in values.values()), key=lambda units: units.count)
        values = {system: replace(each, units=units) for system, each in values.items()}
    scale = scale_of(first.baseline, metric, *(each.values for each in values.values()))
    return rank_systems(
        name,
        {s: each.finite().sample(scale, weigh == "groups") for s, each in values.items()},
        higher_is_better=metric.higher_is_better,
        design="paired" if paired else "unpaired",
        label=scale.label,
        unit=metric.unit,
        confidence=confidence,
    )


def _sequence_rankings(
    metric: MetricResult, pairings: Mapping[str, Pairing], confidence: float
) -> Iterator[Ranking]:
    values = {system: pairing.values(metric.name)[1] for system, pairing in pairings.items()}
    for sequence in sorted(set().union(*(each.scored_parts() for each in values.values()))):
        found = _run_ranking(next(iter(pairings.values())), metric, values, [sequence], confidence)
        yield structs.replace(found, metric=f"{metric.name}_{sequence}", label=sequence)


def _run_ranking(
    first: Pairing,
    metric: MetricResult,
    values: Mapping[str, MetricValues],
    sequences: Sequence[str],
    confidence: float,
) -> Ranking:
    """A system that could not score one of the sequences gets no mean over them."""
    whole = {s: each for s, each in values.items() if each.scored_parts().issuperset(sequences)}
    for system in values.keys() - whole.keys():
        lost = ", ".join(sorted(set(sequences) - values[system].scored_parts()))
        _warn(f"{system}: {metric.name} is left out, because no run of {lost} could be scored")
    scale = scale_of(first.baseline, metric)
    samples, are_means = run_samples([each.of_parts(sequences) for each in whole.values()], scale)
    return rank_systems(
        metric.name,
        dict(zip(whole, samples, strict=True)),
        higher_is_better=metric.higher_is_better,
        design="paired" if are_means else "unpaired",
        label=scale.label,
        unit=metric.unit,
        confidence=confidence,
    )


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=3)
