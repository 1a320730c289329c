"""Each silly fault is named with its remedy, and a weak model is left alone."""

import json
import re
import shlex

import numpy as np
import pytest

import sospa_eval as se
from sospa_eval import demo
from sospa_eval.evaluation import hints
from tests.sospa_eval import oracles
from tests.sospa_eval.helpers import LINE, changed, golden_folder, quietly, random_line, scene
from tests.support.shared import shared_path

FLAGS = "--pred-(axes|categories|offset)|--roi-size|--protocol|--ignore-token-prefix|--categories"


@pytest.fixture(scope="module", params=["demo", "av2", "karlsruhe"])
def sample(request, tmp_path_factory):
    if request.param == "demo":
        folder = tmp_path_factory.mktemp("demo")
        demo.write_example(folder)
        gts, preds = folder / "gts.json", folder / "baseline.json"
    else:
        gts = shared_path(f"data/sospa-eval/{request.param}_60x30_gts.pkl")
        preds = gts.with_name(f"{request.param}_60x30_generated_preds.json")
    results = json.loads(preds.read_bytes())["results"]
    return se.read_truth(gts), {
        n: each | {"vectors": np.array(each["vectors"])} for n, each in results.items()
    }


def remedies(gts, preds, **settings):
    """The flag and value at the end of each hint."""
    texts = quietly(gts, preds, **settings).warnings
    return [shlex.split(found[0]) for text in texts if (found := re.search(f"({FLAGS}).*", text))]


def moved(sample, change):
    return changed(sample[0], sample[1], change)[1]


def relabelled(preds, change):
    return {n: each | {"labels": [*map(change, each["labels"])]} for n, each in preds.items()}


def test_honest_files_get_no_hint(sample):
    assert remedies(*sample) == []


@pytest.mark.parametrize(
    "weakness", ["noise", "shift", "random labels", "constant label", "wrong scene", "low recall"]
)
def test_a_weak_model_gets_no_hint(sample, weakness):
    rng, (gts, preds) = np.random.default_rng(0), sample
    each_scene = lambda change: {token: change(each) for token, each in preds.items()}  # noqa: E731
    weak = {
        "noise": lambda: moved(sample, lambda line: line + rng.normal(0, 2.5, 2)),
        "shift": lambda: each_scene(lambda n: n | {"vectors": n["vectors"] + rng.normal(0, 1, 2)}),
        "random labels": lambda: relabelled(preds, lambda _: int(rng.integers(3))),
        "constant label": lambda: relabelled(preds, lambda _: 0),
        "wrong scene": lambda: dict(zip(preds, rng.permutation([*preds.values()]), strict=True)),
        "low recall": lambda: each_scene(lambda n: {key: n[key][::6] for key in n}),
    }
    assert remedies(gts, weak[weakness]()) == []


@pytest.mark.parametrize(
    ("change", "declared", "axes"),
    [
        (lambda line: line * (1, -1), "xy", "x,-y"),
        (lambda line: line[:, ::-1] * (-1, 1), "xy", "y,-x"),
        (lambda line: line[:, ::-1] * (-1, 1), "yx", "y,-x"),
    ],
)
def test_mirrored_or_turned_axes(sample, change, declared, axes):
    if "drive00-frame0" in sample[0]:  # the demo's streets are nearly symmetric
        sample = changed(*sample, lambda line: line + np.array([0, 9]))
    assert remedies(sample[0], moved(sample, change), pred_axes=declared)[-1] == [
        "--pred-axes",
        axes,
    ]


@pytest.mark.parametrize("ids", [(1, 0, 2), (1, 2, 0)])
def test_swapped_labels(sample, ids):
    preds = relabelled(sample[1], ids.__getitem__)
    ((flag, value),) = remedies(sample[0], preds)
    assert flag == "--pred-categories"
    assert (
        quietly(sample[0], preds, pred_categories=json.loads(value)).scores()
        == quietly(*sample).scores()
    )


