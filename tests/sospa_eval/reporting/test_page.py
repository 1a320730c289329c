import pytest

import sospa_eval as se
from sospa_eval.reporting.birds_eye import scene_lines
from tests.sospa_eval.helpers import LINE, RING, quietly, random_set, scene
from tests.support.browser import rendered_text

HOSTILE = "<script>alert(1)</script> | [bold] $\\frac$ 路"


def test_report_in_a_browser_keeps_names_as_text(tmp_path):
    gts, preds = ({HOSTILE + token: each[token] for token in each} for each in random_set(0))
    categories = {HOSTILE: 0, "=1+1": 1, "boundary": 2}
    result = quietly(gts, preds, metric="sospa", categories=categories, bands=[(0, 3)])
    analysis = se.analyse(result, worst=2)
    se.write_report(result, tmp_path / "report.html", gts=gts, preds=preds, analysis=analysis)
    text = rendered_text(tmp_path / "report.html", min_pictures=2 + 3 + 2)
    assert f"mPLD {analysis.mean.text()}" in text
    assert analysis.worst_scenes[0].token in text
    assert all(words in text for words in ("0-3 m", "cost by cause", "--groups", "=1+1"))


def test_without_the_inputs_the_worst_scenes_are_listed(tmp_path):
    result = quietly({"lonely": {0: [LINE]}}, {}, categories={"divider": 0})
    se.write_report(result, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(words in page for words in ('["lonely", 1.0, 0, 1, 0]', "NO TOKEN IN COMMON"))


STRAY, FAINT = [[0, -9], [10, -9]], [[0, -5], [10, -5]]
GTS = {"fine": {0: [LINE]}, "bad": {1: [RING], 0: [LINE]}}
PREDS = {
    "fine": scene(LINE, scores=[0.5]),
    "bad": scene(FAINT, STRAY, LINE, scores=[0.1, 0.9, 0.8]),
}


def test_lines_are_told_apart():
    result = quietly(GTS, PREDS)
    (lines,) = scene_lines(result, ["bad"], GTS, PREDS)
    drawn = {kind: each for kind, each in lines._asdict().items() if each}
    assert {kind: [line.tolist() for line in each] for kind, each in drawn.items()} == {
        "found_truth": [LINE],
        "missed": [RING],
        "matched": [LINE],
        "false": [STRAY],
        "below_cutoff": [FAINT],
    }


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"gts": GTS | {"fine": {}}, "preds": PREDS}, "fingerprint"),
        ({"gts": GTS, "preds": PREDS | {"bad": scene(LINE)}}, "not the predictions that were"),
        ({"gts": GTS}, "give both"),
    ],
)
def test_other_inputs_than_were_scored_are_not_drawn(inputs, message, tmp_path):
    with pytest.raises(se.InputError, match=message):
        se.write_report(quietly(GTS, PREDS), tmp_path / "report.html", **inputs)
    assert not (tmp_path / "report.html").exists()
