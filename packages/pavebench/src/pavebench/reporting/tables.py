"""Tables of plain text, and the formats of their cells."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from evalcore.schemas import Estimate

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
# An underscore inside a word is no markup, and track names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])")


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


def printable(text: str) -> str:
    r"""Spell out control characters, which could drive a terminal or break a line.

    >>> print(printable("a\x1b[2J"))
    a\x1b[2J
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def markdown_text(text: str) -> str:
    r"""Text that Markdown shows as it is.

    >>> print(markdown_text("<b>|[x]_ full_auto"))
    &lt;b&gt;\|\[x\]\_ full_auto
    """
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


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
