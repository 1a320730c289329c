"""Tables of text, laid out for a terminal or for Markdown."""

from collections.abc import Sequence
from dataclasses import dataclass

from passage_eval.reporting import escaping


@dataclass(frozen=True)
class Table:
    """A header and rows, all plain text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        lines = [[escaping.printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def markdown(self) -> str:
        header, *rows = (
            [escaping.markdown(cell) for cell in row] for row in (self.header, *self.rows)
        )
        return "\n".join(
            f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *rows)
        )
