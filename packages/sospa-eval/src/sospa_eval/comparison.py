"""Whether submissions on the same truth really differ."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import msgspec

from evalcore.gates import validate_gate
from evalcore.schemas import Check, PairedComparison, Ranking
from evalcore.stats import Contrast, Pooled, judge, rank_systems
from sospa_eval import limits
from sospa_eval.errors import InputError
from sospa_eval.io.groups import Groups
from sospa_eval.io.tracks import frames_by_drive
from sospa_eval.pooling.scores import pooling_of, score_labels
from sospa_eval.pooling.study import Samples, Study, study_of
from sospa_eval.records.results import Evaluation, provenance
from sospa_eval.records.settings import READING_SETTINGS, Settings, metric_of


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    """A candidate against a baseline.

    Attributes:
        mean: The first of `checks`, as candidate minus baseline.
        details: The other checks in that form.
        checks: The overall score, each class, each band and each slice. Holm's correction is
            applied within three families: the gated checks, the overall score, and the rest.
        passed: Whether no gated check failed.
        warnings: What is doubtful about the independent unit, or about the slices.
    """

    mean: PairedComparison
    details: list[PairedComparison]
    checks: list[Check] = []
    passed: bool = True
    warnings: tuple[str, ...] = ()


def compare(
    baseline: Evaluation,
    candidate: Evaluation,
    *,
    groups: Groups | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
    tolerances: Mapping[str, float] | None = None,
    strict: bool = False,
    by: Groups | None = None,
) -> Comparison:
    """Test each difference. The arguments that `analyse` has mean the same here.

    Results of different truth or settings raise `InputError`, which names the difference.

    Args:
        tolerances: The scores to gate, each with the worsening that is acceptable. A name is
            that of the overall score, such as `"mAP"`, or of a class. Its slices are gated too.
        strict: Also fail a gated check that is undecided.
    """
    require_comparable({"the baseline": baseline, "the candidate": candidate})
    settings, tolerances = baseline.settings, tolerances or {}
    study = study_of(baseline, groups, by, resamples, confidence, seed)
    before, after = _all_samples(study, baseline), _all_samples(study, candidate)
    try:
        validate_gate(tolerances, before, strict)
    except ValueError as error:
        raise InputError(str(error)) from None
    contrasts = [_contrast(name, before[name], after[name], settings) for name in before]
    warnings = list(study.warnings)
    for (label, rows, ours), (_, _, theirs) in zip(
        *map(study.sliced, (baseline, candidate)), strict=True
    ):
        contrasts += [
            replace(_contrast(name, ours[name], theirs[name], settings), slice=label)
            for name in ours
            if name == settings.mean_name or name in tolerances
        ]
        warnings += pooling_of(settings).warnings(rows, settings, f" in the slice {label!r}")

    families: dict[str, dict[int, Contrast]] = {}
    for index, each in enumerate(contrasts):
        family = "gated" if each.metric in tolerances else "details" if index else "mean"
        families.setdefault(family, {})[index] = replace(
            each, tolerance=tolerances.get(each.metric)
        )
    judged: dict[int, Check] = {}
    for members in families.values():
        found = judge([*members.values()], confidence=confidence, strict=strict)
        judged.update(zip(members, found, strict=True))
    checks = [judged[index] for index in sorted(judged)]
    mean, *details = (check.as_paired(check.name) for check in checks)
    passed = not any(check.failures for check in checks)
    return Comparison(
        mean=mean, details=details, checks=checks, passed=passed, warnings=tuple(warnings)
    )


def compare_many(
    evaluations: Mapping[str, Evaluation],
    baseline: str,
    *,
    groups: Groups | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> dict[str, PairedComparison]:
    """Compare each other submission's overall score with the named one's, as one Holm family."""
    if baseline not in evaluations:
        raise InputError(f"the baseline {baseline!r} is not one of {', '.join(evaluations)}")
    require_comparable(evaluations)
    study = study_of(evaluations[baseline], groups, None, resamples, confidence, seed)
    settings = evaluations[baseline].settings
    means = {name: study.whole(each)[settings.mean_name] for name, each in evaluations.items()}
    reference = means.pop(baseline)
    family = [_contrast(settings.mean_name, reference, each, settings) for each in means.values()]
    checks = judge(family, confidence=confidence)
    return {name: check.as_paired() for name, check in zip(means, checks, strict=True)}


def rank(
    evaluations: Mapping[str, Evaluation], study: Study, confidence: float
) -> Iterator[Ranking]:
    """The columns of a paper's table: the overall score, then each class and each band."""
    if len(evaluations) > limits.MAX_SYSTEMS:
        raise InputError(f"a table takes at most {limits.MAX_SYSTEMS} submissions")
    require_comparable(evaluations)
    metric = metric_of(next(iter(evaluations.values())).settings)
    samples = {system: _all_samples(study, each) for system, each in evaluations.items()}
    for name in next(iter(samples.values())):
        yield rank_systems(
            name,
            {system: each[name] for system, each in samples.items()},
            higher_is_better=metric.higher_is_better,
            unit=metric.unit,
            confidence=confidence,
        )


def require_comparable(evaluations: Mapping[str, Evaluation]) -> None:
    (first_name, first), *others = evaluations.items()
    recorded_twice = "dimensions", "invariant", "spacing"
    ignored = [*READING_SETTINGS, *recorded_twice]
    ignored += ["protocol"] * (not metric_of(first.settings).follows_protocol)
    ignored += {"norm", "use_optimal_assignment"} - {*metric_of(first.settings).options}
    for name, other in others:
        differences = provenance(first).differences(provenance(other), ignore=ignored)
        if not differences and set(first.tokens) != set(other.tokens):
            differences = ["their tokens differ"]
        if not differences and first.drives and other.drives and _frames(first) != _frames(other):
            differences = ["their drives differ, or the order of the frames in them"]
        if differences:
            raise InputError(f"cannot compare {first_name} with {name}: {'; '.join(differences)}")


def _frames(evaluation: Evaluation) -> list[list[str]]:
    """The tokens of each drive, whatever its name. Only C-mAP depends on their order."""
    drives = frames_by_drive(evaluation.drives or {}).values()
    return sorted(each if evaluation.settings.consistency else sorted(each) for each in drives)


def _all_samples(study: Study, evaluation: Evaluation) -> Samples:
    mean, bands = evaluation.settings.mean_name, study.bands(evaluation)
    return study.whole(evaluation) | {f"{mean} {band}": bands[band][mean] for band in bands}


def _contrast(name: str, before: Pooled, after: Pooled, settings: Settings) -> Contrast:
    metric, label = metric_of(settings), score_labels(settings).get(name, name)
    return Contrast(
        name, before, after, higher_is_better=metric.higher_is_better, label=label, unit=metric.unit
    )
