"""Runs files: the list of a leaderboard's systems."""

from pathlib import Path

from pavebench.errors import located, warn
from pavebench.io.text import convert, read_lines, without_nulls
from pavebench.records.entries import Run

_AUTOMATION_LEVELS = ("full_auto", "assisted", "human_in_loop", "oracle")


def read_runs(path: Path) -> dict[str, Run]:
    """Each run under the file and line that declare it."""
    runs = {}
    for line in read_lines(path):
        where = f"{path}: line {line.number}"
        with located(where):
            runs[where] = run = convert(without_nulls(line.record), Run)
        if run.automation not in (None, *_AUTOMATION_LEVELS):
            warn(f"{where}: automation {run.automation} is none of {', '.join(_AUTOMATION_LEVELS)}")
    return runs
