"""The tables of docs/robometrics/metrics.md come from the registry.

After changing a metric, rewrite them with `python -m tests.robometrics.test_metric_table`.
"""

import doctest
import inspect
from collections import defaultdict

from robometrics import registry
from robometrics.scoring.declaration import optional_parameters
from tests.support.shared import REPOSITORY

PAGE = REPOSITORY / "docs" / "robometrics" / "metrics.md"
MARK = "<!-- The rest of this page is generated from the registry. -->\n"
HEADER = ["| Metric | Definition, inputs and a case to check by hand |", "| --- | --- |"]


def row(function, definitions):
    first, docstring = definitions[0], inspect.getdoc(function)
    optional = {
        name: default
        for name, default in optional_parameters(first).items()
        if name not in (*first.withheld, "ground_truth")
    }
    inputs = [*first.required_inputs, *(f"{name}={value!r}" for name, value in optional.items())]
    example = doctest.DocTestParser().get_examples(docstring)[0]
    direction = "higher" if first.higher_is_better else "lower"
    name = [*(f"**{each.name}**" for each in definitions), f"{first.unit}; {direction} is better"]
    definition = [
        " ".join(docstring.partition(">>>")[0].split()).replace("|", r"\|"),
        f"Inputs: `{', '.join(inputs)}`",
        f"`{example.source.strip()}` gives `{example.want.strip()}`",
    ]
    return f"| {'<br>'.join(name)} | {'<br>'.join(definition)} |"


def tables():
    sections = defaultdict(lambda: defaultdict(list))
    for definition in registry.list_metrics():
        title = definition.category.title() if definition.automatic else "Variants"
        sections[title][getattr(definition.fn, "func", definition.fn)].append(definition)
    return "".join(
        "\n".join(["", f"## {title}", "", *HEADER, *(row(*item) for item in members.items()), ""])
        for title, members in sections.items()
    )


def current_page():
    return PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + tables()


def test_the_page_matches_the_registry():
    assert PAGE.read_text(encoding="utf-8") == current_page()


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8", newline="\n")
