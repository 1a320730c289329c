"""The names, arguments and quirks that programs written for the original evaluator rely on."""

import importlib
import subprocess
import sys

import numpy as np
import pytest

import sospa_eval as se
from tests.sospa_eval import oracles
from tests.sospa_eval.helpers import (
    LINE,
    NAMES,
    ONE_CLASS,
    RING,
    pickled,
    quietly,
    random_set,
    scene,
    write_json,
)

THRESHOLDS = [0.5, 1.0, 1.5]
HOMES = {
    "types": ["MatchingMetric", "MetricsNormType", "Polyline", "MetricsConfig"],
    "constants": ["METRICS_CONFIG"],
    "AP": ["calculate_average_precision"],
    "PLD": ["calculate_pld"],
    "pld": ["calculate_pld"],
    "instance_matching": ["instance_match", "instance_match_pld"],
    "interpolation": ["interpolate_polylines"],
    "light_evaluator": ["LightVectorEvaluate"],
}


@pytest.mark.parametrize(("module", "names"), HOMES.items())
def test_submodule_paths(module, names):
    home = importlib.import_module(f"sospa_eval.{module}")
    assert getattr(se, module) is home
    assert all(getattr(home, name) is getattr(se, name) for name in names)


def test_the_lower_case_alias_works_as_a_first_import():
    code = "from sospa_eval.pld import calculate_pld; print(calculate_pld([], [1.0], [2])[0])"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"1.0"


def test_enums():
    metrics = map(se.MatchingMetric.to_metric_type, ("chamfer", "sospa", "frechet"))
    found = [(metric, metric.to_mean_aggregate_score_key()) for metric in metrics]
    assert found == [(0, "mAP"), (1, "mPLD"), (5, "mAP")]
    norms = [(n, n.is_unit_bounded(), n.get_norm_factor(3, 5, 0.5, 1)) for n in se.MetricsNormType]
    assert norms == [(0, False, 1), (2, True, 0.25), (3, True, 0.4)]
    with pytest.raises(ValueError, match="hausdorff"):
        se.MatchingMetric.to_metric_type("hausdorff")


@pytest.mark.parametrize("norm", se.MetricsNormType)
def test_the_functions_add_up_to_the_evaluator(norm):
    gts, preds = random_set(0, noise=0.05)
    config = se.MetricsConfig(norm)
    for label, name in enumerate(NAMES):
        scenes = list(oracles.class_lines(gts, preds, label))
        truth = [len(line) for *_, lines in scenes for line in lines]
        rows = [se.instance_match_pld(*each, THRESHOLDS, config=config) for each in scenes]
        cost, pld = se.calculate_pld(rows, THRESHOLDS, truth, config)
        rows = [se.instance_match(*each, THRESHOLDS) for each in scenes]
        mean, ap = se.calculate_average_precision(rows, THRESHOLDS, len(truth))
        assert (cost, mean) == (pld["PLD_cost"], ap["AP"])
        for metric, values in (("sospa", pld), ("chamfer", ap)):
            expected = quietly(gts, preds, metric=metric, norm=norm).scores()[name]
            assert values == pytest.approx({key: expected[key] for key in values})


def test_rows_by_hand():
    pred, far, truth = [[0, 0.1], [1, 0.1], [2, 3]], np.add(RING, 20), [[0, 0], [1, 0], [2, 0]]
    rows = se.instance_match_pld([se.Polyline(pred, False), far], [0.8, 0.5], [truth], [1])[1]
    cost = 1.2 / 2.1
    np.testing.assert_allclose(rows, [[2, 1, cost, 0.2, 2.1, 0.8], [0, 4, 1, 0, 2, 0.5]])
    assert se.instance_match_pld([far], [0.5], [], [1])[1].tolist() == [[0, 5, 1, 0, 2.5, 0.5]]


@pytest.mark.parametrize(("match", "columns"), [("instance_match", 3), ("instance_match_pld", 6)])
def test_shapes_and_types(match, columns):
    match = getattr(se, match)
    assert match([], [], [LINE], [1.0])[1.0].shape == (0, columns)
    for dtype in (np.float32, np.float64):
        assert match(np.array([LINE]), np.ones(1, dtype), [LINE], [1.0])[1.0].dtype == dtype
    with pytest.warns(se.InputWarning, match="2-D"):
        assert match([[[0, 0, 7], [10, 0, 7]]], [1], [LINE], [1.0])[1.0][0, 0] > 0
    with pytest.raises(se.InputError, match="2 scores for 1 lines"):
        match([LINE], [1, 1], [LINE], [1.0])


def test_each_function_refuses_the_others_metric():
    with pytest.raises(AssertionError):
        se.instance_match([], [], [], [1.0], se.MatchingMetric.SOSPA)
    with pytest.raises(ValueError, match="SOSPA alone"):
        se.instance_match_pld([], [], [], [1.0], se.MatchingMetric.Chamfer)


