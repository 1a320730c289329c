"""Keeping users' names as plain text in Markdown, CSV and the terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
# An underscore inside a word starts no emphasis, so `min_ade` stays as it is.
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_FORMULA_STARTS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """Show line breaks and terminal escapes instead of obeying them."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def markdown_cell(text: str) -> str:
    r"""Escape text so that it renders as typed.

    >>> print(markdown_cell("a|b <i>"))
    a\|b &lt;i&gt;
    """
    return _MARKUP.sub(r"\\\g<0>", printable(text)).translate(_ENTITIES)


def csv_cell(text: str) -> str:
    """Keep a spreadsheet from running text as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
