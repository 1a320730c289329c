"""The command that shows the others."""

import contextlib
from pathlib import Path
from typing import Annotated

import typer

from evalcore.storage import regenerating
from pavebench.cli import console

_DATASET = "--manifest dataset/v0/manifest.jsonl"
_BASELINE = "--predictions predictions/baseline.jsonl"
_COMMANDS = (
    "predictions-from-masks predictions/masks --track pure_segmentation --clicked-component "
    "--timings predictions/timings.csv --output predictions/segmenter.jsonl",
    f"score-runs {_DATASET} --runs results/runs.jsonl --output results/leaderboard.md "
    "--html results/leaderboard.html",
    "compare results/baseline.json results/candidate.json --tolerance meanIou=0.01",
    f"report --scores results/baseline.json {_DATASET} {_BASELINE} --worst 4 --output report.html",
)


def demo(
    context: typer.Context,
    output: Annotated[Path, typer.Option(help="The folder to write.")] = Path("pavebench-demo"),
) -> None:
    """Try the commands on a generated dataset."""
    from pavebench.demo.folder import NOTICE, TOP_LEVEL, write_demo

    root = context.find_root().command
    with regenerating(output, TOP_LEVEL):
        write_demo(output)
        console.print_result(f"{NOTICE}\n\n$ cd {output}")
        with contextlib.chdir(output):
            for command in _COMMANDS:
                console.print_result(f"$ pavebench {command}")
                if code := root.main(command.split(), standalone_mode=False):
                    raise typer.Exit(code)
                console.print_result()
    console.print_result(
        f"Open {output / 'report.html'} and {output / 'results' / 'leaderboard.html'}"
    )
