import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pavebench
from pavebench.cli import main
from tests.pavebench import samples
from tests.pavebench.samples import metadata, prediction
from tests.support.shared import shared_path

INPUTS = "--manifest manifest.jsonl --predictions predictions.jsonl"
TOY = "dataset/v0/cases/demo_human_trace_guided"
ORIGINAL_QUICK_START = f"""
oracle --allow-guide --manifest dataset/v0/manifest.example.jsonl --out results/oracle.example.jsonl
empty --allow-guide --manifest dataset/v0/manifest.example.jsonl --out results/empty.example.jsonl
score-manifest --allow-guide --manifest dataset/v0/manifest.example.jsonl \
  --predictions results/oracle.example.jsonl --out results/oracle-score.json
score --allow-guide --case {TOY}/metadata.json --predictions {TOY}/predictions.example.jsonl \
  --out results/demo-score.json
case-from-trace --trace inputs/trace.geojson --case-id pb_us_example_001 --image-width 1024 \
  --image-height 1024 --out-dir dataset/v0/cases/pb_us_example_001
case-from-propaving --fixture {{fixture}} --case-id pb_us_xx_001 --no-fetch \
  --out-dir dataset/v0/cases/pb_us_xx_001 --imagery-config {{imagery}} --export-gsd 0.15
leaderboard --runs results/runs.jsonl --out results/leaderboard.md
"""


def run(command):
    return main(shlex.split(command))


def run_quick_start(**files):
    for command in ORIGINAL_QUICK_START.format(**files).strip().splitlines():
        assert run(command) == 0, command
    for name in ("oracle-score", "demo-score"):
        assert samples.read_json(Path(f"results/{name}.json"))["summary"]["meanIou"] == 1


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.write_dataset(tmp_path, [metadata()])
    samples.write_lines(tmp_path / "predictions.jsonl", [prediction()])
    return tmp_path


def test_the_demo_and_the_quick_start_in_its_folder(tmp_path, monkeypatch, capsys):
    assert main(["demo", "--output", str(tmp_path)]) == 0
    (tmp_path / "results" / "mine.txt").write_text("kept")
    assert main(["demo", "--output", str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    assert all(line.startswith("Wrote ") for line in err.splitlines())
    for part in (
        "is generated",
        "$ pavebench compare",
        "candidate: earns the INSTANT badge",
        "baseline: no INSTANT",
    ):
        assert part in out
    assert (tmp_path / "results" / "mine.txt").read_text() == "kept"
    assert (tmp_path / "report.html").read_text(encoding="utf-8").count("<img") == 8
    monkeypatch.chdir(tmp_path)
    run_quick_start(fixture="inputs/ground-truth.json", imagery="imagery.json")


def test_the_demo_does_not_overwrite_a_dataset(tmp_path, capsys):
    samples.write_dataset(tmp_path / "dataset", [metadata()])
    assert main(["demo", "--output", str(tmp_path)]) == 2
    assert "the demo did not write this" in capsys.readouterr().err


def test_the_quick_start_on_the_reference_data(tmp_path, monkeypatch):
    data = shared_path("data/pavebench")
    for source in (path for path in data.rglob("*") if path.is_file()):
        (tmp_path / source.relative_to(data)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, tmp_path / source.relative_to(data))
    monkeypatch.chdir(tmp_path)
    run_quick_start(fixture="inputs/justice-fixture.json", imagery="inputs/imagery.json")


@pytest.mark.parametrize("module", ["pavebench", "pavebench.cli"])
def test_running_as_a_module(module):
    done = subprocess.run(
        [sys.executable, "-m", module, "--version"], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (
        0,
        f"pavebench {pavebench.__version__}\n",
        "",
    )


def test_every_public_name_loads():
    assert all(getattr(pavebench, name).__name__ == name for name in pavebench.__all__)


@pytest.mark.parametrize(
    "command",
    [
        f"score-manifest {INPUTS}",
        "score --case cases/0 --predictions predictions.jsonl",
        "oracle --manifest manifest.jsonl",
        "empty --manifest manifest.jsonl",
    ],
)
def test_a_guide_stops_a_command_before_it_writes(command, folder, capsys):
    samples.write_dataset(folder, [metadata(labelSource={"role": "guide"})])
    assert run(f"{command} --out new/out.json") == 2
    assert "case lot is a guide" in capsys.readouterr().err
    assert not (folder / "new").exists()
    assert run(f"{command} --output new/out.json --allow-guide") == 0


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("score-manifest --manifest gone --predictions gone", "gone: cannot be read"),
        (f"score-manifest {INPUTS} --out predictions.jsonl", "an input of the command"),
        (f"score-manifest {INPUTS} --out cases/0/metadata.json", "an input of the command"),
        ("oracle --manifest manifest.jsonl --out cases/0/metadata.json", "an input of the command"),
        (f"score-manifest {INPUTS} --out cases", "cases: Is a folder"),
        (f"score-manifest {INPUTS} --confidence 95", "between 0 and 1"),
        (f"score-manifest {INPUTS} --edge-tolerance nan", "edge tolerance"),
        (f"score-manifest {INPUTS} --threshold inf", "finite"),
        (f"score-manifest {INPUTS} --crs metres", "unknown CRS"),
        (f"score-manifest {INPUTS} --workers 0", "--workers"),
        (f"score-manifest {INPUTS} --bogus", "--bogus"),
        ("compare manifest.jsonl manifest.jsonl", "not a score file"),
        ("report --scores s --predictions p --out o", "--manifest or --case"),
        ("review --case cases/0 --out a.pdf", "must end in .png"),
        (
            "case-from-geotiff --image i --outline o --case-id a --out-dir d --click 1",
            "X,Y",
        ),
    ],
)
def test_bad_input_is_one_line_and_exit_2(command, cause, folder, capsys):
    assert run(command) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), err[:7]) == ("", 1, "error: ")
    assert cause in err


