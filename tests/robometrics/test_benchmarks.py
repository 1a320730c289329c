import pytest

from robometrics import get_profile, list_profiles, run_profile

TRUTH = [[0, 0], [1, 0]]


@pytest.mark.parametrize("profile", list_profiles(), ids=lambda profile: profile.name)
def test_a_profile_passes_the_truth_and_fails_a_detour(profile):
    result = run_profile(profile.name, prediction=TRUTH, ground_truth=TRUTH)
    assert [metric.name for metric in result.results] == list(profile.metrics)
    assert result.strict_passed is True
    assert result.metadata["benchmark_profile"] == profile.to_dict()
    for bad in ([[0, 3], [1, 3]], TRUTH[:1]):
        assert run_profile(profile.name, prediction=bad, ground_truth=TRUTH).strict_passed is False


def test_thresholds_replace_the_profiles():
    result = run_profile(
        "policy_regression_ci",
        prediction=TRUTH,
        ground_truth=TRUTH,
        thresholds={"final_displacement_error": 9},
    )
    assert [metric.threshold for metric in result.results] == [0.25, 9]


def test_an_unknown_profile_lists_the_known():
    with pytest.raises(KeyError, match="policy_regression_ci"):
        get_profile("policy")
