import csv
import json
from xml.etree import ElementTree

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

import pavebench
from pavebench import InputError
from pavebench.cli import main
from tests.pavebench.samples import CLICKED, LOT, box, fleet, polygon, prediction, scored_quietly
from tests.support.browser import rendered_text


def system(folder, ious, extra=(), track="vlm_polygon", cases=None, **options):
    lines = [
        prediction(f"lot{n}", polygon(box(4, 2, 4 + 32 * iou, 18)), track=track)
        for n, iou in enumerate(ious)
    ]
    return scored_quietly(
        folder, [*lines, *extra], cases or fleet(len(ious), gold=polygon(LOT)), **options
    )


@pytest.fixture(scope="module")
def ious():
    return np.random.default_rng(0).uniform(0.6, 0.85, 24)


def test_a_gain_in_one_tier_is_found_there(ious, tmp_path):
    better = ious + np.tile([0.1, 0], 12)
    comparison = pavebench.compare(system(tmp_path, ious), system(tmp_path, better))
    iou = comparison.overall[0]
    assert (iou.verdict, iou.difference.value, iou.difference.unit) == (
        "better",
        pytest.approx(0.05),
        "case",
    )
    verdicts = {tier: results[0].verdict for tier, results in comparison.by_gsd_tier.items()}
    assert verdicts == {"<=8cm": "better", ">15cm": "no_demonstrated_difference"}
    assert {each.metric: each.verdict for each in comparison.overall}["mean area error"] == "better"


def test_tries_of_three_cases_support_no_verdict(ious, tmp_path):
    perfect = [prediction(f"lot{n}", polygon(LOT)) for n in range(3)] * 50
    iou = pavebench.compare(system(tmp_path, ious[:3]), system(tmp_path, [1] * 3, perfect)).overall[
        0
    ]
    assert (iou.verdict, iou.difference.n_units) == ("no_demonstrated_difference", 3)


def test_repeating_an_answer_adds_no_weight(ious, tmp_path):
    values = [1, *ious]
    padded = system(tmp_path, values, [prediction("lot0", polygon(LOT))] * 100)
    assert pavebench.compare(system(tmp_path, values), padded).overall[0].difference.value == 0


