import json
import pickle

import numpy as np
import pytest

import sospa_eval as se
from sospa_eval.io.conversion import convert_truth
from tests.sospa_eval.helpers import LINE, maptr_layout, quietly, random_set, scene, write_json

pytestmark = pytest.mark.kernel

TRUTH = {"a": {0: [LINE]}}
WRITERS = {
    ".json": write_json,
    ".PKL": lambda path, content: path.write_bytes(pickle.dumps(content)),
}


def outcome(gts, preds, **settings):
    result = quietly(gts, preds, **settings)
    return result.scores(), result.truth_fingerprint


def saved(tmp_path, name, content, suffix):
    path = tmp_path / f"{name}{suffix}"
    WRITERS[suffix](path, content)
    return path


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("protocol", ["sospa", "streammapnet", "maptr"])
def test_every_layout_is_read_under_every_protocol(protocol, suffix, tmp_path):
    gts, preds = random_set(0, dimensions=3)
    maptr_gts, maptr_preds = maptr_layout(gts, preds)
    maptr_preds["results"].reverse()  # scenes pair by token, not by position
    extras = {token: each | {"prop": [False]} for token, each in preds.items()}
    expected = outcome(gts, preds, protocol=protocol)
    for truth in (gts, maptr_gts):
        for submission in ({"meta": {}, "results": extras}, maptr_preds):
            files = saved(tmp_path, "g", truth, suffix), saved(tmp_path, "p", submission, suffix)
            assert outcome(*files, protocol=protocol) == expected


def test_class_names_in_a_file_that_contradict_the_ids_warn():
    warnings = quietly(*maptr_layout(*random_set(0)), protocol="streammapnet").warnings
    assert any("gives 'divider' the label 0, but it was read as 1" in text for text in warnings)


def test_files_as_windows_saves_them(tmp_path):
    gts, preds = random_set(0)
    paths = tmp_path / "vérité 1.JSON", tmp_path / "prédictions 1.json"
    for path, content in zip(paths, (gts, {"results": preds}), strict=True):
        text = write_json(path, content, indent=4).read_text()
        path.write_text(text + "\n\n", encoding="utf-8-sig", newline="\r\n")
    assert outcome(*paths) == outcome(gts, preds)


def test_numeric_tokens_meet_their_json_spelling(tmp_path):
    preds = write_json(tmp_path / "p.json", {"results": {7: scene(LINE)}})
    assert quietly({np.int64(7): {0: [LINE]}}, preds).counts.matched_tokens == 1


