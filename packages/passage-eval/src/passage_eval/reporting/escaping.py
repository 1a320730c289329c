"""Keeping users' names as plain text in every output."""

import re

# An underscore inside a word is plain text, and metric names are full of them.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#!]|(?<![^\W_])_|_(?![^\W_])")


def printable(text: str) -> str:
    """Spell out line breaks and terminal control codes."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def markdown(text: str) -> str:
    """Escape what Markdown or its HTML would act on."""
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def spreadsheet(text: str) -> str:
    """Put a quote before what a spreadsheet would take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
