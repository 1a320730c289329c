"""Options that several commands share, and how their values are parsed."""

import math
import sys
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from robometrics.errors import InputError, UnknownMetricError
from robometrics.registry import load_pack, registry


class TruthFormat(StrEnum):
    AUTO = "auto"
    ETH_UCY = "eth-ucy"
    AV2 = "av2"
    AV2_SCORED = "av2-scored"
    AV2_COMPLETE = "av2-complete"


Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
Confidence = Annotated[float, typer.Option(help="The confidence level of the intervals.")]
Thresholds = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=VALUE",
        help="Fail if the metric NAME is worse than VALUE. Repeat it for each metric.",
    ),
]
Packs = Annotated[
    list[str] | None,
    typer.Option(
        metavar="MODULE", help="Add your own metrics from this Python module's METRIC_PACK."
    ),
]
GtFormat = Annotated[
    TruthFormat,
    typer.Option(help="The format of --gt. With auto, the end of the file's name decides."),
]
IdColumn = Annotated[
    str | None,
    typer.Option(help="The column that holds each sample's id, or several, as in scene,agent."),
]
Cases = Annotated[
    Path | None,
    typer.Option(metavar="FILE.csv", help="Also write a CSV file with one row per case."),
]
DrawnTruth = Annotated[
    Path | None,
    typer.Option("--gt", help="The ground truth, so that the report can draw the worst samples."),
]


class SpacedMetricsCommand(TyperCommand):
    """Lets `--metrics ade fde` name several metrics after one flag."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        listing = False
        for arg in args:
            if arg.startswith("-"):
                listing = arg.partition("=")[0] == "--metrics"
            elif listing and spread[-1] != "--metrics":
                spread.append("--metrics")
            spread.append(arg)
        return super().parse_args(ctx, spread)


def named_numbers(flag: str, pairs: Iterable[str] | None) -> dict[str, float]:
    numbers: dict[str, float] = {}
    for pair in pairs or ():
        name, _, text = (part.strip() for part in pair.rpartition("="))
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not (name and math.isfinite(value)):
            raise InputError(
                f"{flag} {pair}: expected NAME=VALUE with a finite number, as in ade=0.5"
            )
        for earlier in numbers:
            if numbers[earlier] != value and _metric_name(earlier) == _metric_name(name):
                raise InputError(f"{flag} gives {name} two values")
        numbers[name] = value
    return numbers


def _metric_name(name: str) -> str:
    """One spelling for the names that mean one metric."""
    try:
        return registry.get(name).name
    except UnknownMetricError:
        return "success_rate" if name.casefold() == "success" else name.casefold()


def refuse(reason: str, **flags: object) -> None:
    """Stop if any of the flags was given where it would have no effect."""
    if given := [f"--{name.replace('_', '-')}" for name, value in flags.items() if value]:
        raise InputError(f"{', '.join(given)}: {reason}")


def protect(inputs: Iterable[Path | None], *outputs: Path | None) -> None:
    """Stop before an output replaces a file that the command reads."""
    read = [path for path in inputs if path is not None and path.is_file()]
    written = [
        path for path in outputs if path is not None and (path.is_file() or not path.exists())
    ]
    for output in written:
        if output.is_file() and any(map(output.samefile, read)):
            raise InputError(f"{output}: is also an input; write to another file")
        if [path.resolve() for path in written].count(output.resolve()) > 1:
            raise InputError(f"{output}: is named for two outputs; give each its own file")


def protect_folders(folders: Iterable[Path | None], output: Path) -> None:
    """Stop before a result replaces a sample of a dataset folder, or is left to pass for one."""
    if any(
        folder is not None and folder.resolve() == output.resolve().parent for folder in folders
    ):
        raise InputError(f"{output}: is in a folder of samples; write to another folder")


def load_packs(modules: Iterable[str] | None) -> None:
    for module in modules or ():
        if "" not in sys.path:  # an installed command, unlike `python -m`, does not look here
            sys.path.append("")
        try:
            load_pack(module)
        except Exception as error:  # the user's code may raise anything; exit 1 means a regression
            raise InputError(f"--pack {module}: {type(error).__name__}: {error}") from error
