"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from passage_eval.errors import InputError
from passage_eval.limits import MAX_WORKERS

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
Workers = Annotated[
    int, typer.Option(min=1, max=MAX_WORKERS, help="Work on this many tasks at once.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on the Dask cluster with this scheduler."),
]
SpecFile = Annotated[Path, typer.Option("--spec", help="The run spec, in YAML or JSON.")]
Resume = Annotated[bool, typer.Option("--resume", help="Finish an interrupted run.")]
CasesFile = Annotated[
    Path | None, typer.Option("--cases", help="Write one row per task to this CSV file.")
]


def check_outputs(outputs: list[Path | None], source: Path | None, runs: list[Path]) -> None:
    """Refuse to write over an input, or to write two results to one file."""
    from passage_eval.io.folders import is_run_file

    named = [output for output in outputs if output is not None]
    if len({output.resolve() for output in named}) < len(named):
        raise InputError("two options name the same output file; give each its own")
    for output in filter(Path.exists, named):
        if (source and output.samefile(source)) or any(is_run_file(output, run) for run in runs):
            raise InputError(f"{output}: it is one of the inputs; choose another --output")