def test_missing_predictions_count_against_a_system(ious, tmp_path):
    half = system(tmp_path, ious[:12], cases=fleet(24, gold=polygon(LOT)))
    assert pavebench.compare(system(tmp_path, ious), half).overall[0].verdict == "worse"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cases": fleet(3)}, "area_truth fingerprint"),
        ({"settings": pavebench.Settings(repair=True)}, "setting repair: False against True"),
        ({"settings": pavebench.Settings(edge_tolerance_m=1)}, "setting edge_tolerance_m"),
    ],
)
def test_unlike_results_are_refused(options, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        pavebench.compare(system(tmp_path, [1] * 3), system(tmp_path, [1] * 3, **options))


def test_old_files_are_refused(tmp_path):
    scores = system(tmp_path, [1] * 3)
    with pytest.raises(InputError, match="baseline is in the original format"):
        pavebench.compare(replace(scores, provenance=None), scores)


def test_other_tracks_are_compared_only_on_request(tmp_path):
    both = system(tmp_path, [0.5] * 3), system(tmp_path, [1] * 3, track="hybrid_production")
    with pytest.raises(InputError, match=r"vlm_polygon against hybrid_production.*--across-tracks"):
        pavebench.compare(*both)
    comparison = pavebench.compare(*both, across_tracks=True)
    assert comparison.overall[0].difference.value == 0.5
    assert comparison.provenance.settings["across_tracks"] is True


@pytest.fixture
def files(ious, tmp_path, monkeypatch):
    """`drop` loses about 0.05 of IoU against `base`, and `same` is `base` with noise."""
    monkeypatch.chdir(tmp_path)
    noise = np.tile([0.004, -0.004, 0.002, -0.002], 6)
    for name, values in {"base": ious, "same": ious + noise, "drop": ious - 0.05 + noise}.items():
        pavebench.save_scores(system(tmp_path / name, values), f"{name}.json")


@pytest.mark.parametrize(
    ("arguments", "outcome", "code"),
    [
        ("base.json drop.json", "worse", 0),
        ("base.json drop.json --tolerance meanIou=0.01", "worse", 1),
        ("base.json drop.json --tolerance meanIou=0.05", "undecided", 0),
        ("base.json drop.json --tolerance meanIou=0.05 --strict", "undecided", 1),
        ("base.json drop.json --tolerance meanIou=0.06 --strict", "within_tolerance", 0),
        ("drop.json base.json --tolerance meanIou=0.01 --strict", "better", 0),
    ],
)
def test_the_gate(arguments, outcome, code, files, capsys):
    assert main(["compare", *arguments.split(), "--json"]) == code
    out, err = capsys.readouterr()
    printed = json.loads(out)
    check = printed["checks"][0]
    assert (check["metric"], check["outcome"], printed["passed"]) == ("meanIou", outcome, not code)
    assert check["gated"] == ("--tolerance" in arguments)
    assert not any(each["gated"] for each in printed["checks"][1:] + printed["tierChecks"])
    assert "`site`" in printed["warnings"][0]
    assert printed["warnings"][0] in err


def test_a_lone_gated_check_is_students_paired_test(ious, tmp_path):
    other = ious + np.random.default_rng(1).normal(0.01, 0.03, 24)
    comparison = pavebench.compare(
        system(tmp_path, ious),
        system(tmp_path, other),
        tolerances={"meanIou": 0},
        resampling=pavebench.Resampling(confidence=0.9),
    )
    test, check = stats.ttest_rel(ious, other), comparison.checks[0]
    assert check.p_value == pytest.approx(test.pvalue)
    assert (check.worsening.low, check.worsening.high) == pytest.approx(
        test.confidence_interval(0.9)
    )


def test_five_passes_against_five_do_not_pass_a_strict_gate(tmp_path):
    flawless = system(tmp_path, [1] * 5)
    comparison = pavebench.compare(flawless, flawless, tolerances={"passRate": 0.01}, strict=True)
    rate = comparison.checks[1]
    assert (rate.outcome, comparison.passed) == ("undecided", False)
    assert rate.more_units > 100


def test_many_lots_of_three_sites_are_three_units(ious, tmp_path):
    cases = [each | {"site": n % 3} for n, each in enumerate(fleet(24, gold=polygon(LOT)))]
    other = ious + np.tile([0.1, 0.02, 0], 8)
    before = system(tmp_path, ious)
    assert pavebench.compare(before, system(tmp_path, other)).checks[0].outcome == "better"
    by_site = pavebench.compare(before, system(tmp_path, other, cases=cases))
    iou = by_site.checks[0]
    assert (iou.outcome, iou.worsening.n_units, by_site.warnings) == ("undecided", 3, [])


def test_files_that_disagree_on_a_site_are_refused(tmp_path):
    both = (system(tmp_path, [1], cases=fleet(1, site=site)) for site in "ab")
    with pytest.raises(InputError, match="lot0 has the site a in one file and b"):
        pavebench.compare(*both)


def test_stalls_that_only_one_system_counted_are_reported(tmp_path):
    cases = fleet(1, stallGold={"count": 3})
    both = (
        system(tmp_path, [1], cases=cases, tasks=[CLICKED, *more]) for more in ([], ["stall_count"])
    )
    assert pavebench.compare(*both).warnings == [
        "the stalls rows are not compared, because only some of the systems have them"
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (
            "compare base.json drop.json --tolerance iou=0.1",
            "the known names are meanIou, passRate",
        ),
        ("compare base.json drop.json --tolerance meanIou", "NAME=VALUE"),
        ("compare base.json drop.json --tolerance meanIou=-1", "0 or more"),
        ("compare base.json drop.json --tolerance stallPassRate=0", "not in both score files"),
        ("compare base.json drop.json --strict", "needs something to gate"),
        ("compare base.json drop.json --junit drop.json", "an input of the command"),
        ("compare base.json drop.json --report r.html --predictions p", "--predictions twice"),
        ("table base.json", "NAME=FILE"),
        ("table a=base.json a=drop.json", "a name of its own"),
    ],
)
def test_bad_usage(arguments, cause, files, capsys):
    assert main(arguments.split()) == 2
    assert cause in capsys.readouterr().err


def test_the_files_of_a_failed_gate(files, tmp_path):
    command = (
        "compare base.json drop.json --tolerance meanIou=0.01 --markdown c.md --junit c.xml "
        "--report c.html --manifest base/manifest.jsonl --predictions base/predictions.jsonl "
        "--predictions drop/predictions.jsonl"
    )
    assert main(command.split()) == 1
    assert "FAIL: 1 of 1" in (tmp_path / "c.md").read_text(encoding="utf-8")
    assert ElementTree.parse("c.xml").getroot().get("failures") == "1"
    text = rendered_text("c.html", min_pictures=7, width=380)
    assert (
        text.index("FAIL") < text.index("A: lot") < text.index("B: lot") < text.index("1 to 24 of")
    )


def test_the_compared_cases_add_up_to_the_check(files, tmp_path, capsys):
    assert main(["compare", "base.json", "drop.json", "--cases", "cases.csv", "--json"]) == 0
    check = json.loads(capsys.readouterr().out)["checks"][0]
    rows = list(csv.DictReader((tmp_path / "cases.csv").read_text(encoding="utf-8").splitlines()))
    assert len(rows) == 24
    means = [np.mean([float(row[column]) for row in rows]) for column in list(rows[0])[3:]]
    assert means == pytest.approx([check["baseline"], check["candidate"], 0.05])


def test_a_papers_table(files, capsys):
    systems = ["table", "base=base.json", "same=same.json", "a&b=drop.json"]
    assert main([*systems, "--format", "csv", "--percent"]) == 0
    rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
    assert [(row["system"], row["meanIou_letters"]) for row in rows] == [
        ("base", "a"),
        ("same", "a"),
        ("a&b", "b"),
    ]
    assert float(rows[0]["meanIou"]) - float(rows[2]["meanIou"]) == pytest.approx(5)
    assert main([*systems, "--format", "latex"]) == 0
    assert r"a\&b &" in capsys.readouterr().out