def test_keys_show_thresholds_as_given_and_ties_warn():
    rows = {1: [[0, 1, 0.5], [1, 0, 0.5]]}
    with pytest.warns(se.InputWarning, match="share scores"):
        assert se.calculate_average_precision([rows], [1], 1) == (0.5, {"AP@1": 0.5, "AP": 0.5})


def test_interpolation_arguments():
    lines = [LINE] * 3000
    assert se.interpolate_polylines(lines, None, None) is lines
    assert {line.shape for line in se.interpolate_polylines(lines)} == {(21, 2)}
    with pytest.warns(se.InputWarning, match="num_pts is ignored"):
        assert len(se.interpolate_polylines([LINE], num_pts=5)[0]) == 21
    with pytest.raises(ValueError, match="at least 2"):
        se.interpolate_polylines([LINE], 1, None)
    with pytest.raises(ValueError, match="vectors: line 3000"):
        se.interpolate_polylines([*lines, [[0, 0]]])


def test_evaluator_attributes_and_table(capsys):
    gts = {"a": {0: [LINE]}}
    evaluator = se.LightVectorEvaluate(gts, [100, 50], ONE_CLASS, n_workers=0)
    assert (evaluator.gts, evaluator.roi_size, evaluator.n_workers) == (gts, (100, 50), 0)
    assert (evaluator.cat2id, evaluator.id2cat) == (ONE_CLASS, {0: "divider"})
    assert evaluator.thresholds == [1.0, 1.5, 2.0]
    evaluator.evaluate({"results": {"a": scene(np.add(LINE, (0, 1.2)))}})
    printed = " ".join(capsys.readouterr().out.replace("|", "").split())
    assert "category num_preds num_gts AP@1.0 AP@1.5 AP@2.0 AP" in printed
    assert "average 1 1 0.0000 1.0000 1.0000 0.6667" in printed
    assert printed.endswith("mAP = 0.6667")


def test_an_unknown_region_warns_and_takes_the_near_thresholds():
    with pytest.warns(se.InputWarning, match="50x100"):
        assert se.LightVectorEvaluate({}, (50, 100), ONE_CLASS).thresholds == THRESHOLDS


def test_the_shared_config_is_read_at_each_call(monkeypatch, capsys):
    evaluator = se.LightVectorEvaluate({"a": {0: [LINE]}}, (60, 30), ONE_CLASS)
    preds = {"a": scene(LINE, scores=[0.5])}
    assert evaluator.evaluate(preds, "sospa")["mPLD"] == 0.5
    assert capsys.readouterr().out.endswith("cost,loc,card = 0.500, 0.000, 0.500\n")
    monkeypatch.setattr(se.METRICS_CONFIG, "norm", se.MetricsNormType.SumInstance)
    assert evaluator.evaluate(preds, "sospa")["mPLD"] == pytest.approx(1 / 3)
    rows = se.instance_match_pld([LINE], [0.5], [LINE], [1.0])
    assert se.calculate_pld([rows], [1.0], [2])[0] == pytest.approx(1 / 3)


def test_the_originals_constants_and_helpers(tmp_path):
    from sospa_eval import AP, constants, interpolation, light_evaluator, types

    near, far = [0.5, 1.0, 1.5], [1.0, 1.5, 2.0]
    assert (constants.THRESHOLDS_60x30, constants.THRESHOLDS_100x50) == (near, far)
    assert (constants.SAMPLE_DIST, constants.INTERP_NUM, constants.SOSPA_SCALING) == (0.5, None, 2)
    assert constants.MetricsNormType is se.MetricsNormType
    presets = light_evaluator.THRESHOLD_PRESETS
    assert presets == {(60, 30): near, (100, 50): far}
    assert [types.normalize_cost(norm, 3.0, 4, 6, 0.5) for norm in (0, 2, 3)] == pytest.approx(
        [3, 0.6, 0.75]
    )
    assert types.unnormalized_cost_for_max_cost_norm(0.75, 4, 6, 0.5) == 3
    assert interpolation.interp_fixed_num(LINE, 3)[:, 0].tolist() == [0, 5, 10]
    assert interpolation.interp_fixed_dist(LINE, 4)[:, 0].tolist() == [0, 4, 8, 10]
    assert AP.average_precision([0.25, 0.5], [0.5, 1]) == 0.5
    with pytest.raises(ValueError, match="area"):
        AP.average_precision([1], [1], mode="11points")
    content = {"meta": {"a": 1}, "results": {"a": scene(LINE)}}
    for path in (write_json(tmp_path / "p.json", content), pickled(tmp_path / "p.pkl", content)):
        assert light_evaluator._load_file(path) == content


def test_the_originals_modules_are_attributes_of_the_package():
    program = "import sospa_eval as s; s.types.Polyline, s.constants.SAMPLE_DIST, s.pld, s.AP"
    subprocess.run(
        [
            sys.executable,
            "-c",
            f"{program}, s.interpolation, s.light_evaluator, s.instance_matching",
        ],
        check=True,
    )
