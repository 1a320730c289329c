import csv
import io

import pytest

from evalcore.papers import paper_table
from evalcore.stats import Mean, Units, rank_systems

TRIALS = Units.each_case("trial", 20)
RATES = {
    name: Mean([n < count for n in range(20)], TRIALS, is_rate=True)
    for name, count in {"=old_1": 5, "new": 19}.items()
}
RANKINGS = [
    rank_systems("success", RATES, higher_is_better=True, label="success rate"),
    rank_systems("fde", {"new": Mean(range(20), TRIALS)}, higher_is_better=False, unit="m"),
]


def test_markdown():
    lines = paper_table(RANKINGS, percent=True).replace("\\", "").splitlines()
    assert lines[:4] == [
        "| system | success rate (%, higher is better) | fde (m, lower is better) |",
        "| --- | ---: | ---: |",
        "| =old_1 | 25.0 [11.2, 46.9] b | - |",
        "| new | **95.0 [76.4, 99.1] a** | **9.50 [6.73, 12.27] a** |",
    ]
    assert "95% intervals over 20 trials" in lines[-1]
    assert "A shared letter does not show that they are equal." in lines[-1]


def test_csv_gives_figures_in_full():
    old, new = csv.DictReader(io.StringIO(paper_table(RANKINGS, format="csv")))
    assert (old["system"], old["success_letters"], old["fde"]) == ("'=old_1", "b", "")
    assert float(new["success_low"]) == pytest.approx(0.763868807)


def test_latex_is_a_table_with_a_caption():
    text = paper_table(RANKINGS, format="latex")
    assert r"\caption{Brackets hold 95\% intervals" in text
    assert r"system & \shortstack[r]{" in text
    assert r"=old\_1 & 0.250 {[}0.112, 0.469{]} b & - \\" in text
