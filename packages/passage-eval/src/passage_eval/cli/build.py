"""The command that makes a dataset from elevation maps."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from evalcore.tables import Table
from passage_eval.cli import console
from passage_eval.cli.options import AsJson, Scheduler, Workers
from passage_eval.errors import InputError


def build(
    dem: Annotated[
        list[Path], typer.Option(help="An elevation GeoTIFF in any CRS. Repeat it for several.")
    ],
    output: Annotated[Path, typer.Option(help="The dataset's folder.")],
    more_dems: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DEM]...", help="More GeoTIFFs, so that --dem *.tif works."),
    ] = None,
    resolution: Annotated[int, typer.Option(help="Cells along a scene's side.")] = 256,
    n_samples: Annotated[int, typer.Option(help="Scenes, in all splits together.")] = 1024,
    split: Annotated[
        str | None,
        typer.Option(help="The one split, which takes every block.", show_default="test"),
    ] = None,
    splits: Annotated[
        str | None, typer.Option(help="Shares of the blocks, such as train=0.8,test=0.2.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Seeds the scenes and the division of blocks.")] = 0,
    cell_size: Annotated[float, typer.Option(help="A cell's side, in ground metres.")] = 30.0,
    height_unit: Annotated[
        str | None, typer.Option(help="m, ft or us-ft.", show_default="the file's, or else m")
    ] = None,
    start_rule: Annotated[
        str, typer.Option(help="uniform, or height: the released data's rule for starts.")
    ] = "uniform",
    workers: Workers = 1,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Make scenes with exact references from elevation maps."""
    from evalcore.stats import FEW_UNITS
    from passage_eval.build import build_dataset
    from passage_eval.parallel import open_executor

    if split is not None and splits is not None:
        raise InputError("give --split or --splits, not both")
    finished = count(1)
    with open_executor(workers, scheduler) as executor, console.observer() as observer:
        summary = build_dataset(
            [*dem, *(more_dems or [])],
            output,
            resolution=resolution,
            n_samples=n_samples,
            splits=split or "test" if splits is None else _parse_shares(splits),
            seed=seed,
            cell_size=cell_size,
            height_unit=height_unit,
            start_rule=start_rule,
            executor=executor,
            progress=lambda: observer.progress("scenes", next(finished), n_samples),
        )

    console.print_written(output)
    if as_json:
        console.print_json(summary)
    else:
        console.print_result(
            f"Scenes are {resolution}×{resolution} cells of {cell_size:g} m. "
            f"A block is a {summary.block_kind}."
        )
        rows = [(name, made.n_scenes, made.n_blocks) for name, made in summary.splits.items()]
        console.print_result(Table(("split", "scenes", "blocks"), rows).text())
    for name, made in summary.splits.items():
        if name in ("validation", "test") and made.n_blocks < FEW_UNITS:
            console.print_notice(
                f"warning: {name} has only {made.n_blocks} of the {FEW_UNITS} blocks that reliable "
                "intervals need; use a smaller --resolution, more terrain or more scenes"
            )


def _parse_shares(text: str) -> dict[str, float]:
    pairs = [part.partition("=") for part in text.split(",")]
    try:
        shares = {name.strip(): float(share) for name, _, share in pairs}
    except ValueError:
        raise InputError(f"--splits must look like train=0.8,test=0.2; got {text!r}") from None
    if len(shares) < len(pairs):
        raise InputError(f"--splits names a split twice: {text!r}")
    return shares
