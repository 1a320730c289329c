"""A comparison as one self-contained HTML page."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from passage_eval.comparison.records import Comparison
from passage_eval.reporting import charts, sections
from passage_eval.reporting.relief import route_picture


def html_report(comparison: Comparison, worst: int) -> str:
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
        sections=sections,
        charts=charts,
        route_picture=route_picture,
    )
