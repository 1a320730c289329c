"""Whether one system is better than another on the same cases, and a ranking of several."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import asdict

from evalcore.gates import validate_gate
from evalcore.schemas import Check, PairedComparison, Provenance, Ranking
from evalcore.stats import Contrast, Sample, judge, rank_systems
from pavebench.errors import InputError
from pavebench.evaluation.fingerprints import AREA_TRUTH, STALL_TRUTH
from pavebench.limits import MAX_TABLE_SYSTEMS
from pavebench.pooling import Sites, average_tries, sample_of, unit_warnings
from pavebench.records.cases import GSD_TIERS
from pavebench.records.results import Result, Scores, all_rows, tracks_of
from pavebench.records.settings import DEFAULT_RESAMPLING, Resampling
from pavebench.scoring.metrics import Kind, Metric, compared_metrics

COMPARISON_FORMAT = "pavebench/comparison"
COMPARISON_VERSION = 1

# Conventions say how each system writes its answers, so they may differ between the two.
_FREE_TO_DIFFER = ("conventions", "predictions", *Resampling.__struct_fields__)
_TRUTHS: dict[Kind, str] = {"area": AREA_TRUTH, "stalls": STALL_TRUTH}


class Comparison(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """A candidate against a baseline.

    Attributes:
        overall: The same tests as `checks`, as candidate minus baseline.
        by_gsd_tier: The same tests as `tier_checks`, in that form.
        checks: Each metric on all cases. Holm's method corrects the gated checks together, and
            the other checks together.
        tier_checks: Mean IoU and mean count error in each GSD tier. They are never gated.
        passed: Whether no gated check failed.
    """

    overall: list[PairedComparison]
    by_gsd_tier: dict[str, list[PairedComparison]]
    provenance: Provenance
    checks: list[Check] = []
    tier_checks: list[Check] = []
    passed: bool = True
    warnings: list[str] = []


class _Study(NamedTuple):
    """Systems that were scored alike, and each one's rows of the kinds that all of them have."""

    rows: dict[Kind, list[Sequence[Result]]]
    sites: Sites
    truths: dict[str, str]
    warnings: list[str]

    def samples(self, metric: Metric, seed: int, tier: str | None = None) -> list[Sample]:
        """One sample per system; none unless every system has the metric."""
        values = [
            average_tries([row for row in rows if tier in (None, row.gsd_tier)], metric)
            for rows in self.rows.get(metric.kind, ())
        ]
        if not all(values):
            return []
        if len({tuple(case_id for case_id, _ in each) for each in values}) > 1:
            raise InputError("the files hold rows for different cases; was one file edited?")
        return [sample_of(each, metric, self.sites, seed) for each in values]


def compare(
    baseline: Scores,
    candidate: Scores,
    *,
    across_tracks: bool = False,
    resampling: Resampling = DEFAULT_RESAMPLING,
    tolerances: Mapping[str, float] | None = None,
    strict: bool = False,
) -> Comparison:
    """Pair two systems by case and task, average their tries, and test each difference.

    Args:
        across_tracks: Allow systems of different tracks, for example to measure what an aid adds.
        tolerances: The metrics to gate, each with how much worse the candidate may be.
        strict: Also fail a gated check that is undecided.

    Raises:
        InputError: If they were scored on different truth or with different settings, or belong
            to different tracks.
    """
    tolerances, metrics = dict(tolerances or {}), compared_metrics()
    try:
        validate_gate(tolerances, [metric.name for metric in metrics], strict)
    except ValueError as error:
        raise InputError(str(error)) from error
    study = _study({"the baseline": baseline, "the candidate": candidate}, across_tracks)

    def contrasts(metrics: Sequence[Metric], tier: str | None = None) -> Iterator[Contrast]:
        for metric in metrics:
            if samples := study.samples(metric, resampling.seed, tier):
                yield Contrast(
                    metric.name,
                    *samples,
                    higher_is_better=metric.higher_is_better,
                    tolerance=None if tier else tolerances.get(metric.name),
                    label=metric.label,
                    unit=metric.unit,
                    slice=tier,
                )

    def judged(family: Sequence[Contrast]) -> list[Check]:
        return judge(family, confidence=resampling.confidence, strict=strict)

    overall = list(contrasts(metrics))
    if lacking := tolerances.keys() - {each.metric for each in overall}:
        raise InputError(
            f"cannot gate {', '.join(sorted(lacking))}, because it is not in both score files. "
            "Stall metrics need stall counts, the edge score needs a pixel size, and pooledIou "
            "needs files that were scored with release 1.1 or later"
        )
    gated = judged([each for each in overall if each.metric in tolerances])
    others = judged([each for each in overall if each.metric not in tolerances])
    by_name = {check.metric: check for check in (*gated, *others)}
    checks = [by_name[each.metric] for each in overall]
    leading = [compared_metrics(kind)[0] for kind in study.rows]
    tier_checks = judged([each for tier in GSD_TIERS for each in contrasts(leading, tier)])
    titles = {metric.name: metric.title for metric in metrics}
    by_tier: dict[str, list[PairedComparison]] = {}
    for check in tier_checks:
        by_tier.setdefault(str(check.slice), []).append(check.as_paired(titles[check.metric]))
    return Comparison(
        overall=[check.as_paired(titles[check.metric]) for check in checks],
        by_gsd_tier=by_tier,
        checks=checks,
        tier_checks=tier_checks,
        passed=not any(check.failures for check in checks),
        warnings=study.warnings,
        provenance=Provenance.record(
            COMPARISON_FORMAT,
            COMPARISON_VERSION,
            packages=("pavebench", "numpy"),
            settings=asdict(resampling) | {"across_tracks": across_tracks, "strict": strict},
            fingerprints=study.truths,
        ),
    )


