"""A comparison as one self-contained HTML page, and the choice of a report's format."""

from pathlib import Path
from typing import Literal

from evalcore.storage import write_text
from passage_eval.comparison.records import Comparison
from passage_eval.reporting import tables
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
            write_text(path, html_report(comparison, worst))
        case "markdown":
            write_text(path, markdown_report(comparison))


def html_report(comparison: Comparison, worst: int) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    from passage_eval.reporting import figures  # late: it loads matplotlib

    environment = Environment(
        loader=PackageLoader("passage_eval.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        comparison=comparison,
        planners=comparison.planners,
        worst=worst,
        tables=tables,
        figures=figures,
    )