def test_flags_are_applied_and_recorded(folder, capsys):
    flipped = [[y * 50, x * 25] for x, y in samples.LOT]
    samples.write_lines(folder / "predictions.jsonl", [prediction(answer={"boundary": flipped})])
    flags = "--axis-order yx --coordinate-space normalized_1000 --repair --edge-tolerance 2"
    assert run(f"score-manifest {INPUTS} {flags} --out s.json --json") == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed == samples.read_json(folder / "s.json")
    assert printed["summary"]["meanIou"] == 496 / 512
    settings = printed["provenance"]["settings"]
    assert (settings["repair"], settings["edge_tolerance_m"]) == (True, 2)
    assert settings["conventions"] == {"coordinateSpace": "normalized_1000", "axisOrder": "yx"}


def test_checks_that_fail_exit_1(folder, capsys):
    assert run(f"validate {INPUTS}") == 0
    assert run(f"score-manifest {INPUTS} --out s.json") == 0
    capsys.readouterr()
    assert run("badge --scores s.json --automation assisted") == 1
    assert capsys.readouterr().out.count("\n  - ") == 3
    samples.write_lines(folder / "predictions.jsonl", [prediction(answer={})])
    assert run(f"validate {INPUTS} --json") == 1
    assert "line 1" in json.loads(capsys.readouterr().out)["problems"][0]


def test_names_stay_text_in_the_terminal(folder, capsys):
    name = "[bold]<b>\x1b[2J"
    samples.write_lines(folder / "predictions.jsonl", [prediction(track=name), prediction()])
    assert run(f"score-manifest {INPUTS}") == 0
    for stream in capsys.readouterr():
        assert "[bold]<b>\\x1b[2J" in stream


def test_the_other_ways_to_present_scores(folder, capsys):
    assert run("score --case cases/0 --predictions predictions.jsonl --out s.json") == 0
    samples.write_lines(folder / "runs.jsonl", [{"scorePath": "s.json"}])
    assert (
        run("report --scores s.json --case cases/0 --predictions predictions.jsonl --out r.html")
        == 0
    )
    assert run("report-html --runs runs.jsonl --out board") == 0
    assert (folder / "board").read_text(encoding="utf-8").startswith("<!doctype html>")
    capsys.readouterr()
    assert run("leaderboard --runs runs.jsonl --out board.md --json") == 0
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["system"], row["track"], row["badge"]["earned"]) == ("?", "vlm_polygon", False)
    assert run("compare s.json s.json") == 0
    assert "it takes at least 2 cases" in capsys.readouterr().out


def test_a_leaderboard_cannot_replace_a_score_file(folder, capsys):
    assert run(f"score-manifest {INPUTS} --out s.json") == 0
    samples.write_lines(folder / "runs.jsonl", [{"scorePath": "s.json"}])
    assert run("leaderboard --runs runs.jsonl --out s.json") == 2
    assert pavebench.load_scores("s.json").summary.passes == 1


@pytest.mark.parametrize(("fault", "code"), [(KeyboardInterrupt, 130), (MemoryError, 2)])
def test_an_interrupt_or_a_full_memory_has_no_traceback(fault, code, folder, monkeypatch):
    def fail(*_):
        raise fault

    monkeypatch.setattr("pavebench.evaluation.submissions.read_predictions", fail)
    assert run(f"score-manifest {INPUTS}") == code


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe differently")
def test_a_closed_pipe_is_no_error():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pavebench", "--version"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
