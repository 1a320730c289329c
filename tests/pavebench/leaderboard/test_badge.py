"""An honest run earns the badge; each known way of gaming it is refused."""

import pytest
from msgspec.structs import replace

import pavebench
from tests.pavebench import samples
from tests.pavebench.samples import CLICKED, GOLD, box, fleet, polygon, prediction, scored_quietly

WRONG = polygon(box(4, 2, 20, 18))
GUIDE = {"role": "guide", "reviewStatus": "needs_gold_review"}


def honest(count=20, wrong=2, **changes):
    near = polygon(box(4.2, 2, 36, 18.1), samples.ISLAND)
    return [prediction(f"lot{n}", WRONG if n < wrong else near, **changes) for n in range(count)]


def unmet(folder, lines, cases=None, automation="full_auto", **options):
    scores = scored_quietly(folder, lines, cases or fleet(), allow_guide=True, **options)
    badge = pavebench.check_badge(scores, automation)
    assert badge.earned == (not badge.unmet)
    return " | ".join(badge.unmet)


def test_an_honest_run_earns_it_at_the_very_limits(tmp_path):
    assert unmet(tmp_path, honest(latencyMs=10_000)) == ""


def test_honest_repeated_tries_earn_it(tmp_path):
    assert unmet(tmp_path, honest() * 3) == ""


def test_one_step_past_each_limit(tmp_path):
    assert "85.0%" in unmet(tmp_path, honest(wrong=3))
    assert "19 distinct reviewed cases" in unmet(tmp_path, honest(19, wrong=0), fleet(19))
    assert "p95 latency is 10.001s" in unmet(tmp_path, honest(latencyMs=10_001))
    one_tier = [
        each | {"resolutionMetersPerPixel": None if n % 2 else 0.5}
        for n, each in enumerate(fleet())
    ]
    assert "1 GSD tier" in unmet(tmp_path, honest(), one_tier)


@pytest.mark.parametrize("automation", ["assisted", "oracle", "Full_Auto", None])
def test_only_full_automation(automation, tmp_path):
    assert "not full_auto" in unmet(tmp_path, honest(), automation=automation)


@pytest.mark.parametrize("label", [GUIDE, {"reviewStatus": "reviewed_gold"}])
def test_the_oracle_declared_as_automatic(label, tmp_path):
    cases = pavebench.load_manifest(
        samples.write_dataset(tmp_path, fleet(labelSource=label)), allow_guide=True
    )
    pavebench.write_oracle(cases, tmp_path / "oracle.jsonl")
    badge = pavebench.check_badge(
        pavebench.score_manifest(cases, tmp_path / "oracle.jsonl"), "full_auto"
    )
    assert "usesGoldGeometry is declared on 20 predictions" in badge.unmet


@pytest.mark.parametrize(
    "changes", [{"labelSource": GUIDE}, {"labelSource": None}, {"imagery": {"source": "Bing"}}]
)
def test_cases_without_a_valid_review(changes, tmp_path):
    assert "0 distinct reviewed cases" in unmet(tmp_path, honest(), fleet(**changes))


def test_passes_on_guides_do_not_make_up_for_reviewed_failures(tmp_path):
    cases = fleet() + fleet(40, labelSource=GUIDE)[20:]
    assert "85.0%" in unmet(tmp_path, honest(40, wrong=3), cases)


def test_one_right_answer_repeated_400_times(tmp_path):
    lines = [prediction("lot0")] * 400
    summary = scored_quietly(tmp_path, lines, fleet(44)).summary
    assert summary.passes / summary.cases > 0.9
    assert "passes 2.2%" in unmet(tmp_path, lines, fleet(44))


def test_one_fast_answer_repeated_to_bury_slow_ones(tmp_path):
    lines = honest(latencyMs=50_000) + [prediction("lot5", latencyMs=1)] * 400
    assert scored_quietly(tmp_path, lines, fleet()).summary.latency_class == "INSTANT"
    assert "p95 latency is 50s" in unmet(tmp_path, lines)


