"""The table of all cases, which each package's report holds a copy of."""

import math

import jinja2

from tests.support.browser import opened
from tests.support.shared import REPOSITORY

COPIES = sorted(REPOSITORY.glob("packages/*/src/*/reporting/templates/cases.html"))
HOSTILE = "</script><script>alert(1)</script><img src=x>"


def test_the_four_copies_are_the_same():
    assert len(COPIES) == 4
    assert len({copy.read_bytes() for copy in COPIES}) == 1


def test_40_000_cases_can_be_paged_sorted_and_filtered(tmp_path):
    rows = [[f"case {n}", n / 7] for n in range(40_000)]
    rows[:3] = [HOSTILE, None], ["undefined", math.nan], ["failed", math.inf]
    template = jinja2.Environment(autoescape=True).from_string(COPIES[0].read_text("utf-8"))
    report = tmp_path / "report.html"
    table = template.module.case_table(["case", "error"], rows)
    report.write_text(f'<meta charset="utf-8">{table}', encoding="utf-8")

    with opened(report, width=380) as page:

        def first_row():
            return page.locator("tbody tr").first.locator("td").all_inner_texts()

        assert first_row() == [HOSTILE, "-"]
        page.get_by_role("button", name="Next").click()
        assert page.get_by_role("status").inner_text() == "26 to 50 of 40000"
        page.get_by_role("button", name="error").click()
        assert first_row() == ["case 3", "0.4286"]
        page.get_by_role("button", name="error").click()
        assert first_row() == ["failed", "Infinity"]
        page.get_by_role("searchbox").fill("CASE 39998")
        assert first_row() == ["case 39998", "5714"]
        assert page.get_by_role("status").inner_text() == "1 to 1 of 1"
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
