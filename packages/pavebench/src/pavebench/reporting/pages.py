"""Self-contained HTML pages, and the figures in them."""

import base64
import io
import warnings
from typing import NamedTuple

import jinja2
import matplotlib
from matplotlib.figure import Figure

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pavebench.reporting"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Picture(NamedTuple):
    uri: str
    title: str
    caption: str


def render(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(template).render(**values) + "\n"


def encoded(figure: Figure, file_format: str) -> bytes:
    content = io.BytesIO()
    if file_format == "svg":
        # Text stays text, which the viewer's fonts can draw in any script; ids do not vary.
        with (
            matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pavebench"}),
            warnings.catch_warnings(),
        ):
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            figure.savefig(content, format="svg", metadata={"Date": None})
    else:
        options = {"quality": 88, "subsampling": 0} if file_format == "jpeg" else {}
        figure.savefig(content, format=file_format, pil_kwargs=options)
    return content.getvalue()


def data_uri(figure: Figure, file_format: str) -> str:
    subtype = "svg+xml" if file_format == "svg" else file_format
    return f"data:image/{subtype};base64,{base64.b64encode(encoded(figure, file_format)).decode()}"
