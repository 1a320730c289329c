import copy
import gc
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sospa_eval as se
from sospa_eval.evaluation import batches
from tests.sospa_eval.helpers import LINE, ONE_CLASS, quietly, random_set, scene, write_json


class Tensor:
    """Behaves as a torch tensor that needs a gradient does."""

    def __init__(self, values, *, attached=True, bfloat=False):
        self.values, self.attached, self.bfloat = np.asarray(values), attached, bfloat
        self.shape = self.values.shape

    def detach(self):
        return Tensor(self.values, attached=False, bfloat=self.bfloat)

    def __array__(self, dtype=None, copy=None):
        if self.attached or self.bfloat:
            raise (RuntimeError if self.attached else TypeError)("cannot convert")
        return self.values

    def __len__(self):
        return len(self.values)

    def item(self):
        return self.values.item()

    def tolist(self):
        return self.values.tolist()


def pick(scenes, tokens):
    return {token: scenes[token] for token in tokens}


@pytest.mark.parametrize("options", [{}, {"attached": False, "bfloat": True}])
def test_a_line_may_be_a_list_of_tensors(options):
    line = [Tensor(point, **options) for point in LINE]
    result = quietly({"a": {0: [LINE]}}, {"a": scene(line)}, categories=ONE_CLASS)
    assert result.scores()["mAP"] == 1


@pytest.mark.parametrize("workers", [0, 2])
def test_progress_counts_scenes(workers, monkeypatch):
    monkeypatch.setattr(batches, "_SCENES_PER_BATCH", 2)
    gts, preds = {token: {0: [LINE]} for token in "abc"}, dict.fromkeys("abc", scene(LINE))
    calls = []
    settings = se.Settings(categories=ONE_CLASS)
    se.evaluate(gts, preds, settings, workers=workers, progress=lambda *call: calls.append(call))
    assert calls == [(2, 3), (3, 3)]


@pytest.mark.parametrize("is_on", [False, True])
def test_the_garbage_collector_is_left_as_found(is_on, request):
    request.addfinalizer(gc.enable)
    (gc.enable if is_on else gc.disable)()
    with pytest.raises(se.InputError):
        se.evaluate("absent.json", {})
    assert gc.isenabled() == is_on


@pytest.mark.parametrize("metric", ["sospa", "chamfer", "frechet"])
def test_merged_ranks_give_the_files_numbers_silently(metric, tmp_path, capfd):
    gts, preds = random_set(0, scenes=11)
    for each in preds.values():
        each["scores"] = np.round(each["scores"], 1).tolist()  # ties make the order matter
    files = (
        write_json(tmp_path / "g.json", gts),
        write_json(tmp_path / "p.json", {"results": preds}),
    )
    expected = quietly(*files, metric=metric, bands=[(0, 3)])

    tokens = list(gts)
    ranks = [se.Accumulator(expected.settings) for _ in range(3)]
    for rank, accumulator in enumerate(ranks):
        dealt = [*tokens, tokens[0]][rank::3]  # padded, as a distributed sampler does
        for batch in (dealt[:2], dealt[2:]):
            accumulator.add(pick(gts, batch), pick(preds, batch))
    first, *others = pickle.loads(pickle.dumps(ranks))
    merged = first.merge(*others).compute(order=tokens, drop_repeats=True)

    assert merged.scores() == expected.scores()
    assert merged.band_scores() == expected.band_scores()
    for name in ("counts", "truth_fingerprint", "warnings", "tokens"):
        assert getattr(merged, name) == getattr(expected, name)
    assert capfd.readouterr() == ("", "")
    with pytest.raises(se.InputError, match=r"'scene0' was added twice.*drop_repeats"):
        first.compute()


