"""Tables of plain text, and the formats of their cells."""

from collections.abc import Sequence
from typing import NamedTuple

from evalcore.schemas import Estimate
from pavebench.reporting.escaping import markdown_text


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def columns(self, titles: Sequence[str]) -> "Table":
        """Those of the titled columns that exist, in the order given."""
        kept = [self.header.index(title) for title in titles if title in self.header]
        return Table([self.header[i] for i in kept], [[row[i] for i in kept] for row in self.rows])

    def markdown(self) -> str:
        lines = (self.header, ["---"] * len(self.header), *self.rows)
        return "\n".join("| " + " | ".join(map(markdown_text, line)) + " |" for line in lines)


def number(value: float | None, spec: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{spec}}{unit}"


def share(fraction: float | None) -> str:
    return number(fraction, ".1%")


def seconds(milliseconds: float | None) -> str:
    return "-" if milliseconds is None else f"{milliseconds / 1000:g}s"


def dollars(amount: float | None) -> str:
    return "-" if amount is None else f"${amount:.3f}"


def interval(estimate: Estimate | None, spec: str) -> str:
    if estimate is None or estimate.low is None or estimate.high is None:
        return "-"
    return f"{estimate.low:{spec}} to {estimate.high:{spec}}"
