import json
import shutil
import sys
import time

import numpy as np
import pytest
import shapely

import pavebench
from pavebench import InputError
from pavebench.cli import main
from tests.pavebench import samples
from tests.pavebench.samples import CLICKED, GOLD, gold_mask
from tests.support.shared import REPOSITORY


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    samples.write_png(tmp_path / "image.png", gold_mask())
    extras = {"imagery": {"imageFile": "../../image.png"}, "stallGold": {"count": 0}}
    cases = [samples.metadata(name, **extras) for name in ("a", "A", "../b")]
    samples.write_dataset(tmp_path, cases, [CLICKED, "stall_count"])
    return tmp_path


def scores_of(model, tasks=(CLICKED,), **options):
    pavebench.run_model("manifest.jsonl", model, "out/p.jsonl", tasks=tasks, **options)
    with samples.quietly():
        return pavebench.score_manifest("manifest.jsonl", "out/p.jsonl", tasks=tasks)


@pytest.mark.parametrize(
    "answer",
    [
        gold_mask(),
        shapely.Polygon(*GOLD.values()),
        samples.geojson(samples.LOT, samples.ISLAND),
        {"boundary": np.array(samples.LOT), "cutouts": [samples.ISLAND], "costUsd": np.float32(1)},
        {"mask": gold_mask() * 7, "classId": 7},
        {"geometry": shapely.Polygon(*GOLD.values())},
    ],
)
def test_every_kind_of_answer(answer, folder):
    summary = scores_of(lambda _: answer).summary
    assert (summary.mean_iou, summary.cases, summary.latency_source) == (1, 3, "measured")


def test_none_means_nothing_found(folder):
    scores = scores_of(lambda _: None, tasks=())
    assert {row.error for row in scores.results} == {"empty_prediction"}
    assert scores.stall_summary.passes == 3


def test_the_model_sees_only_its_input_and_cannot_change_the_next(folder):
    seen = []

    def model(given):
        seen.append(
            (given.task, given.click, given.meters_per_pixel, given.image.shape, given.image.max())
        )
        given.image[:] = 0
        public = {name for name in dir(given) if not name.startswith("_")}
        assert public == {"case_id", "task", "image", "click", "meters_per_pixel"}

    scores_of(model, tasks=())
    assert seen == [(task, (6, 4), 0.5, (20, 40, 3), 255) for task in (CLICKED, "stall_count")] * 3


def test_latency_is_the_call_alone(folder, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])

    class SlowToConvert:
        def __array__(self, *_, **__):
            clock[0] += 100
            return gold_mask()

    def model(_):
        clock[0] += 0.25
        return SlowToConvert()

    assert {row.latency_ms for row in scores_of(model).results} == {250}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: sys.exit(4), "SystemExit"),
        (lambda: "pavement", "got str"),
        (lambda: np.arange(3), "expected shape"),
        (lambda: GOLD | {"latencyMs": 1}, "latencyMs"),
        (lambda: GOLD | {"metadata": object()}, "object"),
    ],
)
def test_a_fault_fails_only_its_case(fault, cause, folder):
    with pytest.warns(pavebench.InputWarning, match="failed on 1 of 3 calls"):
        rows = scores_of(lambda given: fault() if given.case_id == "A" else GOLD).results
    assert [row.error for row in rows] == [None, "model_error", None]
    assert cause in rows[1].error_detail


def test_masks_are_read_by_the_flags_and_stay_apart(folder):
    def model(given):
        pixels = gold_mask() * (3 if given.case_id != "A" else 0)
        pixels[0, 0] = 3
        return pixels

    scores = scores_of(model, clicked_component=True, conventions=pavebench.Conventions(class_id=3))
    assert [row.iou for row in scores.results] == [1, 0, 1]
    assert len(list((folder / "out/p.jsonl.masks").iterdir())) == 3


@pytest.mark.parametrize(("cut", "asked"), [(0, ["../b"]), (1, ["../b"]), (30, ["A", "../b"])])
def test_an_interrupted_run_resumes(cut, asked, folder):
    def interrupted(given):
        if given.case_id == "../b":
            raise KeyboardInterrupt
        return 1 / 0 if given.case_id == "a" else GOLD

    with pytest.raises(KeyboardInterrupt):
        scores_of(interrupted)
    file, calls = folder / "out/p.jsonl", []
    file.write_bytes(file.read_bytes()[: -cut or None])
    with pytest.raises(InputError, match="--resume"):
        scores_of(interrupted)
    scores = scores_of(lambda given: calls.append(given.case_id) or GOLD, resume=True)
    assert (calls, [row.iou for row in scores.results]) == (asked, [0, 1, 1])


@pytest.mark.parametrize("text", ["my notes", "my\nnotes\n", '{"a": 1}'])
def test_resuming_another_file_leaves_it_whole(text, folder):
    (folder / "p.jsonl").write_text(text)
    with pytest.raises(InputError):
        pavebench.run_model("manifest.jsonl", lambda _: None, "p.jsonl", resume=True)
    assert (folder / "p.jsonl").read_text() == text


def test_the_command_and_the_source_of_latency(folder, capsys):
    (folder / "my_paver.py").write_text("def find(given):\n    return given.image[..., 0]\n")
    run = f"run --manifest manifest.jsonl --task {CLICKED} --output p.jsonl --model".split()
    for name in ("my_paver", "my_paver:nothing", "no_such_module:find"):
        assert main([*run, name]) == 2
    assert main([*run, "my_paver:find"]) == 0
    lines = [json.loads(line) for line in (folder / "p.jsonl").read_text().splitlines()]
    for source, count in (("measured", 0), ("mixed", 1), ("declared", 3)):
        kept = [line | {"latencySource": None} for line in lines[:count]] + lines[count:]
        samples.write_lines(folder / "p.jsonl", kept)
        scores = pavebench.score_manifest("manifest.jsonl", "p.jsonl", tasks=[CLICKED])
        assert (
            scores.summary.latency_source
            == pavebench.check_badge(scores, None).latency_source
            == source
        )


def test_cases_without_images_are_refused_before_any_call(tmp_path):
    with pytest.raises(InputError, match="have none: lot"):
        pavebench.run_model([samples.case()], print, tmp_path / "p.jsonl")


def test_the_colour_classifier_from_import_to_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copy(REPOSITORY / "packages/pavebench/examples/colour_classifier.py", tmp_path)
    picture = np.where(gold_mask()[..., None], (80, 82, 85), (90, 130, 60)).astype(np.uint8)
    samples.write_png(tmp_path / "images/a.png", picture)
    samples.write_png(tmp_path / "labels/a.png", gold_mask())
    dataset = "--manifest set/manifest.jsonl --allow-guide"
    for command in (
        "import --images images --labels labels --gsd 1 --output set",
        f"run {dataset} --model colour_classifier:predict --output p.jsonl",
        f"score-manifest {dataset} --predictions p.jsonl --report r.html",
    ):
        assert main(command.split()) == 0
    assert "Areas that pass: 1 of 1" in (tmp_path / "r.html").read_text(encoding="utf-8")
