"""OpenLane-V2, against the devkit's values and a slow score."""

import json
import pickle
import warnings

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import sospa_eval as se
from evalcore.stats import Units
from sospa_eval.cli import main
from sospa_eval.pooling.lanes import PARTS, statistic
from sospa_eval.reporting.birds_eye import scene_lines
from tests.sospa_eval.helpers import GOLDEN, assert_close, golden_folder, pickled, quietly
from tests.support.browser import rendered_text

pytestmark = pytest.mark.kernel

KEY = ("val", "1", "0")
NAMES = ["OLS", *PARTS]
SMALL = [GOLDEN / "openlanev2-small" / name for name in ("truth.pkl", "predictions.pkl")]


def score(gts, preds):
    return quietly(gts, preds, protocol="openlanev2")


@pytest.mark.parametrize("name", ["small", "level", "large"])
def test_golden(name):
    folder = golden_folder(f"openlanev2-{name}")
    scores = score(folder / "truth.pkl", folder / "predictions.pkl").scores()
    found = {key: scores[key] for key in [*PARTS, "OLS"]} | {
        "lane_AP_by_threshold": [scores["lane_centerline"][f"AP@{n}"] for n in (1.0, 2.0, 3.0)],
        "element_AP_by_attribute": [scores[f"attribute_{n}"]["AP"] for n in range(13)],
    }
    assert_close(found, json.loads((folder / "expected.json").read_bytes()), 1e-6)


