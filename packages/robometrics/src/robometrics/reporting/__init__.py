"""Results as HTML pages, pull-request Markdown and JUnit XML. Users' text stays text in each."""

from robometrics.reporting.html import (
    render_comparison_report,
    render_html_report,
    write_html_report,
)
from robometrics.reporting.verdicts import render_junit, render_markdown

__all__ = [
    "render_comparison_report",
    "render_html_report",
    "render_junit",
    "render_markdown",
    "write_html_report",
]
