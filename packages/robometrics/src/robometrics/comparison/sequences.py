"""Two SLAM benchmarks: the sequences are fixed, and the runs of each are the noise."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from evalcore.stats import Contrast
from robometrics.comparison.contrasts import Method, Question, answers, questions, untested_check
from robometrics.comparison.pairing import Pairing
from robometrics.comparison.records import Check
from robometrics.errors import InputError
from robometrics.pooling.scales import scale_of
from robometrics.pooling.values import MetricValues, run_samples
from robometrics.scoring.declaration import Scale

FAILED_SHARE = "failed_share"


def sequence_checks(
    pairing: Pairing,
    names: Sequence[str],
    gated: Mapping[str, float],
    labels: Sequence[str],
    method: Method,
    *,
    strict_on_failures: bool,
) -> tuple[list[Check], list[str]]:
    """The checks of two results of `evaluate_slam`, and notes on what they leave out."""
    if method.design == "sequential" or method.weigh != "samples":
        raise InputError("--sequential and --weigh do not apply to SLAM benchmarks")
    if unknown := [label for label in labels if label.casefold() != "sequence"]:
        raise InputError(f"the results have no slice named {unknown[0]!r}; they have sequence")
    if not (pairing.baseline.get("ape_rmse") and pairing.candidate.get("ape_rmse")):
        raise InputError("a SLAM benchmark's result must hold ape_rmse")
    before, after = (side.scored_parts() for side in pairing.values("ape_rmse"))
    shared, notes = sorted(before & after), []
    if unscored := sorted({*pairing.samples[0].slices.get("sequence", ()), *after} - before):
        notes.append(f"left out what the baseline could not score: {', '.join(unscored)}")
    if gated.keys() == {FAILED_SHARE}:
        notes.append(
            "only failed runs are gated, so a larger error cannot fail this comparison; "
            "add --tolerance ape_rmse=VALUE"
        )

    family: list[Question] = []
    others: list[Check] = []
    for name in names:
        first, second = pairing.baseline.get(name), pairing.candidate.get(name)
        metric = second or first
        assert metric is not None
        scale = scale_of(pairing.candidate, metric)
        check = untested_check(first, second, gated.get(name), scale)
        if name == FAILED_SHARE and first and second:
            lost = (
                f"no run of {s} could be scored in the candidate" for s in sorted(before - after)
            )
            check = structs.replace(check, failures=(*check.failures, *lost))
            own = replace(method, design="unpaired", strict=method.strict and strict_on_failures)
            values = pairing.values(name)
            scale = scale_of(pairing.candidate, metric, *(side.values for side in values))
            others += answers(list(questions(check, *values, scale, own)), own)
            continue
        asked = [Question(check)]
        if first and second and shared:
            values = pairing.values(name)
            asked = [_question(check, values, shared, scale)]
            for sequence in shared if labels and check.gated else ():
                part = structs.replace(
                    check, slice=f"sequence={sequence}", threshold=None, failures=()
                )
                asked.append(_question(part, values, [sequence], scale))
        if name == "ape_rmse" and asked[0].contrast and asked[0].contrast.design == "paired":
            notes.append(
                "a sequence has only one run, or the runs do not vary, so the sequences are the "
                "units of the test; add runs to test against run-to-run noise"
            )
        if check.gated:
            family += asked
        else:
            others += answers(asked, method)
    return sorted(answers(family, method) + others, key=lambda check: not check.gated), notes


def _question(
    check: Check, values: Sequence[MetricValues], sequences: Sequence[str], scale: Scale
) -> Question:
    runs = [side.of_parts(sequences) for side in values]
    if runs[0].scored_parts() != runs[1].scored_parts():
        raise InputError(f"{check.metric} lacks the values of some sequences; score the runs again")
    (before, after), are_means = run_samples(runs, scale)
    return Question(
        check,
        Contrast(
            check.metric,
            before,
            after,
            higher_is_better=bool(check.higher_is_better),
            tolerance=check.tolerance if check.gated else None,
            design="paired" if are_means else "unpaired",
        ),
    )
