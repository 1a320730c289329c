import sys

import numba
import pytest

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

    monkeypatch.setattr("sospa_eval.evaluation.batches.score_batch", fail)
    assert run(f"evaluate --preds good.json {SCORING}") == outcome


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


def test_compiling_is_announced_once_and_on_a_terminal_only(run, monkeypatch):
    def compile_twice(*_):
        numba.njit(lambda: 1)()
        numba.njit(lambda: 2)()
        raise KeyboardInterrupt

    monkeypatch.setattr("sospa_eval.evaluation.batches.score_batch", compile_twice)
    assert "once" not in run(f"evaluate --preds good.json {SCORING}").err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run(f"evaluate --preds good.json {SCORING}").err.count("This happens once") == 1
