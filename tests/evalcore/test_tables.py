import csv
import io

import pytest

from evalcore.tables import Bold, Table, interval_text, latex_text, p_value_text

HOSTILE = ["=1+1", "a|b", "<b>x</b>", "two\nlines", "\x1b[2J", "50% & #1_{x}", "路é"]


def test_text_aligns_wide_characters_and_figures():
    table = Table(["name", "n"], [["路é", 1], ["a", 200], ["b", None]], right=[1])
    assert table.text().split("\n") == ["name    n", "路é     1", "a     200", "b"]


@pytest.mark.parametrize("name", HOSTILE)
def test_a_name_stays_one_cell_of_text(name):
    table = Table(["name", "n"], [[name, -1.5]], right=[1])
    assert len(table.text().splitlines()) == 2
    assert "\x1b" not in table.text()
    row = table.markdown().splitlines()[2]
    assert (row.replace(r"\|", "").count("|"), "<" in row) == (3, False)
    _, (text, number) = csv.reader(io.StringIO(table.csv()))
    assert (text.startswith("="), number) == (False, "-1.5")


def test_latex():
    table = Table(["a_b", "score"], [["x-1", Bold("-0.5 [-1, 2]")]], right=[1])
    assert table.latex().splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a\_b & score \\",
        r"\midrule",
        r"x-1 & \textbf{$-$0.5 {[}$-$1, 2{]}} \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]
    assert latex_text(r"\x 5% ~") == r"\textbackslash{}x 5\% \textasciitilde{}"


def test_choosing_columns_keeps_their_alignment():
    table = Table(["a", "b", "c"], [["x", "", 0]], right=[2])
    assert table.without_empty_columns() == Table(["a", "c"], [["x", 0]], right=[1])
    assert table.columns(["c", "absent", "a"]) == Table(["c", "a"], [[0, "x"]], right=[0])


def test_intervals_and_p_values():
    assert interval_text(-0.5, 1, ".1f") == "[-0.5, 1.0]"
    assert interval_text(None, None) == "-"
    assert [p_value_text(p) for p in (1, 0.0001, 0.04991, 0)] == [
        "1.0000",
        "0.0001",
        "0.0500",
        "<0.0001",
    ]
