"""Commands that make a dataset."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.tables import Cell, Table
from passage_eval.cli import console
from passage_eval.cli.options import AsJson, Scheduler, Workers
from passage_eval.errors import InputError

if TYPE_CHECKING:
    from passage_eval.build import BuildSummary


def build(
    dem: Annotated[
        list[Path],
        typer.Option(help="An elevation file: GeoTIFF, .hgt, .asc or .vrt. Can be repeated."),
    ],
    output: Annotated[Path, typer.Option(help="The dataset's folder.")],
    more_dems: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[DEM]...", help="More files, so that --dem *.tif works."),
    ] = None,
    resolution: Annotated[
        int, typer.Option(help="The number of cells along a scene's side.")
    ] = 256,
    n_samples: Annotated[
        int, typer.Option(help="The number of random scenes in all splits.")
    ] = 1024,
    split: Annotated[
        str | None,
        typer.Option(help="The one split, which takes every block.", show_default="test"),
    ] = None,
    splits: Annotated[
        str | None, typer.Option(help="Shares of the blocks, such as train=0.8,test=0.2.")
    ] = None,
    seed: Annotated[int, typer.Option(help="The seed of everything that is random.")] = 0,
    cell_size: Annotated[float, typer.Option(help="The side of a cell, in metres.")] = 30.0,
    height_unit: Annotated[
        str | None, typer.Option(help="m, ft or us-ft.", show_default="the file's, or else m")
    ] = None,
    start_rule: Annotated[
        str, typer.Option(help="How starts are drawn: uniform, or height as in the released data.")
    ] = "uniform",
    height_range: Annotated[
        str | None,
        typer.Option(
            metavar="LOW,HIGH",
            help="The heights in metres that are ground, such as --height-range=-11000,9000.",
            show_default="-430,8767 on Earth; -10000,22000 elsewhere",
        ),
    ] = None,
    obstacles: Annotated[
        Path | None,
        typer.Option(help="Your obstacles, as a raster or GeoJSON, in place of random ones."),
    ] = None,
    endpoints: Annotated[
        Path | None,
        typer.Option(help="Your starts and goals, as GeoJSON or CSV. Each pair makes a scene."),
    ] = None,
    moves: Annotated[
        str,
        typer.Option(
            help="8 neighbours; 8-strict, which cuts no corner; or 16, with knight's moves."
        ),
    ] = "8",
    max_slope: Annotated[
        float | None, typer.Option(metavar="DEGREES", help="The steepest move, up or down.")
    ] = None,
    friction: Annotated[
        Path | None, typer.Option(help="A raster whose values multiply the cost of a move.")
    ] = None,
    friction_table: Annotated[
        Path | None, typer.Option(help="A CSV file of class,friction, if --friction holds classes.")
    ] = None,
    cost_model: Annotated[
        list[str] | None,
        typer.Option(
            help="Store this model's best routes: elevation, energy, slope_uphill, "
            "distance or tobler. Can be repeated.",
            show_default="the first three",
        ),
    ] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Make tasks from elevation maps, and solve the best route of each."""
    from evalcore.stats import FEW_UNITS
    from passage_eval.build import build_dataset
    from passage_eval.parallel import open_executor

    if split is not None and splits is not None:
        raise InputError("give --split or --splits, not both")
    if endpoints and splits is not None:
        raise InputError("the scenes of --endpoints can overlap, so --splits is refused")
    finished, total = count(1), None if endpoints else n_samples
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
            height_range=None if height_range is None else _parse_range(height_range),
            start_rule=start_rule,
            obstacles=obstacles,
            endpoints=endpoints,
            friction=friction,
            friction_table=friction_table,
            moves=moves,
            max_slope=max_slope,
            cost_models=cost_model or (),
            executor=executor,
            progress=lambda: observer.progress("scenes", next(finished), total),
        )

    console.print_written(output)
    if as_json:
        console.print_json(summary)
    else:
        console.print_result(
            f"Scenes are {resolution}×{resolution} cells of {cell_size:g} m. "
            f"A block is a {summary.block_kind}{', unless its pair names one' * bool(endpoints)}."
        )
        rows = [(name, made.n_scenes, made.n_blocks) for name, made in summary.splits.items()]
        console.print_result(Table(("split", "scenes", "blocks"), rows).text())
        console.print_result(f"\n{_files_table(summary).text()}")
    console.print_warnings(f"pair {n} is dropped: {why}" for n, why in summary.dropped.items())
    for name, made in summary.splits.items():
        if name in ("validation", "test") and made.n_blocks < FEW_UNITS:
            console.print_notice(
                f"warning: {name} has only {made.n_blocks} of the {FEW_UNITS} blocks that reliable "
                "intervals need; use a smaller --resolution, more terrain or more scenes"
            )


def import_movingai(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help=".map and .scen files, in any order.")
    ],
    output: Annotated[Path, typer.Option(help="The dataset's folder.")],
    workers: Workers = 1,
    as_json: AsJson = False,
) -> None:
    """Make tasks from the Moving AI grid benchmarks, and check every published length."""
    from passage_eval.build import movingai
    from passage_eval.parallel import open_executor

    with open_executor(workers) as executor, console.observer() as observer:
        made = movingai.import_movingai(files, output, executor, observer)
    console.print_written(output)
    if as_json:
        console.print_json(made._asdict())
        return
    block = "a map" if made.blocks_are_maps else "a bucket, so a verdict holds only for these maps"
    console.print_result(
        f"Queries imported: {made.n_scenes:,}. Every best route has the published length.\n"
        f"Queries dropped because the start is the goal: {made.n_dropped:,}.\n"
        f"Blocks: {made.n_blocks:,}. A block is {block}.\n"
        f"In a spec, write resolution: {made.resolution}, split: test, cost_model: distance "
        "and n_samples: null."
    )


def _files_table(summary: "BuildSummary") -> Table:
    rows: list[list[Cell]] = [
        [
            file.name,
            *file.n_scenes.values(),
            file.n_flat,
            "; ".join(f"{share:.1%} {why}" for why, share in file.left_out.items() if share)
            or "nothing",
        ]
        for file in summary.files
    ]
    return Table(
        ["file", *(f"{s} scenes" for s in summary.splits), "wholly flat", "left out"], rows
    )


def _parse_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        raise InputError(f"--height-range must look like -11000,9000; got {text!r}") from None
    return low, high


def _parse_shares(text: str) -> dict[str, float]:
    pairs = [part.partition("=") for part in text.split(",")]
    try:
        shares = {name.strip(): float(share) for name, _, share in pairs}
    except ValueError:
        raise InputError(f"--splits must look like train=0.8,test=0.2; got {text!r}") from None
    if len(shares) < len(pairs):
        raise InputError(f"--splits names a split twice: {text!r}")
    return shares
