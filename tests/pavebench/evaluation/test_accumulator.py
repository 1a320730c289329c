import pickle

import numpy as np
import pytest
from msgspec.structs import replace
from scipy import ndimage

import pavebench
from pavebench import Accumulator, Conventions, InputError, Settings
from tests.pavebench import samples

RNG = np.random.default_rng(0)
GROUND = ndimage.gaussian_filter(RNG.normal(size=(5, 24, 32)), (0, 2, 2))
GOLD, HIDDEN = GROUND > 0, np.roll(GROUND, 9, axis=2) > 0.15
LOGITS = (GROUND + RNG.normal(0, 0.03, GROUND.shape))[:, None].astype(np.float32)
IDS = ["e", "a", "d", "b", "c"]
SETTINGS = Settings(conventions=Conventions(threshold=0), min_island_area_m2=0.2)


def fed(part=slice(None)):
    accumulator = Accumulator(SETTINGS, 0.3)
    accumulator.add(GOLD[part], LOGITS[part], case_ids=IDS[part], ignore=HIDDEN[part])
    return accumulator


def test_it_gives_the_scores_that_files_give(tmp_path):
    (tmp_path / "masks").mkdir()
    for name, gold, hidden, logits in zip(IDS, GOLD, HIDDEN, LOGITS, strict=True):
        samples.write_png(tmp_path / "images" / f"{name}.png", gold)
        samples.write_png(
            tmp_path / "labels" / f"{name}.png", np.where(hidden, 9, gold).astype(np.uint8)
        )
        np.save(tmp_path / "masks" / f"{name}.npy", logits)
    folders = (tmp_path / name for name in ("images", "labels", "set"))
    pavebench.import_dataset(*folders, ignore_ids=[9], gsd=0.3, split="unspecified")
    pavebench.predictions_from_masks(
        tmp_path / "masks",
        tmp_path / "p.jsonl",
        track="pure_segmentation",
        conventions=SETTINGS.conventions,
    )
    files = pavebench.score_manifest(
        tmp_path / "set/manifest.jsonl", tmp_path / "p.jsonl", allow_guide=True, settings=SETTINGS
    )
    arrays = fed().compute()
    assert arrays.summary == files.summary
    assert [replace(row, review_status="guide") for row in arrays.results] == files.results
    assert pavebench.compare(files, arrays).checks[0].worsening.value == 0


def test_ranks_merge_in_any_order_and_keep_no_arrays():
    stored = pickle.dumps(fed(slice(3, None)))
    assert b"numpy" not in stored
    assert pickle.loads(stored).merge(fed(slice(3))).compute() == fed().compute()


def test_repeats_are_refused_or_dropped():
    padded = fed()
    padded.add(GOLD[:1], -LOGITS[:1], IDS[:1], HIDDEN[:1])
    with pytest.raises(InputError, match=r"more than once: e; .*drop_repeats"):
        padded.compute()
    assert padded.compute(drop_repeats=True) == fed().compute()
    padded.reset()
    with pytest.raises(InputError, match="no cases"):
        padded.compute()


def test_an_ambiguous_prediction_fails_its_row_and_is_reported():
    accumulator = Accumulator()
    accumulator.add(GOLD, LOGITS, np.arange(5), sites=[1, 1, 2, 2, 3])
    scores = accumulator.compute()
    assert {row.error for row in scores.results} == {"ambiguous_mask"}
    assert "--threshold" in scores.warnings[0]
    assert scores.summary.intervals["meanIou"].n_units == 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((GOLD * 255, LOGITS, IDS), "only 0 and 1"),
        ((GOLD[0], LOGITS[0], IDS), "only 0 and 1 in the shape"),
        ((GOLD, LOGITS[:4], IDS), "need 5 items"),
        ((GOLD, LOGITS, IDS, HIDDEN[:, 1:]), "the same shape"),
        ((GOLD, LOGITS, "abcde"), "one name per case"),
        ((GOLD, [*LOGITS[:4], "x"], IDS), "case c: expected numbers"),
    ],
)
def test_a_bad_batch_adds_nothing(arguments, cause):
    accumulator = Accumulator(SETTINGS, 0.3)
    with pytest.raises(InputError, match=cause):
        accumulator.add(*arguments)
    assert accumulator.merge(fed()).compute() == fed().compute()


def test_other_settings_do_not_merge():
    with pytest.raises(InputError, match="differ in settings"):
        fed().merge(Accumulator(SETTINGS, 0.5))
