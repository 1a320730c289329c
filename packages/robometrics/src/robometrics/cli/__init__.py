"""The `robometrics` command."""

import sys
from collections.abc import Sequence
from pathlib import Path

from robometrics.cli import console
from robometrics.cli.gates import Format, plain_gate
from robometrics.results import EvaluationResult

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code: 0 done, 1 a gate failed, 2 bad input or usage."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    return console.run(lambda: _run(arguments))


def _run(arguments: list[str]) -> int:
    # Loading typer would take three quarters of the time of the plain gate, the commonest call.
    match arguments:
        case ["compare", a, b] if _are_paths(a, b):
            return _compare(a, b, Format.TEXT)
        case ["compare", a, b, "--format", name] if _are_paths(a, b) and name in list(Format):
            return _compare(a, b, Format(name))
    from robometrics.cli.commands import dispatch

    return dispatch(arguments)


def _are_paths(*arguments: str) -> bool:
    return not any(argument.startswith("-") for argument in arguments)


def _compare(a: str, b: str, format: Format) -> int:
    gate = plain_gate(EvaluationResult.load(Path(a)), EvaluationResult.load(Path(b)))
    console.say(gate.renderers[format]())
    return 0 if gate.passed else console.GATE_FAILED


def __getattr__(name: str) -> object:
    if name == "app":
        from robometrics.cli.commands import app

        return app
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
