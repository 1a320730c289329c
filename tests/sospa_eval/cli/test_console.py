import os
import subprocess
import sys

import pytest

from sospa_eval.cli import console

SCORING = "--gts gts.pkl --roi-size 60x30 --resamples 200"


def wrapped_by_a_kernel():
    error = SystemError("returned a result with an exception set")
    error.__cause__ = KeyboardInterrupt()
    return error


@pytest.mark.parametrize(
    ("error", "outcome"),
    [
        (KeyboardInterrupt(), (130, "", "")),
        (wrapped_by_a_kernel(), (130, "", "")),
        (MemoryError(), (2, "", "error: not enough memory for this input\n")),
    ],
)
def test_interruptions_leave_no_traceback(run, monkeypatch, error, outcome):
    def fail(*_):
        raise error

    monkeypatch.setattr("sospa_eval.evaluation.parts.score_batch", fail)
    assert run(f"evaluate --preds good.json {SCORING}") == outcome


def test_a_fault_of_the_program_is_not_hidden():
    with pytest.raises(ZeroDivisionError):
        console.run(lambda: 1 / 0)


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
@pytest.mark.parametrize("code", [0, console.GATE_FAILED])
def test_a_closed_pipe_does_not_change_the_exit_code(code):
    reader, writer = os.pipe()
    os.close(reader)
    script = f"from sospa_eval.cli.console import *; sys.exit(run(lambda: say('a') or {code}))"
    done = subprocess.run(
        [sys.executable, "-c", script], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (code, b"")


def test_progress_is_drawn_on_a_terminal_only(run, monkeypatch):
    command = f"evaluate --preds good.json {SCORING} --output result.json"
    piped = run(command)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = run(command)
    assert "30/30" in shown.err
    assert "30/30" not in piped.err
    assert shown.out == piped.out


def test_a_bare_command_prints_the_help(run):
    code, out, _ = run("")
    assert (code, out) == run("-h")[:2]
    assert "Commands:" in out
