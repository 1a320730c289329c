import math

import numpy as np
import pandas as pd
import pytest

from robometrics import Evaluator, evaluate_files
from robometrics.errors import InputError, InputWarning
from tests.robometrics.examples import saved

IDS = ["a", "b", "c"]
TRUTH = np.arange(24.0).reshape(3, 4, 2)
PREDICTED = TRUTH + np.array([[0, 1], [0, 2], [3, 4]])[:, None]
ADE = [1, 2, 5]


def long_table(stack, ids=IDS, **labels):
    rows = [
        {"id": name, "step": step, "x": x, "y": y} | {key: own[n] for key, own in labels.items()}
        for n, (name, path) in enumerate(zip(ids, stack, strict=True))
        for step, (x, y) in enumerate(path)
    ]
    return pd.DataFrame(rows).sample(frac=1, random_state=0)


def store(folder, name, stack, ids=IDS, **labels):
    path = folder / name
    if path.suffix == ".npz":
        np.savez(
            path, trajectories=stack[::-1], ids=ids[::-1], **{k: v[::-1] for k, v in labels.items()}
        )
    elif path.suffix == ".csv":
        long_table(stack, ids, **labels).to_csv(path)
    elif path.suffix == ".parquet":
        long_table(stack, ids, **labels).to_parquet(path)
    else:
        path.mkdir()
        for sample, points in zip(ids, stack, strict=True):
            np.save(path / f"{sample}.npy", points)
    return path


def by_id(result, metric="ade"):
    return dict(zip(result.samples.ids, result.sample_values(metric), strict=True))


@pytest.mark.parametrize("pred", ["p", "p.npz", "p.csv", "p.parquet"])
@pytest.mark.parametrize("gt", ["g", "g.npz", "g.csv", "g.parquet"])
def test_every_layout_gives_the_same_values_and_fingerprint(pred, gt, tmp_path):
    result = evaluate_files(
        store(tmp_path, pred, PREDICTED), store(tmp_path, gt, TRUTH), metrics="ade"
    )
    direct = Evaluator().evaluate_dataset(
        predictions=PREDICTED, ground_truths=TRUTH, metrics="ade", sample_ids=IDS
    )
    assert by_id(result) == dict(zip(IDS, ADE, strict=True))
    assert result.mismatches(direct) == []


def test_stacks_without_ids_pair_by_position_but_not_with_a_folder(tmp_path):
    np.save(tmp_path / "p.npy", PREDICTED)
    np.save(tmp_path / "g.npy", TRUTH)
    np.save(tmp_path / "short.npy", TRUTH[:2])
    assert evaluate_files(tmp_path / "p.npy", tmp_path / "g.npy").sample_values("ade") == ADE
    with pytest.raises(InputError, match=r"3 samples, but .*short\.npy has 2"):
        evaluate_files(tmp_path / "p.npy", tmp_path / "short.npy")
    with pytest.raises(InputError, match="has no ids to pair"):
        evaluate_files(tmp_path / "p.npy", store(tmp_path, "g", TRUTH))


def test_three_axes_against_one_trajectory_are_its_modes(tmp_path):
    np.save(tmp_path / "p.npy", [TRUTH[0] + [0, 2], TRUTH[0] + [0, 1]])
    np.save(tmp_path / "g.npy", TRUTH[0])
    result = evaluate_files(tmp_path / "p.npy", tmp_path / "g.npy", metrics="min_ade")
    assert (result.samples, result.get("min_ade").value) == (None, 1)


def test_modes_and_probabilities_from_a_table(tmp_path):
    modes = [
        long_table(TRUTH + np.array([0, 3])).assign(mode=10, probability=0.75),
        long_table(PREDICTED).assign(mode=2, probability=0.25),
    ]
    pd.concat(modes).to_csv(tmp_path / "p.csv", index=False)
    metrics = ["min_ade", "nuscenes_min_ade_1"]
    result = evaluate_files(tmp_path / "p.csv", store(tmp_path, "g", TRUTH), metrics=metrics)
    assert [result.sample_values(name) for name in metrics] == [[1, 2, 3], [3, 3, 3]]


@pytest.mark.parametrize("gt", ["g.npz", "g.csv", "g.parquet"])
def test_labels_become_groups_and_slices(gt, tmp_path):
    files = (
        store(tmp_path, "p", PREDICTED),
        store(tmp_path, gt, TRUTH, seed=[7, 7, 8], scene=list("xyy")),
    )
    samples = evaluate_files(*files, metrics="ade", group_by="seed").samples
    labelled = sorted(zip(samples.ids, samples.groups, samples.slices["scene"], strict=True))
    assert labelled == [("a", "7", "x"), ("b", "7", "y"), ("c", "8", "y")]
    assert samples.group_unit == "seed"
    with pytest.raises(InputError, match=r"no label 'walker'.* seed, scene"):
        evaluate_files(*files, group_by="walker")


