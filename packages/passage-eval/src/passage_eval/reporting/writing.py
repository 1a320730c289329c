"""Choosing a report's format, and writing it."""

from pathlib import Path
from typing import Literal

from evalcore.storage import write_text
from passage_eval.comparison.records import Comparison
from passage_eval.reporting.text import markdown_report

ReportFormat = Literal["markdown", "json", "html"]

_BY_SUFFIX: dict[str, ReportFormat] = {".html": "html", ".htm": "html", ".json": "json"}


def write_report(
    comparison: Comparison, path: Path, format: ReportFormat | None = None, *, worst: int = 6
) -> None:
    """Without a format, the suffix decides between HTML and JSON; all else is Markdown."""
    match format or _BY_SUFFIX.get(path.suffix.lower(), "markdown"):
        case "json":
            comparison.write(path)
        case "html":
            from passage_eval.reporting.page import html_report  # late: it loads matplotlib

            write_text(path, html_report(comparison, worst))
        case "markdown":
            write_text(path, markdown_report(comparison))