def rank_metrics(
    systems: Mapping[str, Scores], *, across_tracks: bool, resampling: Resampling
) -> tuple[list[Ranking], list[str]]:
    """The columns of a paper's table, and warnings about them."""
    if not 0 < len(systems) <= MAX_TABLE_SYSTEMS:
        raise InputError(f"a table takes 1 to {MAX_TABLE_SYSTEMS} systems, not {len(systems)}")
    study = _study(systems, across_tracks)
    rankings = [
        rank_systems(
            metric.name,
            dict(zip(systems, samples, strict=True)),
            higher_is_better=metric.higher_is_better,
            label=metric.label,
            unit=metric.unit,
            is_fraction=not metric.unit,
            confidence=resampling.confidence,
        )
        for metric in compared_metrics()
        if (samples := study.samples(metric, resampling.seed))
    ]
    return rankings, study.warnings


def _study(systems: Mapping[str, Scores], across_tracks: bool) -> _Study:
    every: dict[Kind, list[Sequence[Result]]] = {
        "area": [scores.results for scores in systems.values()],
        "stalls": [scores.stall_results for scores in systems.values()],
    }
    rows = {kind: each for kind, each in every.items() if all(each)}
    truths = _shared_truths(systems, {_TRUTHS[kind] for kind in rows})
    if not across_tracks:
        for each in rows.values():
            _refuse_other_tracks(each)
    warnings = [
        f"the {kind} rows are not compared, because only some of the systems have them"
        for kind, each in every.items()
        if any(each) and kind not in rows
    ]
    # A file from before a case was given its site takes the site from the other file.
    sites: dict[str, str] = {}
    for row in (row for scores in systems.values() for row in all_rows(scores)):
        if row.site is not None and sites.setdefault(row.case_id, row.site) != row.site:
            raise InputError(
                f"case {row.case_id} has the site {sites[row.case_id]} in one file and {row.site} "
                "in another; score all of them on the same dataset"
            )
    warnings += unit_warnings([row for each in rows.values() for row in each[0]], sites)
    return _Study(rows, sites, truths, warnings)


def _shared_truths(systems: Mapping[str, Scores], compared: set[str]) -> dict[str, str]:
    records = {name: scores.provenance for name, scores in systems.items() if scores.provenance}
    if old := [name for name in systems if name not in records]:
        raise InputError(
            f"{old[0]} is in the original format, which records neither its truth nor exact "
            "scores; score its predictions again"
        )
    if not compared:
        raise InputError("the systems have no task in common")
    ignored = {*_FREE_TO_DIFFER, *_TRUTHS.values()} - compared
    (first, ours), *others = records.items()
    for name, theirs in others:
        if differences := ours.differences(theirs, ignore=ignored):
            raise InputError(
                f"{first} and {name} were not scored alike ({'; '.join(differences)}); "
                "score both on the same cases and tasks, with the same settings"
            )
    return {name: digest for name, digest in ours.fingerprints.items() if name in compared}


def _refuse_other_tracks(systems: Sequence[Sequence[Result]]) -> None:
    tracks = dict.fromkeys(filter(None, (", ".join(tracks_of(rows)) for rows in systems)))
    if len(tracks) > 1:
        raise InputError(
            f"the tracks differ ({' against '.join(tracks)}), and tracks are not ranked "
            "together; to measure the gap anyway, pass --across-tracks"
        )
