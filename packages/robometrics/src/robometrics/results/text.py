"""Numbers and Markdown tables as every output writes them."""

from collections.abc import Collection, Iterable, Sequence

from robometrics.results.escaping import markdown_cell


def number(value: float | None) -> str:
    """Six significant digits; None is an empty cell."""
    return "" if value is None else f"{value:.6g}"


def markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[int] = ()
) -> str:
    """A table of escaped cells, with the columns numbered in `right` aligned right."""
    rule = ["---:" if column in right else "---" for column in range(len(header))]
    head, *body = ([markdown_cell(cell) for cell in row] for row in (header, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
