"""Whether one system is better than another on the same cases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from evalcore.schemas import PairedComparison, Provenance
from evalcore.stats import Units, compare_paired, correct_family, mean_statistic
from pavebench.errors import InputError
from pavebench.evaluation.fingerprints import AREA_TRUTH, STALL_TRUTH
from pavebench.pooling import UNIT, average_tries
from pavebench.records.cases import GSD_TIERS
from pavebench.records.results import Result, Scores, tracks_of
from pavebench.records.settings import DEFAULT_RESAMPLING, Resampling
from pavebench.scoring.metrics import Metric, compared_metrics

COMPARISON_FORMAT = "pavebench/comparison"
COMPARISON_VERSION = 1

# Conventions say how each system writes its answers, so they may differ between the two.
_FREE_TO_DIFFER = ("conventions", "predictions", *Resampling.__struct_fields__)


class Comparison(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """A candidate against a baseline. Differences are candidate minus baseline.

    Attributes:
        overall: Each metric on all cases, corrected together by Holm's method.
        by_gsd_tier: Mean IoU and mean count error in each tier, corrected as a second family.
    """

    overall: list[PairedComparison]
    by_gsd_tier: dict[str, list[PairedComparison]]
    provenance: Provenance


class _Kind(NamedTuple):
    """Area or stall rows of both systems. The first metric is the one compared in each tier."""

    truth: str
    baseline: Sequence[Result]
    candidate: Sequence[Result]
    metrics: Sequence[Metric]


def compare(
    baseline: Scores,
    candidate: Scores,
    *,
    across_tracks: bool = False,
    resampling: Resampling = DEFAULT_RESAMPLING,
) -> Comparison:
    """Pair two systems by case and task, average their tries, and resample distinct cases.

    Args:
        across_tracks: Allow systems of different tracks, as to measure what an aid adds.

    Raises:
        InputError: If they were scored on different truth or with different settings, or belong
            to different tracks.
    """
    kinds = [kind for kind in _kinds(baseline, candidate) if kind.baseline and kind.candidate]
    truths = _shared_truths(baseline, candidate, kinds)
    if not across_tracks:
        _refuse_other_tracks(kinds)
    overall = [_paired(kind, metric, resampling) for kind in kinds for metric in kind.metrics]
    tiered = [
        (tier, result)
        for tier in GSD_TIERS
        for kind in kinds
        if (result := _paired(_within(kind, tier), kind.metrics[0], resampling))
    ]
    by_tier: dict[str, list[PairedComparison]] = {}
    for (tier, _), result in zip(tiered, correct_family([r for _, r in tiered]), strict=True):
        by_tier.setdefault(tier, []).append(result)
    return Comparison(
        overall=correct_family([result for result in overall if result]),
        by_gsd_tier=by_tier,
        provenance=Provenance.record(
            COMPARISON_FORMAT,
            COMPARISON_VERSION,
            packages=("pavebench", "numpy"),
            settings=asdict(resampling) | {"across_tracks": across_tracks},
            fingerprints=truths,
        ),
    )


def _kinds(baseline: Scores, candidate: Scores) -> Iterator[_Kind]:
    yield _Kind(AREA_TRUTH, baseline.results, candidate.results, compared_metrics("area"))
    yield _Kind(
        STALL_TRUTH, baseline.stall_results, candidate.stall_results, compared_metrics("stalls")
    )


def _shared_truths(baseline: Scores, candidate: Scores, kinds: Sequence[_Kind]) -> dict[str, str]:
    ours, theirs = baseline.provenance, candidate.provenance
    if ours is None or theirs is None:
        raise InputError(
            f"the {'candidate' if ours else 'baseline'} is in the original format, which records "
            "neither its truth nor exact scores; score its predictions again"
        )
    if not kinds:
        raise InputError("the two have no task in common")
    compared = {kind.truth for kind in kinds}
    ignored = {*_FREE_TO_DIFFER, AREA_TRUTH, STALL_TRUTH} - compared
    if differences := ours.differences(theirs, ignore=ignored):
        raise InputError(
            f"the two were not scored alike ({'; '.join(differences)}); "
            "score both on the same cases and tasks, with the same settings"
        )
    return {name: digest for name, digest in ours.fingerprints.items() if name in compared}


def _refuse_other_tracks(kinds: Sequence[_Kind]) -> None:
    for kind in kinds:
        ours, theirs = tracks_of(kind.baseline), tracks_of(kind.candidate)
        if ours and theirs and ours != theirs:
            raise InputError(
                f"the tracks differ ({', '.join(ours)} against {', '.join(theirs)}), and tracks "
                "are not ranked together; to measure the gap anyway, pass --across-tracks"
            )


def _within(kind: _Kind, tier: str) -> _Kind:
    return kind._replace(
        baseline=[row for row in kind.baseline if row.gsd_tier == tier],
        candidate=[row for row in kind.candidate if row.gsd_tier == tier],
    )


def _paired(kind: _Kind, metric: Metric, resampling: Resampling) -> PairedComparison | None:
    before = average_tries(kind.baseline, metric)
    after = average_tries(kind.candidate, metric)
    if before.keys() != after.keys():
        raise InputError("the two hold rows for different cases; was one file edited?")
    if not before:
        return None
    cases = Units.from_labels(UNIT, [case_id for case_id, _ in before])
    pooled = mean_statistic([*before.values(), *after.values()], cases.doubled())
    return compare_paired(
        metric.title, pooled, cases, higher_is_better=metric.higher_is_better, **asdict(resampling)
    )
