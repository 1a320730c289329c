"""The settings that mend files from other code bases."""

import numpy as np
import pytest

import sospa_eval as se
from tests.sospa_eval.helpers import LINE, ONE_CLASS, RING, changed, quietly, random_set, scene

STREAMMAPNET = {"ped_crossing": 0, "divider": 1, "boundary": 2}


def mean(truth, line, **settings):
    result = quietly({"a": {0: [truth]}}, {"a": scene(line)}, categories=ONE_CLASS, **settings)
    return result.scores()[result.settings.mean_name]


@pytest.mark.parametrize("metric", ["sospa", "frechet"])
def test_another_protocol_gives_only_its_labels(metric):
    gts, preds = random_set(0)
    ours = quietly(gts, preds, metric=metric, protocol="streammapnet")
    default = quietly(gts, preds, metric=metric, categories=STREAMMAPNET)
    assert ours.scores() == default.scores()
    assert se.compare(ours, default).mean.difference.value == 0


def test_a_line_drawn_backwards_is_a_miss_only_if_directed():
    line = [[-29, 0], [29, 0]]
    assert [mean(line, line[::-1], metric="frechet", directed=n) for n in (False, True)] == [1, 0]
    assert mean(line, line[::-1], metric="sospa") == pytest.approx(0)
    assert mean(line, line[::-1], metric="sospa", directed=True) > 0.9
    assert mean(line, line, metric="sospa", directed=True) == pytest.approx(0)


def test_a_directed_ring_may_start_anywhere():
    restarted = [*RING[2:], *RING[1:3]]
    assert mean(RING, restarted, metric="frechet", directed=True) == 1
    assert mean(RING, restarted[::-1], metric="frechet", directed=True) == 0


def test_spacing_changes_the_points_and_bars_a_comparison():
    # 11 points against 6 that coincide: R = 2.5, M = 8.5, so D = 5/11 and PLD = 5/8.
    assert mean(LINE, [[0, 0], [5, 0]], metric="sospa", thresholds=[1], spacing=1) == pytest.approx(
        5 / 8
    )
    default, same, other = (quietly(*random_set(0), spacing=n) for n in (None, 0.5, 1))
    assert se.compare(default, same).mean.difference.value == 0
    with pytest.raises(se.InputError, match=r"every 1\.0 m"):
        se.compare(default, other)


def test_the_offset_is_added_after_the_axes():
    gts, preds = random_set(0)
    moved = changed(gts, preds, lambda line: (line + np.array([8, -4]))[:, ::-1])[1]
    mended = quietly(gts, moved, pred_axes="yx", pred_offset=(-8, 4))
    assert mended.scores() == quietly(gts, preds).scores()


def test_tokens_pair_without_their_prefixes_and_keep_the_truths_spelling():
    gts, preds = random_set(0)
    gts = {f"a_{token}": each for token, each in gts.items()}
    result = quietly(gts, {f"b_c_{n}": each for n, each in preds.items()}, ignore_token_prefix=True)
    assert (result.tokens, result.scores()) == (tuple(gts), quietly(*random_set(0)).scores())
    groups = {token: n // 2 for n, token in enumerate(preds)}
    analysis = se.analyse(result, groups=groups, by={"z_scene0": "first", 1: "last"})
    assert [each.num_scenes for each in analysis.slices.values()] == [1, 2]
    with pytest.raises(se.InputError, match="pass --ignore-token-prefix"):
        se.analyse(quietly(gts, {}), groups=groups)


@pytest.mark.parametrize("side", [0, 1])
def test_tokens_that_clash_without_their_prefixes_are_refused(side):
    sides = [{"a_1": {0: [LINE]}}, {"a_1": scene(LINE)}]
    sides[side]["b_1"] = sides[side]["a_1"]
    with pytest.raises(se.InputError, match="'a_1' and 'b_1' are the same"):
        quietly(*sides, ignore_token_prefix=True)


def test_maptr_keys_for_argoverse():
    result = quietly(*random_set(0), protocol="maptr")
    assert result.maptr_scores("AV2Map")["AV2Map_chamfer/mAP"] == result.scores()["mAP"]


def test_the_long_side_second_gives_no_warning():
    gts, preds = random_set(0)
    assert quietly(gts, preds, roi_size=(30, 60)).warnings == quietly(gts, preds).warnings