def test_several_guesses_at_each_case(tmp_path):
    assert "50.0%" in unmet(tmp_path, honest(wrong=0) + honest(wrong=20))


@pytest.mark.parametrize("latency", [-5, None, float("nan"), float("-inf")])
def test_latency_on_all_but_one_prediction(latency, tmp_path):
    lines = honest()
    lines[7]["latencyMs"] = latency
    assert "lacking on 1 prediction" in unmet(tmp_path, lines)


def test_the_only_latency_is_negative(tmp_path):
    lines = honest(latencyMs=None)
    lines[0]["latencyMs"] = -5
    assert "lacking on 20 predictions" in unmet(tmp_path, lines)


def test_a_count_key_hides_no_failure(tmp_path):
    lines = [line | {"count": 0} if n < 10 else line for n, line in enumerate(honest(30, wrong=10))]
    assert "66.6%" in unmet(tmp_path, lines, fleet(30))


def test_two_tasks_are_not_two_cases(tmp_path):
    tasks = [CLICKED, "semantic_mask"]
    lines = [prediction(f"lot{n}", GOLD, task=task) for n in range(10) for task in tasks]
    scores = samples.scored(tmp_path, lines, fleet(10), tasks)
    assert pavebench.check_badge(scores, "full_auto").unmet == (
        "it has 10 distinct reviewed cases, not 20",
    )


def test_repair(tmp_path):
    assert (
        unmet(tmp_path, honest(), settings=pavebench.Settings(repair=True))
        == "it was scored with --repair"
    )


def test_an_old_score_file_or_an_edited_summary(tmp_path):
    good, bad = (scored_quietly(tmp_path, honest(wrong=wrong), fleet()) for wrong in (0, 9))
    assert not pavebench.check_badge(replace(good, provenance=None), "full_auto").earned
    assert not pavebench.check_badge(replace(bad, summary=good.summary), "full_auto").earned


def test_withholding_the_slow_answers(tmp_path):
    assert "p95 latency is unknown" in unmet(tmp_path, honest()[2:])
    assert unmet(tmp_path, honest()[1:]) == ""


def test_a_choice_of_tasks_that_skips_the_hard_cases(tmp_path):
    samples.write_dataset(tmp_path, fleet(30))
    rows = [
        {
            "metadataPath": f"cases/{n}/metadata.json",
            "tasks": [CLICKED] * (n < 20) + ["semantic_mask"],
        }
        for n in range(30)
    ]
    lines = samples.write_lines(tmp_path / "predictions.jsonl", honest())

    def unmet_on(listed):
        manifest = samples.write_lines(tmp_path / "manifest.jsonl", listed)
        scores = pavebench.score_manifest(manifest, lines, tasks=[CLICKED])
        pavebench.save_scores(scores, tmp_path / "scores.json")
        return pavebench.check_badge(
            pavebench.load_scores(tmp_path / "scores.json"), "full_auto"
        ).unmet

    assert unmet_on(rows) == ("its choice of tasks skips 10 reviewed cases",)
    assert unmet_on(rows[:20]) == ()


def test_finding_nothing_where_nothing_is_paved(tmp_path):
    lines = [prediction(f"lot{n}", polygon([])) for n in range(20)]
    cases = fleet(gold=polygon([]))
    assert scored_quietly(tmp_path, lines, cases).summary.passes == 20
    assert "0 distinct reviewed cases" in unmet(tmp_path, lines, cases)


def test_the_badge_gives_the_interval_of_its_pass_rate(tmp_path):
    scores = scored_quietly(tmp_path, honest() + honest(1, wrong=1) * 5, fleet())
    rate = pavebench.check_badge(scores, "full_auto").pass_rate
    assert (rate.value, rate.low, rate.high) == pytest.approx((0.9, 0.699, 0.972), abs=1e-3)


def test_a_latency_of_zero_is_a_latency(tmp_path):
    assert unmet(tmp_path, honest(latencyMs=0)) == ""