def random_frames(seed, count=6):
    """Crowded frames, with tied scores, rings, far lanes and empty sides."""
    rng, gts, preds = np.random.default_rng(seed), {}, {}
    for index in range(count):
        centre = rng.choice([0, 60, 130]) * np.array([1, 0, 0])
        lanes = [centre + rng.normal(0, 2, (rng.integers(2, 5), 3)) for _ in range(rng.integers(5))]
        lanes = [np.vstack([n, n[:1]]) if rng.random() < 0.2 else n for n in lanes]
        boxes = [
            np.cumsum(rng.uniform((0, 0), (4, 4), (2, 2)), axis=0) for _ in range(rng.integers(5))
        ]
        guesses = [n + rng.normal(0, 0.8, 3) for n in lanes for _ in range(rng.integers(3))]
        guesses = [n[:: rng.choice([1, 1, -1])] for n in guesses]
        near = [n + rng.normal(0, 0.5, 2) for n in boxes for _ in range(rng.integers(3))]
        true, predicted = (frame(rng, *side) for side in ((lanes, boxes), (guesses, near)))
        key = ("val", str(index // 2), str(index))
        gts[key] = {"annotation": true | {n: true[n] > 0.6 for n in true if "topology" in n}}
        preds[key] = {"predictions": predicted}
    return gts, preds


def frame(rng, lanes, boxes):
    return {
        "lane_centerline": [{"points": n, "confidence": rng.integers(9) / 8} for n in lanes],
        "traffic_element": [
            {"points": n, "confidence": rng.random(), "attribute": rng.integers(2)} for n in boxes
        ],
        "topology_lclc": rng.integers(0, 5, (len(lanes), len(lanes))) / 4,
        "topology_lcte": rng.integers(0, 5, (len(lanes), len(boxes))) / 4,
    }


def lane_distance(pred, truth):
    table = {(-1, -1): 0}
    for (i, j), distance in np.ndenumerate(cdist(pred, truth)):
        before = (table.get(n, np.inf) for n in ((i - 1, j), (i, j - 1), (i - 1, j - 1)))
        table[i, j] = max(distance, min(before))
    return table[i, j] * max(0.5, 1 - 0.005 * np.linalg.norm(truth, axis=1).min())


def box_distance(a, b):
    shared = np.prod(np.clip(np.minimum(a[1], b[1]) - np.maximum(a[0], b[0]), 0, None))
    return 1 - shared / (np.prod(a[1] - a[0]) + np.prod(b[1] - b[0]) - shared)


def slow_match(preds, truths, distance, threshold):
    """For each matched true item, its prediction."""
    taken = {}
    for at in sorted(range(len(preds)), key=lambda n: -preds[n]["confidence"]):
        options = [(distance(preds[at]["points"], n["points"]), k) for k, n in enumerate(truths)]
        if options and min(options)[0] < threshold:
            taken.setdefault(min(options)[1], at)
    return taken


def slow_ap(frames, distance, threshold):
    rows, truth = [], sum(len(truths) for _, truths in frames)
    for preds, truths in frames:
        hits = slow_match(preds, truths, distance, threshold).values()
        rows += [(n["confidence"], at in hits) for at, n in enumerate(preds)]
    found = np.cumsum([hit for _, hit in sorted(rows, key=lambda row: -row[0])])
    levels = (
        max((n / rank for rank, n in enumerate(found, 1) if 10 * n >= k * truth), default=0)
        for k in range(11)
    )
    return np.mean([*levels]) if rows or truth else 1


def slow_vertex(true, scores):
    edges = sorted((n for n in range(len(true)) if scores[n] > 0.5), key=lambda n: -scores[n])
    if not edges or not true.any():
        return not edges and not true.any()
    hits = true[edges]
    return (np.cumsum(hits) / np.arange(1, len(edges) + 1))[hits].sum() / true.sum()


def slow_scores(gts, preds):
    frames = [(preds[key]["predictions"], gts[key]["annotation"]) for key in gts]
    lanes, boxes = (
        [(p[n], t[n]) for p, t in frames] for n in ("lane_centerline", "traffic_element")
    )
    det_l = np.mean([slow_ap(lanes, lane_distance, n) for n in (1, 2, 3)])

    def of_attribute(a):
        return [[[n for n in side if n["attribute"] == a] for side in each] for each in boxes]

    det_t = np.mean([slow_ap(of_attribute(a), box_distance, 0.75) for a in range(13)])
    vertices = {"topology_lclc": [], "topology_lcte": []}
    for threshold in (1, 2, 3):
        for (predicted, true), its_lanes, its_boxes in zip(frames, lanes, boxes, strict=True):
            rows = slow_match(*its_lanes, lane_distance, threshold)
            for key, columns in zip(
                vertices, (rows, slow_match(*its_boxes, box_distance, 0.75)), strict=True
            ):
                filled = np.where(true[key], 0, 0.5 + 2**-23)
                for i, j in ((i, j) for i in rows for j in columns):
                    filled[i, j] = predicted[key][rows[i], columns[j]]
                if filled.size:
                    vertices[key] += [
                        *map(slow_vertex, true[key], filled),
                        *map(slow_vertex, true[key].T, filled.T),
                    ]
    top_ll, top_lt = (np.mean(each or 0) for each in vertices.values())
    return [(det_l + det_t + top_ll**0.5 + top_lt**0.5) / 4, det_l, det_t, top_ll, top_lt]


@pytest.mark.parametrize("seed", range(25))
def test_scores_equal_the_slow_ones(seed):
    gts, preds = random_frames(seed, count=1 + seed % 7)
    scores = score(gts, preds).scores()
    assert [scores[name] for name in NAMES] == pytest.approx(slow_scores(gts, preds))


@pytest.mark.parametrize("seed", range(6))
def test_leaving_a_segment_out_equals_scoring_the_rest(seed):
    gts, preds = random_frames(seed, count=8)
    result, units = score(gts, preds), Units.from_labels("segment", [key[1] for key in gts])
    found = statistic(result.rows[0], result.settings, units)(1 - np.eye(4))
    for segment, values in zip(units.labels, found, strict=True):
        scores = score({key: gts[key] for key in gts if key[1] != segment}, preds).scores()
        assert values.tolist() == pytest.approx([scores[name] for name in NAMES])


def one_frame(lane_y=0.0, box=((0, 0), (4, 1)), link=0.9):
    lanes = [np.array([[0.0, 0, 0], [9, 0, 0]]), np.array([[9.0, 0, 0], [20, 0, 0]])]
    true = {
        "lane_centerline": [{"points": each} for each in lanes],
        "traffic_element": [{"points": [[0, 0], [4, 1]], "attribute": 2}],
        "topology_lclc": [[0, 1], [0, 0]],
        "topology_lcte": [[1], [0]],
    }
    predicted = {
        "lane_centerline": [
            {"points": n + np.array([0, lane_y, 0]), "confidence": 0.5} for n in lanes
        ],
        "traffic_element": [{"points": box, "attribute": 2, "confidence": 0.5}],
        "topology_lclc": [[0, link], [1 - link, 0]],
        "topology_lcte": [[link], [0]],
    }
    return {KEY: {"annotation": true}}, {KEY: {"predictions": predicted}}


def test_thresholds_are_strict():
    assert score(*one_frame()).scores()["OLS"] == 1
    scores = score(*one_frame(lane_y=1.0, box=[[0, 0], [1, 1]])).scores()
    assert (scores["lane_centerline"]["AP@1.0"], scores["attribute_2"]["AP"]) == (
        pytest.approx(3 / 11),
        0,
    )


def test_frames_without_lanes_do_not_dilute_the_links():
    (gts, preds), empty = one_frame(), frame(np.random.default_rng(0), [], [])
    for key in (("val", "2", str(n)) for n in range(20)):
        gts[key], preds[key] = {"annotation": empty}, {"predictions": empty}
    assert [score(gts, preds).scores()[name] for name in ("TOP_ll", "TOP_lt")] == [1, 1]


def test_wrong_links_are_drawn():
    gts, preds = one_frame(link=0.1)
    (lines,) = scene_lines(score(gts, preds), ["val/1/0"], gts, preds)
    (to_lanes, to_boxes), (false, none) = lines.links.missed, lines.links.false
    assert (np.array(to_lanes).tolist(), np.array(false).tolist()) == (
        [[[4.5, 0], [14.5, 0]]],
        [[[14.5, 0], [4.5, 0]]],
    )
    assert (len(to_boxes), none, len(lines.matched)) == (1, [], 2)


def test_half_precision_scores_as_its_values_do():
    def cast(kind):
        with warnings.catch_warnings(action="ignore"):
            results = pickle.loads(SMALL[1].read_bytes())["results"]
        for each in (n["predictions"] for n in results.values()):
            for item in (each, *each["lane_centerline"], *each["traffic_element"]):
                for key in item.keys() & {"points", "confidence", "topology_lclc", "topology_lcte"}:
                    item[key] = np.float16(item[key]).astype(kind)
        return results

    assert score(SMALL[0], cast("f2")).scores() == score(SMALL[0], cast("f8")).scores()


def test_an_accumulator_equals_one_call_and_keeps_the_segments():
    gts, preds = random_frames(0)
    accumulator = se.Accumulator(se.Settings(protocol="openlanev2"))
    for key in reversed(gts):
        accumulator.add({key: gts[key]}, {key: preds[key]})
    result = accumulator.compute(order=gts)
    assert (result.scores(), se.analyse(result).mean.n_units) == (score(gts, preds).scores(), 3)


def test_the_commands_work_from_the_devkits_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    gts, preds = random_frames(0, count=8)
    files = ["--gts", pickled(tmp_path / "g.pkl", gts).name, "--preds", "p.pkl"]
    pickled(tmp_path / "p.pkl", {"authors": ["A. Name"], "results": preds})
    assert main(["evaluate", *files, "--protocol", "openlanev2", "--output", "r.json"]) == 0
    text, scores = (tmp_path / "r.json").read_text(), score(gts, preds).scores()
    assert ([json.loads(text)[n] for n in NAMES], "A. Name" in text) == (
        [scores[n] for n in NAMES],
        False,
    )
    assert se.load_result("r.json").scores() == scores
    assert main(["compare", "r.json", "r.json", "--tolerance", "TOP_ll=0", "--strict"]) == 0
    assert main(["table", "a=r.json", "--format", "csv"]) == 0
    out, err = capsys.readouterr()
    assert ("submission,OLS," in out, "--groups" in err) == (True, False)
    assert main(["report", "r.json", *files, "--worst", "2"]) == 0
    assert "lane to lane links" in rendered_text("report.html", min_pictures=3)


def test_other_links_are_other_truth():
    gts, preds = one_frame()
    before = score(gts, preds)
    gts[KEY]["annotation"]["topology_lcte"] = [[0], [1]]
    assert score(gts, preds).truth_fingerprint != before.truth_fingerprint


def test_unprepared_truth_warns():
    gts, preds = one_frame()
    gts[KEY]["annotation"]["lane_centerline"][0]["points"] = np.linspace((0, 0, 0), (9, 0, 0), 201)
    assert "201 points" in score(gts, preds).warnings[0]


BOX = {"points": [[0, 0], [4, 1]], "attribute": 2, "confidence": 0.5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"topology_lclc": [[0, 1]]},
            r"topology_lclc: its shape is \(1, 2\), and must be \(2, 2\)",
        ),
        ({"topology_lcte": []}, "topology_lcte: its shape"),
        ({"topology_lcte": [[np.nan], [0]]}, "finite numbers"),
        ({"traffic_element": [BOX | {"attribute": 13}]}, "traffic_element 0, attribute: it is 13"),
        (
            {"traffic_element": [BOX | {"points": [[4, 1], [0, 0]]}]},
            "traffic_element 0: .*low corner",
        ),
        ({"traffic_element": [BOX | {"points": [[0, 0]] * 4}]}, "two .x, y. corners"),
        ({"traffic_element": [BOX | {"confidence": None}]}, "traffic_element 0: the score"),
        ({"lane_centerline": [BOX] * 2}, "lane_centerline 0: a lane must"),
        ({"lane_centerline": [{"points": []}]}, "lane_centerline 0: no 'confidence' key"),
    ],
)
def test_a_bad_frame_is_named(change, message):
    gts, preds = one_frame()
    preds[KEY]["predictions"] |= change
    with pytest.raises(se.InputError, match=f"'val/1/0', .*{message}"):
        score(gts, preds)


def test_files_that_do_not_belong_together_are_refused():
    gts, preds = one_frame()
    for sides, message in (
        ((gts, {}), "no predictions for 1 of 1 frames"),
        (({"results": preds}, gts), "swapped"),
        (({"a": gts[KEY]}, preds), "split, segment, timestamp"),
        (({KEY: {"annotation": preds[KEY]["predictions"]}}, preds), "only 0 and 1"),
    ):
        with pytest.raises(se.InputError, match=message):
            score(*sides)
    with pytest.raises(se.InputError, match="--protocol openlanev2"):
        quietly(gts, preds)
