"""A comparison as one self-contained HTML page, and the choice of a report's format."""

from pathlib import Path
from typing import Literal

from evalcore.storage import write_text
from passage_eval.comparison.records import Comparison
from passage_eval.errors import InputError
from passage_eval.reporting import tables
from passage_eval.reporting.text import markdown_report

ReportFormat = Literal["markdown", "json", "html"]

_BY_SUFFIX: dict[str, ReportFormat] = {".html": "html", ".htm": "html", ".json": "json"}
_OTHER_FORMATS = (
    ".csv .doc .docx .eps .gif .ipynb .jpeg .jpg .odt .pdf .png .ppt .pptx .ps .rst .rtf .svg .tex "
    ".tif .tiff .tsv .xls .xlsx .xml .yaml .yml .zip"
)


def format_of(path: Path) -> ReportFormat:
    """HTML or JSON by the suffix, or else Markdown, unless the suffix promises something else."""
    if (suffix := path.suffix.lower()) in _OTHER_FORMATS.split():
        raise InputError(
            f"{path}: a report cannot be written as {suffix}; use .html, .md or .json. "
            "`report --figures FOLDER` saves its figures as PDF or SVG"
        )
    return _BY_SUFFIX.get(suffix, "markdown")


def write_report(
    comparison: Comparison, path: Path, format: ReportFormat | None = None, *, worst: int = 6
) -> None:
    match format or format_of(path):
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
