"""`list-metrics` and `describe`: what the registry holds."""

from enum import StrEnum
from typing import Annotated

import typer

from evalcore.storage import to_json
from evalcore.tables import Table, printable
from robometrics.cli import console, options
from robometrics.errors import InputError
from robometrics.registry import MetricDefinition, registry


class ListFormat(StrEnum):
    TABLE = "table"
    JSON = "json"


class DescribeFormat(StrEnum):
    TEXT = "text"
    JSON = "json"


def list_metrics(
    category: Annotated[str | None, typer.Option(help="List only this category.")] = None,
    novel: Annotated[
        bool, typer.Option("--novel", help="List only the metrics marked as novel.")
    ] = False,
    format: Annotated[ListFormat, typer.Option(help="What to print.")] = ListFormat.TABLE,
    json: options.Json = False,
    pack: options.Packs = None,
) -> None:
    """List the registered metrics."""
    options.load_packs(pack)
    found = registry.list_metrics(category=category)
    if not found:
        raise InputError(f"unknown category {category!r}; use {', '.join(registry.categories())}")
    metrics = [metric for metric in found if metric.is_novel or not novel]
    if json or format is ListFormat.JSON:
        console.print_result(
            to_json([metric.to_dict() for metric in metrics], indent=None, sort_keys=True)
        )
        return
    header = ["Name", "Category", "Unit", "Direction", "Reference", "Novel"]
    rows = [[m.name, m.category, m.unit, _better(m), m.reference, str(m.is_novel)] for m in metrics]
    console.print_result(Table(header, rows).markdown())


def describe(
    name: Annotated[str, typer.Argument(help="A metric's name or alias.")],
    format: Annotated[DescribeFormat, typer.Option(help="What to print.")] = DescribeFormat.TEXT,
    json: options.Json = False,
    pack: options.Packs = None,
) -> None:
    """Show one metric's unit, direction and inputs."""
    options.load_packs(pack)
    metric = registry.get(name)
    if json or format is DescribeFormat.JSON:
        console.print_result(to_json(metric.to_dict(), indent=None, sort_keys=True))
        return
    facts = {
        "Name:": metric.name,
        "Category:": metric.category,
        "Unit:": metric.unit,
        "Reference:": metric.reference,
        "Novel:": str(metric.is_novel),
        "Direction:": f"{_better(metric)} is better",
        "Description:": metric.description,
        "Aliases:": ", ".join(metric.aliases),
        "Required inputs:": ", ".join(metric.required_inputs),
    }
    for label, value in facts.items():
        console.print_result(f"{label:<12} {printable(value) or '-'}")


def _better(metric: MetricDefinition) -> str:
    return "higher" if metric.higher_is_better else "lower"
