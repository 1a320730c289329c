import json
import math
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from robometrics import EvaluationResult, Evaluator, PairedResult, ape, compare_paired
from robometrics.comparison import Outcome
from robometrics.errors import InputError, InputWarning
from robometrics.io import Poses
from tests.robometrics.examples import result_of

BASE = np.array([1.0, 2, 3, 4, 5, 6])
NOISE = np.array([0.01, -0.02, 0.03, -0.01, 0.02, -0.03])
pytestmark = pytest.mark.filterwarnings("ignore:(every sample is|the samples have no ids)")
STORED = Path(__file__).parents[1] / "stored" / "paired-v1.json"


def gate(baseline, candidate, tolerance=0.0, **options):
    return compare_paired(baseline, candidate, tolerances={"ade": tolerance}, **options)


@pytest.mark.parametrize("higher", [False, True])
@pytest.mark.parametrize(
    ("shift", "tolerance", "outcome"),
    [
        (0.5, 0.1, Outcome.WORSE),
        (-0.5, 0.1, Outcome.BETTER),
        (-0.1, 0.1, Outcome.WITHIN_TOLERANCE),
        (0.05, 0.1, Outcome.WITHIN_TOLERANCE),
        (0.1, 0.1, Outcome.UNDECIDED),
        (0, 0, Outcome.UNDECIDED),
    ],
)
def test_outcomes(shift, tolerance, outcome, higher):
    changed = BASE + (shift + NOISE) * (-1 if higher else 1)
    results = result_of(BASE, higher=higher), result_of(changed, higher=higher)
    paired = gate(*results, tolerance)
    assert paired.checks[0].outcome is outcome
    assert paired.checks[0].worsening.value == pytest.approx(shift)
    assert paired.passed == (outcome is not Outcome.WORSE)
    assert gate(*results, tolerance, strict=True).passed == (
        outcome in (Outcome.BETTER, Outcome.WITHIN_TOLERANCE)
    )


def test_interval_p_value_and_power_equal_scipy_on_the_means_of_groups_that_weigh_alike():
    change, groups = np.array([0.1, 0.3, 0.5, 0.4, 0.2, 0.9]), list("aaabbc")
    results = (result_of(v, groups=groups, group_unit="seed") for v in (BASE, BASE + change))
    check = gate(*results, 0.1, weigh="groups").checks[0]
    means = [0.3, 0.3, 0.9]
    assert (check.worsening.value, check.worsening.unit) == (pytest.approx(0.5), "seed")
    interval = stats.ttest_1samp(means, 0).confidence_interval()
    assert (check.worsening.low, check.worsening.high) == pytest.approx(interval)
    assert check.p_value == pytest.approx(stats.ttest_1samp(means, 0.1).pvalue)


def test_the_detectable_worsening_is_found_four_times_in_five():
    change = np.random.default_rng(0).normal(size=200)
    check = gate(result_of(0 * change), result_of(change), 0.1).checks[0]
    shift = (check.detectable - 0.1) / stats.sem(change)
    assert stats.nct.sf(stats.t.ppf(0.975, 199), 199, shift) == pytest.approx(0.8, abs=0.002)


def test_holm_runs_over_the_gated_metrics_only():
    results = (result_of(dict.fromkeys("abc", v)) for v in (BASE, BASE + NOISE + 0.027))
    paired = compare_paired(*results, tolerances={"a": 0, "b": 0})
    first, _, ungated = paired.checks
    assert first.p_value == pytest.approx(2 * ungated.p_value)
    assert (paired.passed, ungated.outcome, ungated.gated) == (True, Outcome.WORSE, False)


def test_rounding_noise_is_no_difference():
    paired = gate(result_of(BASE), result_of(BASE * (1 + 1e-14)), strict=True)
    assert (paired.passed, paired.regressions) == (True, ())


def test_samples_pair_by_id_and_the_most_regressed_are_listed():
    changed = BASE + np.array([0, 3, -1, 5, 0, 1])
    paired = gate(
        result_of(BASE, ids=list("abcdef")), result_of(changed[::-1], ids=list("fedcba")), worst=2
    )
    assert [(r.sample, r.baseline, r.candidate) for r in paired.regressions] == [
        ("d", 4, 9),
        ("b", 2, 5),
    ]


def test_a_gain_on_one_slice_cannot_hide_a_loss_on_another():
    slices = {"task": list("aaabbb")}
    changed = BASE + NOISE + [-2, -2, -2, 1, 1, 1]
    results = result_of(BASE, slices=slices), result_of(changed, slices=slices)
    assert gate(*results).passed
    assert [c.name for c in gate(*results, by="task").checks if c.failures] == ["ade [task=b]"]


def test_a_slice_of_one_group_is_reported_as_untested():
    result = result_of(BASE, slices={"task": list("aaaaab")})
    with pytest.warns(InputWarning, match="1 slices have fewer than 2 samples"):
        verdicts = [gate(result, result, by="task", strict=on).passed for on in (False, True)]
    assert verdicts == [True, False]


@pytest.mark.parametrize(("loss", "failed"), [(50, ["ade [task=b]"]), (0.25, [])])
def test_a_slice_of_one_group_fails_on_a_loss_past_the_tolerance(loss, failed):
    slices = {"task": list("aaaaab")}
    changed = BASE + np.array([-1, -1, -1, -1, -1, loss])
    results = result_of(BASE, slices=slices), result_of(changed, slices=slices)
    with pytest.warns(InputWarning, match="judged without a test"):
        paired = gate(*results, 0.5, by="task")
    assert [check.name for check in paired.checks if check.failures] == failed
    assert paired.passed == (not failed)


@pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
@pytest.mark.parametrize(
    ("candidate", "failure"),
    [
        (result_of({"fde": BASE}), "missing from the candidate"),
        (result_of([0, 0, 0, 0, 0, math.nan], errors={5: "crashed"}), "in error in the candidate"),
        (result_of([math.nan] * 6), "undefined in the candidate"),
        (result_of([0, 0, 0, 0, 0, math.nan]), "undefined on 1 samples"),
        (result_of([0, 0, 0, 0, 0, math.inf]), "infinitely bad on 1 samples"),
        (result_of(BASE - 1, thresholds={"ade": 2}), "2.5 is past its threshold of 2"),
    ],
)
def test_a_better_mean_does_not_excuse(candidate, failure):
    paired = gate(result_of(BASE), EvaluationResult.from_json(candidate.to_json()))
    assert not paired.passed
    assert failure in paired.checks[0].failures[0]


def test_the_baselines_threshold_binds_only_the_candidate():
    baseline = result_of(BASE, thresholds={"ade": 3})
    assert compare_paired(baseline, result_of(BASE - 1)).passed
    assert not compare_paired(baseline, result_of(BASE - 0.1)).passed


def test_losing_infinite_values_is_a_regression_of_its_own():
    never, sometimes = [math.inf] * 8, [3.0] * 6 + [math.inf] * 2
    never, sometimes = result_of(never, higher=True), result_of(sometimes, higher=True)
    finite, infinite = gate(never, sometimes).checks
    assert (finite.outcome, infinite.outcome) == (Outcome.WITHIN_TOLERANCE, Outcome.WORSE)
    assert (infinite.baseline, infinite.candidate, infinite.worsening.value) == (1, 0.25, 0.75)
    assert gate(sometimes, never, strict=True).passed
    assert gate(never, never, strict=True).passed


def test_a_metric_defined_in_one_group_cannot_pass():
    result = result_of([1, math.nan, math.nan])
    with pytest.warns(InputWarning, match="2 samples lack a value"):
        assert gate(result, result).checks[0].failures == (
            "defined in too few groups to be tested",
        )


def scored(truth, **options):
    return Evaluator().evaluate_dataset(
        predictions=np.ones((3, 2, 4, 2)), ground_truths=truth, metrics=["miss_rate"], **options
    )


ZEROS, POSES = np.zeros((3, 4, 2)), Poses(np.eye(3))
PLAIN = result_of(BASE)


@pytest.mark.parametrize(
    ("baseline", "candidate", "options", "message"),
    [
        (PLAIN, PLAIN, {"tolerances": {}}, "nothing is gated"),
        (PLAIN, PLAIN, {"tolerances": {"aed": 1}}, "tolerance 'aed': the results hold only ade"),
        (PLAIN, PLAIN, {"by": "scene"}, "no slice named 'scene'"),
        (PLAIN, PLAIN, {"confidence": 95}, "confidence must lie between"),
        (PLAIN, result_of(BASE[:5]), {}, "6 samples and the candidate 5"),
        (PLAIN, result_of(BASE, higher=True), {}, "whether higher is better"),
        (PLAIN, result_of(BASE, groups=["a"] * 6), {}, "at least 2 groups; found 1"),
        (PLAIN, result_of(BASE, slices={"n": range(6)}), {"by": "n"}, "no n has 2 samples"),
        (
            result_of(BASE, ids=range(6)),
            result_of(BASE, ids=range(1, 7)),
            {},
            "lacks 1 .* 1 others",
        ),
        (result_of(BASE, groups=range(6)), result_of(BASE, groups=[0, 1] * 3), {}, "disagree"),
        (scored(ZEROS), scored(ZEROS + 1), {}, "truth fingerprint"),
        (scored(ZEROS), scored(ZEROS, threshold=3), {}, "miss_rate.threshold: 2.0 against 3"),
        (ape(POSES, POSES), ape(POSES, POSES), {}, "not independent samples"),
        (Evaluator().evaluate(prediction=ZEROS[0]), PLAIN, {}, "no per-sample values"),
    ],
)
def test_refusals(baseline, candidate, options, message):
    with pytest.raises(InputError, match=message):
        compare_paired(baseline, candidate, **{"tolerances": {"ade": 0}} | options)


def test_results_without_fingerprints_or_ids_pair_by_position_with_a_note():
    old = result_of(BASE)
    del old.metadata["provenance"]
    with pytest.warns(InputWarning, match="no fingerprint"):
        paired = compare_paired(old, old, tolerances={"average_displacement_error": 0})
    assert (paired.paired_by, paired.passed) == ("position", True)


def test_a_stored_comparison_opens_whole_and_a_newer_one_is_refused():
    text = STORED.read_text(encoding="utf-8")
    paired = PairedResult.from_json(text)
    stored, opened = json.loads(text), paired.to_dict()
    for old, new in zip(stored.pop("checks"), opened["checks"], strict=True):
        assert old.items() <= new.items()
    assert stored.items() <= opened.items()
    current = STORED.with_name("paired-v2.json").read_text(encoding="utf-8")
    assert PairedResult.from_json(current).to_dict() == json.loads(current)
    assert [check.name for check in paired.checks if check.failures] == ["ade [scene=station]"]
    with pytest.raises(InputError, match="version 3 is newer"):
        PairedResult.from_json(text.replace('"format_version": 1', '"format_version": 3'))
