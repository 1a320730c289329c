"""Commands that write submissions."""

from pathlib import Path
from typing import Annotated

import typer

import pavebench
from pavebench.cli import console, options
from pavebench.errors import counted
from pavebench.io.outputs import protect_inputs
from pavebench.records.settings import Task, Track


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
    padding: options.Padded = None,
    class_id: options.ClassIds = None,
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
        conventions=options.conventions(
            resize=resize, padding=padding, class_id=class_id, threshold=threshold
        ),
    )
    _report(lines, out)


def run(
    manifest: options.Manifest,
    model: Annotated[
        str, typer.Option(metavar="MODULE:CALLABLE", help="The function to call for each case.")
    ],
    out: options.Output,
    track: Annotated[Track, typer.Option(help="The kind of system.")] = Track.PURE_SEGMENTATION,
    task: options.Tasks = None,
    allow_guide: options.AllowGuide = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Keep the output's lines, and ask only for the rest.")
    ] = False,
    clicked_component: Annotated[
        bool,
        typer.Option("--clicked-component", help="For the click task, keep a mask's clicked part."),
    ] = False,
    resize: options.Resize = False,
    padding: options.Padded = None,
    class_id: options.ClassIds = None,
    threshold: options.Threshold = None,
) -> None:
    """Run your model on a dataset, and time it."""
    protect_inputs(out, listings=[manifest])
    with console.progress("Running") as progress:
        lines = pavebench.run_model(
            manifest,
            model,
            out,
            track=track,
            tasks=task or (),
            allow_guide=allow_guide,
            clicked_component=clicked_component,
            conventions=options.conventions(
                resize=resize, padding=padding, class_id=class_id, threshold=threshold
            ),
            resume=resume,
            progress=progress,
        )
    console.print_written(out)
    console.print_result(f"Added {counted(lines, 'prediction')}.")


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
