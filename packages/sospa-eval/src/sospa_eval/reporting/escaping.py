"""Keeping users' names as plain text in every output."""

import re

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{char: "\\" + char for char in "&%$#_{}"},
    **{char: "{" + char + "}" for char in "[]*"},  # these would extend a preceding \\
}


def printable(text: str) -> str:
    """Spell out line breaks and terminal control codes."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def markdown(text: str) -> str:
    r"""Escape what Markdown or its HTML would act on.

    >>> print(markdown("a|b <i> ped_crossing"))
    a\|b &lt;i&gt; ped_crossing
    """
    text = printable(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*|\[\]~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in printable(text))


def spreadsheet(text: str) -> str:
    """Put a quote before what a spreadsheet would take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
