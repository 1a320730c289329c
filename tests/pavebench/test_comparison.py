import numpy as np
import pytest
from msgspec.structs import replace

import pavebench
from pavebench import InputError
from tests.pavebench.samples import LOT, box, fleet, polygon, prediction, scored_quietly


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
    assert (iou.verdict, iou.difference.n_units) == ("insufficient_data", 3)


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
