import json
import math
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from robometrics import EvaluationResult, Evaluator, MetricResult, ape, compare_paired, reporting
from robometrics.comparison.pairing import pairing_of
from robometrics.errors import InputError
from robometrics.io import Dataset, Poses
from robometrics.reporting.cases import comparison_cases
from robometrics.reporting.verdicts import render_text
from tests.robometrics.examples import result_of, saved
from tests.support.browser import rendered_text

NAMES = ["<script>alert(1)</script>", "a|b", "[bold]x", "=1+1", r"$\oops$ *y*", "\x1b[31m\n\uffff"]
TRUTH = Dataset(name="truth", trajectories=np.arange(48.0).reshape(6, 4, 2), ids=NAMES)


def scored(offset):
    predicted = Dataset(name="p", trajectories=TRUTH.trajectories + offset, ids=NAMES)
    result = Evaluator().evaluate_dataset(
        predictions=predicted.trajectories,
        ground_truths=TRUTH.trajectories,
        metrics=["ade", "fde"],
        thresholds={"ade": 2},
        sample_ids=NAMES,
        groups=NAMES,
        slices={NAMES[0]: NAMES[:2] * 3},
    )
    return result, predicted


@pytest.fixture(scope="module")
def compared():
    (baseline, before), (candidate, after) = scored(0.1), scored(np.arange(6)[:, None, None] + 1)
    paired = compare_paired(baseline, candidate, by=NAMES[0], worst=6)
    return baseline, candidate, paired, {"baseline": before, "candidate": after}


def test_comparison_page_in_a_browser(compared, tmp_path):
    *results, predicted = compared
    page = reporting.render_comparison_report(*results, truth=TRUTH, predicted=predicted)
    text = rendered_text(saved(tmp_path, "a.html", page), min_pictures=2 + 6)
    assert all(name in text for name in NAMES[:5])
    assert "FAIL" in text
    assert "Average displacement error went from 0.1414 meters to 4.95 meters" in text
    assert "6 groups, paired by id" in text


def test_result_page_in_a_browser(tmp_path):
    result, predicted = scored(np.arange(6)[::-1, None, None])
    document = result.to_dict() | {"baseline_comparison": {NAMES[1]: NAMES[2]}}
    source = saved(tmp_path, "r.json", json.dumps(document))
    page = reporting.write_html_report(
        source, tmp_path / "new" / "a.html", truth=TRUTH, predicted=predicted, worst=2
    )
    text = rendered_text(page, min_pictures=2 + 2)
    assert f"{NAMES[0]}: average displacement error 7.071 meters" in text
    assert "Baseline comparison" in text
    assert f"{NAMES[1]}\t{NAMES[2]}" in text


def test_the_cases_of_a_comparison_hold_both_values(compared):
    table = comparison_cases(pairing_of(*compared[:3]))
    assert table.header[3:6] == ["ade_baseline", "ade_candidate", "ade_worsening"]
    assert table.rows[1][3:6] == pytest.approx(np.array([0.1, 2, 1.9]) * 2**0.5)
    assert "\n'=1+1," in table.csv()


def test_a_comparison_kept_in_the_metadata_is_a_table():
    result = result_of([1, 2])
    result.metadata["baseline_comparison"] = result_of([4, 5]).compare(result).to_dict()
    assert '<td class="number">-3</td><td>b</td>' in reporting.render_html_report(result)


def test_pose_page_draws_without_the_files():
    poses = Poses(np.eye(3))
    page = reporting.render_html_report(EvaluationResult.from_json(ape(poses, poses).to_json()))
    assert page.count("<img") == 2
    assert "Matched 3 poses" in page


@pytest.mark.parametrize(
    "result",
    [
        EvaluationResult(),
        EvaluationResult(
            [MetricResult("<b>", math.nan, "<b>", metadata={"error": "<b>"})], {"<b>": "<b>"}
        ),
        result_of([math.inf, math.inf], higher=True),
        result_of([1e9, 1e9, math.nan], errors={2: "<b>"}),
    ],
)
def test_unusual_results_render_escaped(result):
    page = reporting.render_html_report(result)
    assert "robometrics result" in page
    assert "<b>" not in page


def test_files_of_another_dataset_are_not_drawn():
    with pytest.raises(InputError, match="not those that the result scored"):
        reporting.render_html_report(result_of([1, 2]), truth=TRUTH)


def test_names_stay_text_in_markdown_junit_and_the_terminal(compared):
    paired = compared[2]
    rendered = MarkdownIt().enable("table").render(reporting.render_markdown(paired))
    assert "<script" not in rendered
    assert all(f"<td>{name}</td>" in rendered for name in NAMES[1:5])
    cases = ElementTree.fromstring(reporting.render_junit(paired)).iter("testcase")
    assert f"ade [{NAMES[0]}={NAMES[1]}]" in [case.get("name") for case in cases]
    assert "\x1b" not in render_text(paired)
    assert NAMES[2] in render_text(paired)


@pytest.mark.filterwarnings("ignore::robometrics.errors.InputWarning")
def test_a_long_comment_keeps_its_failures_and_fits_a_pull_request():
    slices, noise = {"scene": np.arange(1800) // 3}, np.tile([0.01, 0, -0.01], 600)
    changed = noise + (np.arange(1800) >= 1797) * 50
    results = result_of(noise * 0, slices=slices), result_of(changed, slices=slices)
    comment = reporting.render_markdown(compare_paired(*results, tolerances={"ade": 0}, by="scene"))
    assert len(comment) < 65_536
    assert r"- average displacement error \[scene=599\]: worse" in comment