def test_nan_outside_the_scored_values_is_ignored(tmp_path):
    content = {"meta": {"loss": np.nan, "best": -np.inf}, "results": {'"NaN': scene(LINE)}}
    result = quietly({'"NaN': {0: [LINE]}}, write_json(tmp_path / "p.json", content))
    assert result.scores()["divider"]["AP"] == 1


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    ("given", "message"),
    [
        (scene(LINE, LINE, labels=[0]), "'b': 2 vectors, 2 scores and 1 labels"),
        (scene(LINE, scores=[]), "'b': 1 vectors, 0 scores and 1 labels"),
        (scene(LINE, [[0, 0], [1, np.nan]]), "'b', line 1: a coordinate is (nan|NaN)"),
        (scene(LINE, [[0, 0], [1, np.inf]]), "'b', line 1: a coordinate is .*inf"),
        (scene(LINE, [[0, 0], [1, 1e300]]), "'b', line 1: a coordinate is 1e.300"),
        (scene(LINE, [[0, 0], [1, "2"]]), "'b', line 1: .*not a number"),
        (scene(LINE, [[0, 0]]), "'b', line 1: .*at least 2 points; it has 1"),
        (scene([], LINE), "'b', line 0: .*at least 2 points; it has 0"),
        (scene([0, 0, 1, 1]), "'b', line 0: .*pair up"),
        (scene([[0, 0], [1, 1, 1], [2]]), "'b', line 0: .*all of one length"),
        (scene([[0, 1, 2, 3], [0, 0, 0, 0]]), r"'b', line 0: .*shape is \(2, 4\)"),
        (scene([LINE]), "'b', line 0: .*nested deeper"),
        (scene(None), "'b', line 0: a line must be"),
        (scene(LINE, [[0, 0], [12_000, 0]]), "'b', line 1: .*24,001 points.*in metres"),
        (scene(LINE, LINE, scores=[1, np.nan]), "'b', line 1: the score is (nan|NaN)"),
        (scene(LINE, scores=["0.5"]), "'b', line 0: the score is '0.5'"),
        (scene(LINE, scores=[[0.5]]), r"'b', line 0: the score is \[0.5\]"),
        (scene(LINE, scores=0.5), "'b', scores: expected a list"),
        (scene(LINE, LINE, labels=[0, 3]), "'b', line 1: the label 3 is not in the categories"),
        (scene(LINE, labels=[0.5]), "'b', line 0: the label 0.5 is not a class id"),
        (scene(LINE, labels=[True]), "'b', line 0: the label True is not a class id"),
        ({"vectors": [], "labels": []}, "'b': no 'scores' key"),
        (scene() | {"vectors": None}, "'b', vectors: [Ee]xpected"),
        ([LINE], "'b'"),
    ],
)
def test_a_bad_prediction_is_named(given, message, suffix, tmp_path):
    preds = saved(tmp_path, "preds", {"results": {"a": scene(LINE), "b": given}}, suffix)
    with pytest.raises(se.InputError, match=rf"preds\{suffix}: .*{message}"):
        quietly(TRUTH | {"b": {}}, preds)


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    ("gts", "message"),
    [
        ({}, "no scenes"),
        ([], "[Ee]xpected|no scenes"),
        (7, "[Ee]xpected"),
        ({"a": {0: [LINE], 2: [LINE, [[1, 1]]]}}, "token 'a', class 2, line 1: .*2 points"),
        ({"a": {5: [LINE]}}, "token 'a', class 5, line 0: the label '?5'? is not in"),
        ({"a": {0: LINE}}, "token 'a', class 0, line 0: .*pair up"),
        ({"a": [LINE]}, "token 'a': [Ee]xpected"),
        ({"meta": {}, "results": {}}, "are the files swapped"),
        ({"GTs": [{"vectors": []}]}, "scene 0: no 'sample_token' key"),
        ({"GTs": [{"sample_token": "a", "vectors": [{"pts": LINE}]}]}, "line 0: no 'type' key"),
        ({"GTs": [{"sample_token": "a", "vectors": []}] * 2}, "'a' appears twice"),
    ],
)
def test_bad_truth_is_named(gts, message, suffix, tmp_path):
    with pytest.raises(se.InputError, match=rf"gts\{suffix}: .*(?:{message})"):
        quietly(saved(tmp_path, "gts", gts, suffix), {})


EMPTY = json.dumps(scene())


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("p.json", b"", "is empty"),
        ("p.json", b'{"results": {"a": {"vectors": [[[0,', "not whole, valid JSON"),
        ("p.json", '{"results": {}}'.encode("utf-16"), "UTF-8"),
        ("p.json", f'{{"results": {{"a": {EMPTY}, "a": {EMPTY}}}}}'.encode(), "'a' appears twice"),
        ("p.json", f'{{"a": {EMPTY}}}'.encode(), 'no "results" key'),
        ("p.pkl", pickle.dumps({"results": {}})[:-3], "cut off"),
        ("p.pkl", b"{}", "not a pickle"),
        ("p.txt", b"{}", r"must end in \.json, \.pkl or \.pickle"),
    ],
)
def test_a_bad_file_is_named(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(se.InputError, match=f"{name}: .*{message}"):
        quietly(TRUTH, tmp_path / name)


@pytest.mark.parametrize("text", ['{"a": {}, "a": {}}', '{"a": {"0": [], "0": []}}'])
def test_repeated_keys_in_json_truth_are_refused(text, tmp_path):
    (tmp_path / "g.json").write_text(text)
    with pytest.raises(se.InputError, match="appears twice"):
        quietly(tmp_path / "g.json", {})


@pytest.mark.parametrize("dimensions", [2, 3])
def test_converted_truth_scores_and_fingerprints_the_same(dimensions, tmp_path):
    gts, preds = random_set(3, dimensions=dimensions)
    converted = tmp_path / "converted.json"
    assert convert_truth(saved(tmp_path, "g", gts, ".PKL"), converted) == len(gts)
    for truth in (converted, json.loads(converted.read_text()), se.read_truth(converted)):
        assert outcome(truth, preds, metric="sospa") == outcome(gts, preds, metric="sospa")
