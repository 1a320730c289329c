"""A table of results, and its forms for a terminal, Markdown, CSV and LaTeX.

Cells hold text as users typed it. Each form escapes them, so that a name stays a name.
"""

import csv
import io
import re
import textwrap
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

__all__ = [
    "Bold",
    "Cell",
    "Table",
    "interval_text",
    "latex_text",
    "markdown_text",
    "p_value_text",
    "printable",
    "spreadsheet_text",
]

Cell = str | int | float | None
"""Text, a number that is written in full, or nothing."""

# An underscore inside a word starts no emphasis, and metric names are full of them.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^#")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX = str.maketrans(
    {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        **{char: "\\" + char for char in "&%$#_{}"},
        **{char: "{" + char + "}" for char in "[]*"},  # these would extend a preceding \\
    }
)
_MINUS = re.compile(r"(?<![\w.])-(?=\d)")


class Bold(str):
    """A cell that Markdown and LaTeX set in bold."""


@dataclass(frozen=True)
class Table:
    """A header and rows. `right` numbers the columns of figures, which are aligned right.

    >>> print(Table(["system", "score"], [["a|b", Bold("0.91")]], right=[1]).markdown())
    | system | score |
    | --- | ---: |
    | a\\|b | **0.91** |
    """

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    right: Collection[int] = ()

    def columns(self, titles: Iterable[str]) -> "Table":
        """Those of the titled columns that exist, in the order given."""
        return self._only([self.header.index(title) for title in titles if title in self.header])

    def without_empty_columns(self) -> "Table":
        """The first column, and every other one that holds something."""
        filled = {n for row in self.rows for n, cell in enumerate(row) if _text(cell)}
        return self._only(sorted({0, *filled}))

    def text(self) -> str:
        """Aligned columns for a terminal."""
        lines = [[printable(_text(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]

        def padded(column: int, cell: str) -> str:
            gap = " " * (widths[column] - _width(cell))
            return gap + cell if column in self.right else cell + gap

        return "\n".join("  ".join(map(padded, range(len(row)), row)).rstrip() for row in lines)

    def markdown(self) -> str:
        """A pipe table."""
        header, *rows = ([_markdown_cell(c) for c in row] for row in (self.header, *self.rows))
        rule = ["---:" if n in self.right else "---" for n in range(len(header))]
        return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))

    def csv(self) -> str:
        """Comma-separated values. Give figures as numbers, since text is kept from being run."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(
            [spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row]
            for row in (self.header, *self.rows)
        )
        return text.getvalue().removesuffix("\n")

    def latex(self) -> str:
        """A `tabular` with the rules of the booktabs package. Long titles take several lines."""
        aligns = "".join("r" if n in self.right else "l" for n in range(len(self.header)))
        cells = (
            [_latex_cell(cell, n in self.right) for n, cell in enumerate(row)] for row in self.rows
        )
        titles = map(_latex_title, self.header, aligns)
        header, *rows = (" & ".join(row) + r" \\" for row in (titles, *cells))
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([rf"\begin{{tabular}}{{{aligns}}}", *body, r"\end{tabular}"])

    def _only(self, kept: list[int]) -> "Table":
        return Table(
            [self.header[n] for n in kept],
            [[row[n] for n in kept] for row in self.rows],
            [kept.index(n) for n in self.right if n in kept],
        )


def interval_text(low: float | None, high: float | None, spec: str = ".4f") -> str:
    """Write `[low, high]`, or `-` where there is no interval."""
    return "-" if low is None or high is None else f"[{low:{spec}}, {high:{spec}}]"


def p_value_text(p_value: float | None) -> str:
    """Four decimals, rounded up so that a p-value never looks smaller than it is.

    >>> [p_value_text(p) for p in (0.05, 0.050001, 9.999e-05, None)]
    ['0.0500', '0.0501', '<0.0001', '-']
    """
    if p_value is None:
        return "-"
    return "<0.0001" if p_value < 1e-4 else f"{-(round(-p_value * 1e4, 8) // 1) / 1e4:.4f}"


def printable(text: str) -> str:
    r"""Spell out line breaks, terminal codes and whatever else cannot be seen.

    >>> print(printable("a\x1b[2J"))
    a\x1b[2J
    """
    if text.isprintable():
        return text
    return "".join(char if _is_shown(char) else ascii(char)[1:-1] for char in text)


def markdown_text(text: str) -> str:
    r"""Escape what Markdown or its HTML would act on.

    >>> print(markdown_text("<b>|[x]_ full_auto"))
    &lt;b&gt;\|\[x\]\_ full_auto
    """
    return _MARKDOWN.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def latex_text(text: str) -> str:
    """Escape what LaTeX would act on."""
    return printable(text).translate(_LATEX)


def spreadsheet_text(text: str) -> str:
    """Put a quote before what a spreadsheet would take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _is_shown(char: str) -> bool:
    """Wide spaces and the two joiners are ordinary spelling in many scripts."""
    return char.isprintable() or char in "\u200c\u200d" or unicodedata.category(char) == "Zs"


def _text(cell: Cell) -> str:
    return "" if cell is None else str(cell)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (char for char in text if unicodedata.category(char) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def _markdown_cell(cell: Cell) -> str:
    text = markdown_text(_text(cell))
    return f"**{text}**" if isinstance(cell, Bold) else text


def _latex_title(title: str, align: str) -> str:
    lines = [latex_text(line) for line in textwrap.wrap(title, 20, break_long_words=False)]
    stack = r"\\".join(lines)
    return rf"\shortstack[{align}]{{{stack}}}" if len(lines) > 1 else stack


def _latex_cell(cell: Cell, is_figure: bool) -> str:
    text = latex_text(_text(cell))
    text = _MINUS.sub("$-$", text) if is_figure else text
    return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text
