"""Numbers and users' text as cells of Markdown, CSV and terminal tables."""

import re
from collections.abc import Collection, Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# An underscore inside a word starts no emphasis, so `min_ade` stays as it is.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def number(value: float | None) -> str:
    """Six significant digits; None is an empty cell."""
    return "" if value is None else f"{value:.6g}"


def one_line(text: str) -> str:
    """Show line breaks and terminal escapes instead of obeying them."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def markdown_cell(text: str) -> str:
    r"""Escape text so that it renders as typed.

    >>> print(markdown_cell("a|b <i>"))
    a\|b &lt;i&gt;
    """
    return _MARKUP.sub(r"\\\g<0>", one_line(text)).translate(_ENTITIES)


def markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, right: Collection[int] = ()
) -> str:
    """A table of escaped cells, with the columns numbered in `right` aligned right."""
    rule = ["---:" if column in right else "---" for column in range(len(header))]
    head, *body = ([markdown_cell(cell) for cell in row] for row in (header, *rows))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))


def csv_cell(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text
