"""Agreement with values computed independently, on the real Justice lot and generated cases."""

import shlex

import numpy as np
import pytest

import pavebench
from pavebench.cli import main
from pavebench.io.score_files import scores_record
from pavebench.leaderboard.standings import rank
from pavebench.pooling import percentile
from pavebench.records.cases import gsd_tier
from pavebench.reporting.leaderboards import ranking_table
from tests.pavebench import samples
from tests.support.shared import golden, shared_path

pytestmark = pytest.mark.filterwarnings("ignore::pavebench.InputWarning")
MASK_TOLERANCE = 1e-4  # a pixel centre exactly on an edge may fall to either side


@pytest.fixture(scope="module")
def expected():
    return golden("pavebench.json")


@pytest.fixture(scope="module")
def data():
    return shared_path("data/pavebench")


def assert_matches(actual, exact, tolerance=1e-9, loose=()):
    for key, value in exact.items():
        limit = MASK_TOLERANCE if key in loose else tolerance
        wanted = pytest.approx(value, rel=limit, abs=limit) if type(value) is float else value
        assert actual[key] == wanted, key


@pytest.mark.parametrize(
    "name",
    [
        "demo",
        "justice",
        "justice_registered",
        "generated_pixels",
        "generated_wgs84_degrees",
        "generated_wgs84_pixels",
        "stalls",
    ],
)
def test_runs(name, expected, data):
    runs = {run["name"]: run for run in expected["runs"]}
    run = runs[name]
    scores = pavebench.score_manifest(
        data / run["manifest"], data / run["predictions"], allow_guide=True
    )
    record = scores_record(scores)
    summary, rows = ("stallSummary", "stallResults") if name == "stalls" else ("summary", "results")
    tolerance = 1e-5 if "wgs84" in name else 1e-9
    loose = ["meanIou"] if "generated" in name else []
    assert_matches(record[summary], run["exact_summary"], tolerance, loose)
    for tier, exact in run.get("exact_byGsdTier", {}).items():
        assert_matches(record[summary]["byGsdTier"][tier], exact, tolerance, loose)
    wanted = run.get("rows") or runs["generated_pixels"]["rows"]
    for actual, row in zip(record[rows], wanted, strict=True):
        assert (actual["case_id"], actual["task"]) == (row["case_id"], row["task"])
        assert_matches(actual, row["exact"], tolerance, ["iou"] * ("iou_area" in row["exact"]))


def test_baselines(expected, data, tmp_path):
    for run in expected["baselines"]:
        cases = pavebench.load_manifest(data / run["manifest"], allow_guide=True)
        getattr(pavebench, f"write_{run['baseline']}")(cases, tmp_path / "baseline.jsonl")
        record = scores_record(pavebench.score_manifest(cases, tmp_path / "baseline.jsonl"))
        assert_matches(record["summary"], run["exact_summary"])


def test_hand_cases(tmp_path):
    for hand in samples.golden("scores.json")["hand_cases"]:
        if "mask_rows" in hand:
            pixels = np.array([[255 * (c == "#") for c in row] for row in hand["mask_rows"]])
            samples.write_png(tmp_path / "mask.png", pixels.astype(np.uint8))
        scores = pavebench.score_case(
            samples.write_json(tmp_path / "metadata.json", hand["case"]),
            samples.write_lines(tmp_path / "predictions.jsonl", [hand["prediction"]]),
        )
        record = scores_record(scores)
        (row,) = record["results"] or record["stallResults"]
        assert_matches(row, hand["exact"])


def test_percentiles_and_tiers():
    expected = samples.golden("scores.json")
    for each in expected["percentiles"]:
        last = int(each["values"].partition("..")[2])
        assert percentile(range(1, last + 1), each["p"]) == each["exact"]
    for metres, tier in expected["gsd_tiers"]:
        assert gsd_tier(metres) == tier


def test_square_feet_agree_with_the_ellipsoid(expected, data):
    for case in pavebench.load_manifest(
        data / "dataset/v0/generated_wgs84/manifest.jsonl", allow_guide=True
    ):
        true = expected["generated_wgs84_ellipsoid_sqft"][case.case_id]
        assert case.square_feet(case.pavement.region.area) == pytest.approx(true, rel=0.005)


def test_old_score_files_keep_their_cells_and_earn_no_badge(expected, data):
    entries = pavebench.load_leaderboard(data / expected["leaderboard"]["runs"])
    rows = {row[0]: row for ranking in rank(entries) for row in ranking_table(ranking).rows}
    for cells in expected["leaderboard"]["original_cells"]:
        assert rows[cells[0]][: len(cells)] == ["-" if cell == "YES" else cell for cell in cells]
    assert not any(entry.badge.earned for entry in entries)


def built(builder, data, tmp_path, monkeypatch):
    monkeypatch.chdir(data)
    assert main([*shlex.split(builder["command"]), "--out-dir", str(tmp_path)]) == 0
    return samples.read_json(tmp_path / "metadata.json")


def test_trace_builder(expected, data, tmp_path, monkeypatch):
    builder = expected["builders"][0]
    written = built(builder, data, tmp_path, monkeypatch)
    del written["formatVersion"], written["source"]["notes"]
    assert written == builder["original_metadata"]


@pytest.mark.parametrize("index", [1, 2])
def test_propaving_builder(index, expected, data, tmp_path, monkeypatch):
    builder = expected["builders"][index]
    assert "--no-fetch" in builder["command"]
    written, original = built(builder, data, tmp_path, monkeypatch), builder["original_metadata"]
    served = builder["exact"]["bbox_served_for_4326_request"]
    assert written["imagery"]["bbox"] == pytest.approx(served, abs=1e-11)
    assert written["imagery"]["requestedBbox"] == original["imagery"]["bbox"]
    assert written["imagery"]["exportUrl"] == original["imagery"]["exportUrl"]
    assert written["imageSize"] == original["imageSize"]
    assert original["labelSource"].items() <= written["labelSource"].items()
    case = pavebench.load_case(tmp_path, allow_guide=True)
    square_feet = case.square_feet(case.pavement.region.area)
    assert square_feet == pytest.approx(builder["exact"]["ellipsoid_sqft"], rel=0.005)


def test_rebuilt_justice_is_the_registered_case(expected, data, tmp_path, monkeypatch):
    rebuilt = built(expected["builders"][2], data, tmp_path, monkeypatch)
    registered = data / "dataset/v0/cases/pb_us_il_justice_registered"
    row = pavebench.score_polygon(
        pavebench.load_case(registered, allow_guide=True), rebuilt["gold"]
    )
    assert row.iou > 0.9999
    assert row.islands_matched == 30


def test_misregistered_justice_is_flagged(data):
    with pytest.warns(pavebench.InputWarning, match="differ in aspect"):
        pavebench.load_manifest(data / "dataset/v0/manifest.jsonl", allow_guide=True)