def test_a_missing_prediction_fails_the_threshold_and_extras_are_counted(tmp_path):
    files = store(tmp_path, "p.csv", PREDICTED, ["a", "b", "z"]), store(tmp_path, "g.csv", TRUTH)
    with pytest.warns(InputWarning, match=r"1 of 3 samples have no prediction.*'c'.*1 pred.*'z'"):
        result = evaluate_files(*files, metrics="ade", thresholds={"ade": 100})
    assert result.strict_passed is False
    assert result.metadata["pairing"] == {"matched": 2, "missing": 1, "extra": 1}
    assert math.isnan(by_id(result)["c"])


def test_no_id_in_common_is_said_first(tmp_path):
    files = store(tmp_path, "p", PREDICTED, list("xyz")), store(tmp_path, "g", TRUTH)
    with pytest.warns(InputWarning, match="p: NO id in common"):
        evaluate_files(*files, metrics="ade")


def test_padding_needs_a_mask_and_only_the_truth_may_give_it(tmp_path):
    pred = saved(tmp_path, "p.csv", "id,x,y\na,0,1\na,0,9\nb,0,2\nb,0,4\n")
    gt = saved(tmp_path, "g.csv", "id,x,y,valid\na,0,0,1\na,,,0\nb,0,0,1\nb,0,0,TRUE\n")
    assert by_id(evaluate_files(pred, gt, metrics="ade")) == {"a": 1, "b": 3}
    with pytest.raises(InputError, match="sample a: marks a step as not valid"):
        evaluate_files(gt, pred, metrics="ade")
    with pytest.raises(InputError, match=r"line 3: .*mark padded rows"):
        evaluate_files(pred, saved(tmp_path, "g.csv", "id,x,y\na,0,0\na,nan,nan\n"))


def test_other_times_are_noted(tmp_path):
    pred = saved(tmp_path, "p.csv", "id,t,x,y\na,0,0,0\na,1,0,0\n")
    gt = saved(tmp_path, "g.csv", "id,t,x,y\na,1,0,0\na,2,0,0\n")
    with pytest.warns(InputWarning, match=r"its times \(0 to 1\) are not those of .*\(1 to 2\)"):
        evaluate_files(pred, gt, metrics="ade")


def test_an_id_column_that_numbers_the_points_is_one_trajectory(tmp_path):
    path = saved(tmp_path, "a.csv", "id,x,y\n1,0,0\n2,3,4\n")
    with pytest.warns(InputWarning, match="ignored columns: id; .* --id-column"):
        assert evaluate_files(path, path, metrics="path_length").get("path_length").value == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,t,x,y\na,0,0,0\na,0,1,1\n", "line 3: id 'a' has time 0 twice"),
        ("id,x,y\na,0,0\na,1,1\n,1,1\n", "line 4: id is empty"),
        ("id,mode,x,y\na,0,0,0\na,0,1,1\na,1,0,0\n", "modes do not all have the same steps"),
        ("id,probability,x,y\na,0.1,0,0\na,0.2,1,1\n", "line 3: probability changes"),
        ("id,x,y\na,0,0\na,1,1\nTotal,1,1\n", "line 4: 'Total' is a summary"),
        ("id,t,x,y\na b,0,0,0\na\xa0b,0,1,1\n", "id 'a b' has time 0 twice"),
        ("id,group,x,y\na,1,0,0\na,2,1,1\n", "group must be one name"),
    ],
)
def test_bad_tables(text, message, tmp_path):
    path = saved(tmp_path, "a.csv", text)
    with pytest.raises(InputError, match=message):
        evaluate_files(path, path)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"trajectories": TRUTH, "ids": list("aab")}, "id 'a' names 2 samples"),
        ({"trajectories": TRUTH, "ids": list("ab")}, r"ids: shape \(2,\) does not fit 3 samples"),
        ({"past": TRUTH, "future": TRUTH}, "past or future could be the data"),
        ({"trajectories": TRUTH.swapaxes(1, 2)}, "swap the last two axes"),
        ({"trajectories": TRUTH * np.nan}, "must be finite"),
    ],
)
def test_bad_stacks(arrays, message, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(InputError, match=f"a.npz.*{message}"):
        evaluate_files(tmp_path / "a.npz", tmp_path / "a.npz")


def test_inputs_reach_their_metric_and_misspelt_ones_are_refused(tmp_path):
    files = store(tmp_path, "p.npz", PREDICTED[:, None]), store(tmp_path, "g", TRUTH)
    result = evaluate_files(*files, metrics="miss_rate", inputs={"threshold": 1.5})
    assert result.sample_values("miss_rate") == [0, 1, 1]
    with pytest.raises(InputError, match="input 'treshold'"):
        evaluate_files(*files, metrics="miss_rate", inputs={"treshold": 1.5})
