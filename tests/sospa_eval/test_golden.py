"""Agreement with the three established evaluators' own outputs."""

import functools
import json
import pickle

import numpy as np
import pytest

import sospa_eval as se
from sospa_eval.io.geometry import read_lines
from sospa_eval.scoring.alignment import align
from sospa_eval.scoring.candidates import same_scene_and_class
from sospa_eval.scoring.chamfer import nearest_by_chamfer
from sospa_eval.scoring.frechet import nearest_by_frechet
from sospa_eval.scoring.resampling import as_given
from tests.sospa_eval.helpers import GOLDEN, as_submission, assert_close, maptr_layout
from tests.support.shared import golden, shared_path

pytestmark = [pytest.mark.kernel, pytest.mark.filterwarnings("ignore::sospa_eval.InputWarning")]

RUNS = 26
CASES = json.loads((GOLDEN / "cases.json").read_bytes())
CATEGORIES = {"divider": 0, "ped_crossing": 1, "boundary": 2}


@functools.cache
def expected_values():
    return golden("sospa-eval.json")


def config_of(record):
    given = record.get("config", {"norm": "MaxCostBased", "use_optimal_assignment": True})
    return se.MetricsConfig(se.MetricsNormType[given["norm"]], given["use_optimal_assignment"])


def test_every_run_and_case_is_covered():
    assert (len(expected_values()["runs"]), expected_values()["cases"]) == (RUNS, CASES)


@pytest.mark.parametrize("index", range(RUNS))
def test_run(index, monkeypatch, tmp_path):
    run = expected_values()["runs"][index]
    preds = shared_path(f"data/sospa-eval/{run['preds']}")
    gts = pickle.loads(shared_path(f"data/sospa-eval/{run['gts']}").read_bytes())
    gts = dict(list(gts.items())[: run["first_scenes"]])
    settings = se.Settings(protocol=run["protocol"], categories=CATEGORIES)
    if run["protocol"] == "sospa":
        for name, value in vars(config_of(run)).items():
            monkeypatch.setattr(se.METRICS_CONFIG, name, value)
        evaluator = se.LightVectorEvaluate(gts, tuple(run["roi_size"]), CATEGORIES)
        result = evaluator.evaluate(preds, run["metric"])
    elif run["protocol"] == "maptr":
        files = tmp_path / "gts.json", tmp_path / "preds.json"
        layouts = maptr_layout(gts, json.loads(preds.read_bytes())["results"])
        for path, content in zip(files, layouts, strict=True):
            path.write_text(json.dumps(content))
        result = se.evaluate(*files, settings).maptr_scores()
    else:
        result = se.evaluate(gts, preds, settings).scores()
    assert_close(result, run["result"], 1e-6)


@pytest.mark.parametrize("case", CASES)
def test_case(case):
    assert_close(RUNNERS[case["kind"]](case["input"]), case["expected"], 1e-6)


def run_pair(given):
    scenes = [read_lines([given[side]], side)[0] for side in ("pred", "gt")]
    pred, truth = map(as_given, scenes)
    task = pred, truth, same_scene_and_class(*scenes), np.inf, True
    m, n = ((line.sizes() - line.closed).item() for line in (pred, truth))
    cutoffs, first = np.array([0.5, 1.0, 1.5]), np.zeros(1, np.int64)
    gains, paired = align(pred, truth, first, first, cutoffs)
    sospa = {}
    for cutoff, gain, pairs in zip(cutoffs, gains[0], paired[0].tolist(), strict=True):
        raw = cutoff / 2 * (m + n) - gain
        costs = {
            norm.name: raw * norm.get_norm_factor(m, n, cutoff / 2, raw)
            for norm in se.MetricsNormType
        }
        counts = {"matched": pairs, "unmatched_pred": m - pairs}
        sospa[str(cutoff)] = costs | {"matched_distance": pairs * cutoff - gain} | counts
    return {
        "chamfer": nearest_by_chamfer(*task)[1].item(),
        "frechet": nearest_by_frechet(*task)[1].item(),
        "sospa": sospa,
    }


def run_match(given):
    rows = se.instance_match(**given | {"metric_type": se.MatchingMetric[given["metric_type"]]})
    pooled = se.calculate_average_precision([rows], given["thresholds"], len(given["gt_lines"]))
    return {"rows": {str(key): rows[key] for key in rows}, "calculate_average_precision": pooled[1]}


def run_match_pld(given):
    config = config_of(given)
    rows = se.instance_match_pld(**given | {"config": config})
    pooled = se.calculate_pld([rows], given["thresholds"], given["gt_lines"], config)
    return {"rows": {str(key): rows[key] for key in rows}, "calculate_pld": pooled[1]}


def run_evaluate(given):
    evaluator = se.LightVectorEvaluate(given["gts"], (60, 30), CATEGORIES)
    metrics = ("sospa", "chamfer", "frechet")
    return {metric: evaluator.evaluate(given["submission"], metric) for metric in metrics}


def run_maptr(given):
    settings = se.Settings(protocol="maptr")
    return se.evaluate(given["gts"], given["submission"], settings).maptr_scores()


RUNNERS = {
    "interpolate_polylines": lambda given: se.interpolate_polylines(**given),
    "pair": run_pair,
    "instance_match": run_match,
    "instance_match_pld": run_match_pld,
    "evaluate": run_evaluate,
    "maptr": run_maptr,
}


@pytest.mark.parametrize("metric", ["sospa", "chamfer", "frechet"])
def test_real_maps_against_their_own_reversal(metric):
    gts = se.read_truth(shared_path("data/sospa-eval/av2_60x30_gts.pkl"))
    preds = as_submission(gts, change=lambda line: line[::-1])
    default, invariant = (
        se.evaluate(gts, preds, se.Settings(metric=metric, invariant=mode)).scores()
        for mode in (False, True)
    )
    if metric == "sospa":
        assert default["mPLD"] == pytest.approx(0.400, abs=5e-4)
        assert invariant["mPLD"] <= 1e-9
    else:
        assert invariant["mAP"] == 1
