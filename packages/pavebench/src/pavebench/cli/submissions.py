"""Commands that write submissions."""

from pathlib import Path
from typing import Annotated

import typer

import pavebench
from pavebench.cli import console, options
from pavebench.errors import counted
from pavebench.io.outputs import protect_inputs
from pavebench.records.settings import Conventions, Task, Track


def predictions_from_masks(
    folder: Annotated[Path, typer.Argument(help="Masks named <caseId>.png, .tif, .npy and so on.")],
    track: Annotated[Track, typer.Option(help="The kind of system that made them.")],
    out: Annotated[
        Path | None, typer.Option("--output", "--out", help="By default FOLDER/predictions.jsonl.")
    ] = None,
    task: Annotated[
        list[str] | None,
        typer.Option(help="A task that the masks answer; by default semantic_mask."),
    ] = None,
    clicked_component: Annotated[
        bool,
        typer.Option("--clicked-component", help="Derive click_connected_polygon from each mask."),
    ] = False,
    timings: Annotated[Path | None, typer.Option(help="A CSV: caseId,latencyMs,costUsd.")] = None,
    resize: options.Resize = False,
    class_id: options.ClassId = None,
    threshold: options.Threshold = None,
) -> None:
    """Turn a folder of masks into a submission."""
    out = out or folder / "predictions.jsonl"
    protect_inputs(out, timings)
    lines = pavebench.predictions_from_masks(
        folder,
        out,
        track=track,
        tasks=task or [Task.SEMANTIC_MASK],
        clicked_component=clicked_component,
        timings=timings,
        conventions=Conventions(resize=resize or None, class_id=class_id, threshold=threshold),
    )
    _report(lines, out)


def oracle(
    manifest: options.Manifest, out: options.Output, allow_guide: options.AllowGuide = False
) -> None:
    """Write the truth itself as a submission."""
    protect_inputs(out, listings=[manifest])
    _report(pavebench.write_oracle(manifest, out, allow_guide=allow_guide), out)


def empty(
    manifest: options.Manifest, out: options.Output, allow_guide: options.AllowGuide = False
) -> None:
    """Write a submission that finds nothing."""
    protect_inputs(out, listings=[manifest])
    _report(pavebench.write_empty(manifest, out, allow_guide=allow_guide), out)


def _report(lines: int, out: Path) -> None:
    console.print_written(out)
    console.print_result(f"The submission has {counted(lines, 'prediction')}.")
