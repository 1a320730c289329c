"""The baselines, and submissions from folders of masks."""

import numpy as np
import pytest

import pavebench
from pavebench import Conventions, InputError, InputWarning, Task
from tests.pavebench import samples
from tests.pavebench.samples import GOLD, box, metadata, polygon

TWO_PARTS = {"parts": [GOLD, polygon(box(0, 0, 2, 2))]}


def test_the_baselines_bracket_every_task(tmp_path):
    truth = metadata(
        gold=TWO_PARTS,
        scopeGold=polygon(box(20, 2, 36, 18)),
        stallGold={"count": 2, "markers": [[20, 5], [30, 5]]},
    )
    manifest = samples.write_dataset(tmp_path, [truth], [*Task])
    assert pavebench.write_oracle(manifest, tmp_path / "oracle.jsonl") == 4
    oracle = pavebench.score_manifest(manifest, tmp_path / "oracle.jsonl")
    assert (oracle.summary.passes, oracle.summary.mean_iou, oracle.stall_summary.mean_f1) == (
        3,
        1,
        1,
    )
    pavebench.write_empty(manifest, tmp_path / "empty.jsonl")
    with samples.quietly():
        empty = pavebench.score_manifest(manifest, tmp_path / "empty.jsonl")
    assert (empty.summary.empty_predictions, empty.stall_results[0].count_error_pct) == (3, -100)


def test_a_folder_of_small_probability_maps_becomes_a_submission(tmp_path):
    mask = samples.gold_mask()
    mask[:2, :2] = True
    (tmp_path / "out").mkdir()
    np.save(tmp_path / "out" / "lot.v2.npy", np.where(mask[::2, ::2], 0.4, 0.1))
    (tmp_path / "out" / "._lot.v2.npy").write_bytes(b"left by macOS")
    (tmp_path / "t.csv").write_text("caseId,latencyMs\nlot.v2,250\n")
    submission = tmp_path / "runs" / "p.jsonl"
    pavebench.predictions_from_masks(
        tmp_path / "out",
        submission,
        track="pure_segmentation",
        clicked_component=True,
        timings=tmp_path / "t.csv",
        conventions=Conventions(resize=True, threshold=0.3),
    )
    manifest = samples.write_dataset(
        tmp_path, [metadata("lot.v2", gold=TWO_PARTS)], [samples.CLICKED, "semantic_mask"]
    )
    rows = pavebench.score_manifest(manifest, submission).results
    assert [(row.iou, row.pred_area_px, row.latency_ms) for row in rows] == [
        (1, 496, 250),
        (1, 500, 250),
    ]
    assert rows[0].conventions == Conventions(resize=True, threshold=0.3)


def test_undeclared_classes_and_missing_timings_are_warned_of(tmp_path):
    samples.write_png(tmp_path / "lot.png", samples.gold_mask().astype(np.uint8) * 3)
    (tmp_path / "t.csv").write_text("caseId,latencyMs\nother,250\n")
    with pytest.warns(InputWarning) as caught:
        pavebench.predictions_from_masks(
            tmp_path, tmp_path / "p.jsonl", track="pure_segmentation", timings=tmp_path / "t.csv"
        )
    for warning, part in zip(
        caught, ("no latencyMs for 1 mask", "no mask for 1 row", "--class-id"), strict=True
    ):
        assert part in str(warning.message)


@pytest.mark.parametrize(("names", "cause"), [([], "no masks"), (["a.png", "a.bmp"], "same case")])
def test_a_folder_that_names_no_single_answer(names, cause, tmp_path):
    for name in names:
        samples.write_png(tmp_path / name, samples.gold_mask())
    with pytest.raises(InputError, match=cause):
        pavebench.predictions_from_masks(tmp_path, tmp_path / "p.jsonl", track="pure_segmentation")


def test_a_vrt_beside_its_mask_is_no_second_mask(tmp_path):
    np.save(tmp_path / "lot.npy", np.ones((2, 2)))
    (tmp_path / "lot.vrt").write_text("")
    assert (
        pavebench.predictions_from_masks(tmp_path, tmp_path / "p.jsonl", track="vlm_polygon") == 1
    )
