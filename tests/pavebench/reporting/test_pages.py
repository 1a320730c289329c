import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

import pavebench
from pavebench.geometry.runs import Runs
from pavebench.records.cases import target_of
from pavebench.reporting.overlays import area_figure
from tests.pavebench import samples
from tests.pavebench.samples import CLICKED, box, metadata, polygon, prediction
from tests.support.browser import rendered_text
from tests.support.shared import shared_path

pytestmark = pytest.mark.filterwarnings("ignore::pavebench.InputWarning")
NAME = "=1+1 <script>alert(1)</script> | [bold] $\\x$ 漢"


def report(folder, scores, **options):
    page = folder / "report.html"
    pavebench.write_report(
        scores, folder / "manifest.jsonl", folder / "predictions.jsonl", page, **options
    )
    return page


def pictures(page):
    for content in re.findall(r"data:image/jpeg;base64,([^\"]+)", page.read_text(encoding="utf-8")):
        with Image.open(io.BytesIO(base64.b64decode(content))) as picture:
            yield np.asarray(picture).astype(int)


def test_the_report_in_a_browser(tmp_path):
    samples.write_png(tmp_path / "mask.png", np.roll(samples.gold_mask(), 3, axis=1))
    stalls = {"count": 2, "markers": [[20, 5], [30, 5]]}
    cases = [
        metadata(NAME, split=NAME, stallGold=stalls, imagery={"imageFile": "../../mask.png"}),
        metadata("absent", stallGold=stalls),
    ]
    lines = [
        prediction(NAME, {"maskPath": "mask.png"}, track=NAME),
        prediction(NAME, polygon([[4, 2], [36, 18], [36, 2], [4, 18]])),
        prediction(NAME, {"count": 2, "stalls": [[21, 5], [9, 15]]}, task="stall_count"),
    ]
    scores = samples.scored(tmp_path, lines, cases, [CLICKED, "stall_count"])
    text = rendered_text(report(tmp_path, scores), min_pictures=3)
    for part in (
        NAME,
        "Drawn as repaired",
        "Counted 2 of 2; 1 matched",
        "missing_prediction",
        "No INSTANT badge",
    ):
        assert part in text


def test_the_leaderboard_in_a_browser(tmp_path):
    pavebench.save_scores(samples.scored(tmp_path, [prediction(costUsd=1)]), tmp_path / "s.json")
    run = {"scorePath": "s.json", "system": NAME, "notes": NAME, "track": NAME, "automation": NAME}
    entries = pavebench.load_leaderboard(samples.write_lines(tmp_path / "runs.jsonl", [run]))
    pavebench.write_leaderboard(entries, tmp_path / "board.html")
    assert f"No badge for {NAME}: automation is {NAME}" in rendered_text(
        tmp_path / "board.html", min_pictures=2
    )


@pytest.mark.parametrize("as_mask", [False, True])
def test_the_worst_case_shows_missed_on_one_side_and_extra_on_the_other(as_mask, tmp_path):
    samples.write_png(tmp_path / "mask.png", np.roll(samples.gold_mask(), 4, axis=1))
    shifted = {"maskPath": "mask.png"} if as_mask else polygon(box(8, 2, 40, 18))
    scores = samples.scored(
        tmp_path, [prediction("lot0"), prediction("lot1", shifted)], samples.fleet(2)
    )
    (picture,) = pictures(report(tmp_path, scores, worst=1))
    red, _, blue = picture[len(picture) // 2].T
    assert (red - blue)[len(red) // 8] > 100
    assert (blue - red)[-len(red) // 20] > 80


def test_other_inputs_than_those_scored_are_refused(tmp_path):
    scores = samples.scored(tmp_path, [prediction()])
    samples.write_lines(tmp_path / "predictions.jsonl", [prediction(answer=polygon(samples.LOT))])
    with pytest.raises(pavebench.InputError, match="predictions are not what was scored"):
        report(tmp_path, scores)
    samples.write_dataset(tmp_path, [metadata(gold=polygon(samples.LOT))])
    with pytest.raises(pavebench.InputError, match="truth is not what was scored"):
        report(tmp_path, scores)


def test_the_real_lot_in_a_browser(tmp_path):
    data = shared_path("data/pavebench")
    inputs = (
        data / "dataset/v0/manifest.registered.jsonl",
        data / "predictions/justice-registered.jsonl",
    )
    scores = pavebench.score_manifest(*inputs, allow_guide=True)
    pavebench.write_report(scores, *inputs, tmp_path / "report.html", worst=2)
    assert "Not reviewed gold: 1 case" in rendered_text(tmp_path / "report.html", min_pictures=2)


def test_a_speckled_mask_marks_only_its_largest_islands():
    mask = np.ones((120, 120), bool)
    mask[2:-2:3, 2:-2:3] = False
    truth = samples.case(imageSize={"width": 120, "height": 120}, ignore=polygon(box(0, 0, 1, 9)))
    figure = area_figure(truth, None, target_of(truth, CLICKED), Runs.from_array(mask), 0)
    marks = {each.get_label(): len(each.get_offsets()) for each in figure.axes[0].collections}
    assert marks["false island (40 largest of 1,521)"] == 40
    assert "ignored" in [text.get_text() for text in figure.legends[0].texts]
