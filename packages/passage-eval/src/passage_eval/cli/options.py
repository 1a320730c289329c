"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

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
