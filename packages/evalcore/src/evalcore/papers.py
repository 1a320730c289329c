"""The table of a paper: several systems, with intervals, the best in bold, and letters."""

import math
from collections.abc import Sequence
from typing import Literal

from evalcore.schemas import Estimate, Ranking
from evalcore.tables import Bold, Cell, Table, interval_text, latex_text, markdown_text

__all__ = ["PaperFormat", "paper_table"]

PaperFormat = Literal["markdown", "csv", "latex"]


def paper_table(
    rankings: Sequence[Ranking], *, format: PaperFormat = "markdown", percent: bool = False
) -> str:
    """One row per system, in the order given, and one column per ranking.

    Markdown and LaTeX come with a caption; LaTeX needs the booktabs package. CSV gives each
    figure in full, in a column of its own. `percent` multiplies fractions by 100.
    """
    systems = list(dict.fromkeys(name for each in rankings for name in each.estimates))
    scaled = [(each, 100 if percent and each.is_fraction else 1) for each in rankings]
    if format == "csv":
        columns = [column for each in scaled for column in _csv_columns(*each, systems)]
    else:
        columns = [_column(*each, systems) for each in scaled]
    header, *rows = zip(["system", *systems], *columns, strict=True)
    table = Table([str(title) for title in header], rows, right=range(1, len(header)))
    if format == "csv":
        return table.csv()
    if format == "markdown":
        return f"{table.markdown()}\n\n{markdown_text(_caption(rankings))}"
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{latex_text(_caption(rankings))}}}",
        table.latex(),
        r"\end{table}",
    ]
    return "\n".join(lines)


def _column(ranking: Ranking, scale: int, systems: Sequence[str]) -> list[Cell]:
    unit = "%" if scale > 1 else "" if ranking.unit == "ratio" else ranking.unit
    direction = f"{'higher' if ranking.higher_is_better else 'lower'} is better"
    cells: list[Cell] = [
        f"{ranking.label or ranking.metric} ({', '.join(filter(None, [unit, direction]))})"
    ]
    values = [each.value for each in ranking.estimates.values() if each.value is not None]
    best = (max if ranking.higher_is_better else min)(values, default=None)
    # Three significant digits of the smallest value, and the same decimals down the column.
    smallest = min((abs(value) * scale for value in values if value), default=0.1)
    spec = f".{min(max(2 - math.floor(math.log10(smallest)), 1), 5)}f"
    for system in systems:
        value, low, high = _figures(ranking.estimates.get(system), scale)
        if value is None:
            cells.append("-")
            continue
        interval = "" if low is None else interval_text(low, high, spec)
        text = " ".join(filter(None, [f"{value:{spec}}", interval, ranking.letters.get(system)]))
        cells.append(Bold(text) if ranking.estimates[system].value == best else text)
    return cells


def _csv_columns(ranking: Ranking, scale: int, systems: Sequence[str]) -> list[list[Cell]]:
    figures = [_figures(ranking.estimates.get(system), scale) for system in systems]
    columns: list[list[Cell]] = [
        [ranking.metric + suffix, *(row[n] for row in figures)]
        for n, suffix in enumerate(["", "_low", "_high"])
    ]
    if ranking.letters:
        columns.append([f"{ranking.metric}_letters", *map(ranking.letters.get, systems)])
    return columns


def _figures(estimate: Estimate | None, scale: int) -> list[float | None]:
    figures = (estimate.value, estimate.low, estimate.high) if estimate else (None,) * 3
    return [None if figure is None else figure * scale for figure in figures]


def _caption(rankings: Sequence[Ranking]) -> str:
    estimates = [each for ranking in rankings for each in ranking.estimates.values()]
    levels = dict.fromkeys(f"{100 * each.confidence:g}%" for each in estimates)
    counts: dict[str, set[int]] = {}
    for each in estimates:
        counts.setdefault(each.unit, set()).add(each.n_units)
    units = (
        f"{' to '.join(map(str, sorted({min(seen), max(seen)})))} {unit}{'s' * (max(seen) > 1)}"
        for unit, seen in counts.items()
    )
    return (
        f"Brackets hold {' or '.join(levels)} intervals over {' or '.join(units)}. "
        "The best value of each column is bold. Within a column, systems that share a letter "
        "cannot be told apart after Holm's correction. A shared letter does not show that they "
        "are equal."
    )