@pytest.mark.parametrize(
    "wrap",
    [
        np.asarray,
        Tensor,
        lambda values: Tensor(values, bfloat=True),
        lambda values: [Tensor(value) for value in values],
        lambda values: list(np.asarray(values, np.float32)),
        lambda values: np.asfortranarray(values, ">f4"),
    ],
)
def test_arrays_and_tensors_score_as_lists(wrap):
    gts = {"a": {0: [LINE], 1: [LINE]}}
    given = scene(LINE, [[0, 0.25], [8, 0.25]], scores=[0.5, 0.75], labels=[0, 1])
    wrapped = {key: wrap(values) for key, values in given.items()}
    wrapped_truth = {"a": {label: wrap(lines) for label, lines in gts["a"].items()}}
    expected = quietly(gts, {"a": given}, metric="sospa").scores()
    assert quietly(wrapped_truth, {"a": wrapped}, metric="sospa").scores() == expected


def test_inputs_are_neither_changed_nor_kept():
    gts, preds = random_set(1, dimensions=3)
    before = copy.deepcopy((gts, preds))
    accumulator = se.Accumulator(se.Settings(dimensions=2, pred_axes="yx", gt_axes="yx"))
    accumulator.add(gts, preds)
    np.testing.assert_equal((gts, preds), before)
    scores = accumulator.compute().scores()
    for line in preds["scene0"]["vectors"]:
        line += 9
    assert accumulator.compute().scores() == scores


def test_a_refused_batch_adds_nothing_and_reset_forgets():
    accumulator = se.Accumulator(se.Settings(categories=ONE_CLASS))
    accumulator.add({"a": {0: [LINE]}}, {"a": scene(LINE)})
    with pytest.raises(se.InputError):
        accumulator.add({"b": {0: [LINE]}, "c": {0: [[[0, np.nan]] * 2]}}, {})
    assert accumulator.compute().tokens == ("a",)
    accumulator.reset()
    with pytest.raises(se.InputError, match="no scenes"):
        accumulator.compute()


def test_misuse_is_named():
    accumulator = se.Accumulator(se.Settings())
    with pytest.raises(se.InputError, match="differ in metric"):
        accumulator.merge(se.Accumulator(se.Settings(metric="sospa")))
    accumulator.add({"a": {}}, {"b": scene(LINE)})
    with pytest.raises(se.InputError, match="order: token 'z'"):
        accumulator.compute(order=["a", "z"])
    accumulator.add({"b": {}}, {})
    with pytest.raises(se.InputError, match=r"'b'.*different batches"):
        accumulator.compute()


@pytest.mark.filterwarnings("ignore::sospa_eval.InputWarning")
@pytest.mark.parametrize("metric", ["sospa", "chamfer"])
def test_workers_and_batch_size_change_nothing_even_inside_threads(metric, monkeypatch):
    data, settings = random_set(2, scenes=20), se.Settings(metric=metric)
    expected = se.evaluate(*data, settings, workers=0).scores()
    monkeypatch.setattr(batches, "_SCENES_PER_BATCH", 3)
    with ThreadPoolExecutor(3) as pool:
        runs = pool.map(lambda count: se.evaluate(*data, settings, workers=count), (1, 2, 5))
        assert [run.scores() for run in runs] == [expected] * 3


def test_a_failing_worker_raises_instead_of_hanging(monkeypatch):
    def die(*_):
        raise SystemExit("worker died")

    monkeypatch.setattr(batches, "_SCENES_PER_BATCH", 1)
    monkeypatch.setattr(batches, "score_batch", die)
    with pytest.raises(SystemExit, match="worker died"):
        se.evaluate(*random_set(0), workers=2)


def test_default_workers_come_from_the_environment(monkeypatch):
    monkeypatch.delenv("N_WORKERS", raising=False)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "7")
    assert batches.default_workers() == 7
    monkeypatch.setenv("N_WORKERS", "0")
    assert batches.default_workers() == 0
    monkeypatch.setenv("N_WORKERS", "many")
    with pytest.raises(se.InputError, match="N_WORKERS"):
        batches.default_workers()


def test_importing_is_silent_and_never_looks_for_torch():
    code = (
        "import sys\n"
        "sys.addaudithook(lambda event, a: event == 'import' and a[0] == 'torch' and print(a[0]))\n"
        "from sospa_eval import *\n"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout == b""