@pytest.mark.parametrize(
    ("shift", "declared"), [((0.94, 0), None), ((0, -0.6), None), ((1.5, 0), (-0.5, 0))]
)
def test_a_constant_offset(sample, shift, declared):
    preds = moved(sample, lambda line: line + shift)
    ((flag, value),) = remedies(sample[0], preds, pred_offset=declared)
    offset = [*map(float, value.split(","))]
    assert (flag, offset) == ("--pred-offset", pytest.approx(np.negative(shift), abs=0.1))
    assert remedies(sample[0], preds, pred_offset=offset) == []


def test_a_small_offset_or_few_scenes_get_no_hint(sample):
    assert remedies(sample[0], moved(sample, lambda line: line + np.array([0.2, 0]))) == []
    few = dict(list(sample[0].items())[:15])
    assert remedies(few, moved(sample, lambda line: line[:, ::-1] / 3), roi_size=(100, 50)) == []


def test_too_large_a_region(sample):
    ((flag, value),) = remedies(*sample, roi_size=(100, 50))
    assert (flag, value[:3]) == ("--roi-size", "60x")


def test_a_prefix(sample):
    preds = {f"log_{token}": each for token, each in sample[1].items()}
    assert remedies(sample[0], preds) == [["--ignore-token-prefix"]]
    assert quietly(sample[0], preds, ignore_token_prefix=True).scores() == quietly(*sample).scores()


def test_another_split_shows_a_token_of_each_side():
    (text, *_) = quietly({"ours": {}}, {"theirs": scene()}).warnings
    assert re.search("'ours'.*'theirs'.*same split", text)


@pytest.mark.parametrize("name", ["cmap-small", "cmap-large"])
def test_streammapnets_truth_under_the_default_protocol(name):
    files = golden_folder(name) / "gts.pkl", golden_folder(name) / "submission_vector.json"
    assert remedies(*files) == [["--protocol", "streammapnet"]]
    assert remedies(*files, protocol="streammapnet") == []
    ((flag, value),) = remedies(*files, categories={"divider": 0, "ped_crossing": 1, "boundary": 2})
    assert (flag, json.loads(value)["divider"]) == ("--categories", 1)


def test_merged_accumulators_give_the_hint_too(sample):
    gts, preds = sample[0], moved(sample, lambda line: line + np.array([0.94, 0]))
    ranks = [se.Accumulator(se.Settings()) for _ in range(8)]
    for index, token in enumerate(gts):
        ranks[index % 8].add({token: gts[token]}, {token: preds[token]})
    assert "--pred-offset -0.9" in " ".join(ranks[0].merge(*ranks[1:]).compute().warnings)


def test_an_accumulator_sketches_few_of_many_small_batches(monkeypatch):
    calls, coarsened = [], hints.coarsened
    monkeypatch.setattr(hints, "coarsened", lambda *given: calls.append(0) or coarsened(*given))
    accumulator = se.Accumulator(se.Settings())
    for token in range(300):
        accumulator.add({token: {0: [LINE]}}, {token: scene(np.add(LINE, (0, 0.4)))})
    assert len(calls) / 2 < 200
    assert "--pred-offset 0,-0.4" in " ".join(accumulator.compute().warnings)


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_line_equals_trying_all(seed):
    rng = np.random.default_rng(seed)
    preds, truth = (
        np.array([oracles.resample(random_line(rng), 10) for _ in range(30)]) for _ in "ab"
    )
    nearest, distances = hints._nearest(preds, truth, np.divmod(np.arange(900), 30), 2.5)
    table = np.array([[oracles.chamfer(pred, line) for line in truth] for pred in preds])
    near = table.min(axis=1) <= 2.5
    assert (distances <= 2.5).tolist() == near.tolist()
    assert distances[near] == pytest.approx(table.min(axis=1)[near], rel=1e-5)
    assert nearest[near].tolist() == table.argmin(axis=1)[near].tolist()
