"""Whole evaluations against the plain definitions."""

import msgspec
import numpy as np
import pytest

import sospa_eval as se
from tests.sospa_eval import oracles
from tests.sospa_eval.helpers import LINE, NAMES, ONE_CLASS, quietly, random_set, scene

pytestmark = pytest.mark.kernel

THRESHOLDS = (0.5, 1.0, 1.5)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("optimal", [True, False])
@pytest.mark.parametrize("norm", se.MetricsNormType)
def test_pld_and_its_five_parts(norm, optimal, seed):
    noise = 0.03 if norm.name == "NoNorm" else 0.3
    gts, preds = random_set(seed, scenes=2, dimensions=2 + seed % 2, noise=noise)
    result = quietly(gts, preds, metric="sospa", norm=norm, use_optimal_assignment=optimal)
    analysis = se.analyse(result, resamples=1)
    for label, name in enumerate(NAMES):
        scenes = list(oracles.class_lines(gts, preds, label))
        expected = [oracles.pld(scenes, cutoff, norm.name, optimal) for cutoff in THRESHOLDS]
        scores = result.scores()[name]
        for cutoff, (cost, parts) in zip(THRESHOLDS, expected, strict=True):
            assert scores[f"PLD_cost@{cutoff}"] == pytest.approx(cost)
            assert scores[f"PLD_loc@{cutoff}"] == pytest.approx(parts["loc"])
        found = msgspec.structs.asdict(analysis.classes[name].parts)
        means = {key: np.mean([parts[key] for _, parts in expected]) for key in found}
        assert found == pytest.approx(means)
        assert sum(found.values()) == pytest.approx(scores["PLD_cost"], abs=1e-12)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("settings", "count", "distance"),
    [
        ({"metric": "chamfer"}, None, oracles.chamfer),
        ({"metric": "frechet"}, None, oracles.frechet),
        ({"protocol": "streammapnet"}, 200, oracles.chamfer),
        ({"protocol": "maptr"}, 100, oracles.gated_chamfer),
    ],
    ids=["chamfer", "frechet", "streammapnet", "maptr"],
)
def test_average_precision(settings, count, distance, seed):
    gts, preds = random_set(seed, dimensions=2 + seed % 2, noise=0.5)
    result = quietly(gts, preds, **settings)
    for name, label in result.settings.class_ids.items():
        scenes = oracles.class_lines(gts, preds, label, count)
        found = [result.scores()[name][f"AP@{threshold}"] for threshold in THRESHOLDS]
        assert found == pytest.approx(oracles.ap_by_threshold(scenes, THRESHOLDS, distance))


def test_streammapnet_has_its_own_labels():
    result = quietly({"a": {0: [LINE]}}, {"a": scene(LINE)}, protocol="streammapnet").scores()
    assert (result["ped_crossing"]["AP"], result["divider"]["AP"]) == (1, 0)


def test_the_gate_applies_before_the_nearest_line_is_chosen():
    end_to_end, alongside = [[0, 0], [0.6, 0]], [[0.8, 0.9], [1.4, 0.9]]
    gts, preds = {"a": {0: [end_to_end, alongside]}}, {"a": scene([[0.8, 0], [1.4, 0]])}
    result = quietly(gts, preds, protocol="maptr", categories=ONE_CLASS).maptr_scores()
    assert [result[f"NuscMap_chamfer/divider_AP_thr_{t}"] for t in THRESHOLDS] == [0, 0.5, 0.5]


@pytest.mark.parametrize("seed", range(10))
def test_the_gate_among_crowded_short_dashes(seed):
    rng = np.random.default_rng(seed)
    dashes = rng.uniform((0, 0), (4, 1), (24, 1, 2)) + np.array([[0, 0], [0.3, 0]])
    gts = {"a": {0: list(dashes[:4])}}
    preds = {"a": scene(*dashes[4:], scores=rng.random(20).tolist())}
    found = quietly(gts, preds, protocol="maptr").scores()["divider"]
    scenes = oracles.class_lines(gts, preds, 0, 100)
    expected = oracles.ap_by_threshold(scenes, THRESHOLDS, oracles.gated_chamfer)
    assert [found[f"AP@{threshold}"] for threshold in THRESHOLDS] == pytest.approx(expected)


@pytest.mark.parametrize(("protocol", "ap"), [("sospa", 1), ("streammapnet", 0)])
def test_only_the_default_protocol_rounds_distances_to_single_precision(protocol, ap):
    preds = {"a": scene(np.add(LINE, (0, 0.5 + 1e-9)))}
    result = quietly({"a": {0: [LINE]}}, preds, protocol=protocol, categories=ONE_CLASS)
    assert result.scores()["divider"]["AP@0.5"] == ap


def test_any_number_of_classes_with_any_ids():
    categories = {f"class {index}": 7 * index - 3 for index in range(12)}
    gts = {"a": {label: [LINE] for label in categories.values()}}
    preds = {"a": scene(*[LINE] * 9, labels=list(categories.values())[:9])}
    assert quietly(gts, preds, categories=categories).scores()["mAP"] == 0.75
