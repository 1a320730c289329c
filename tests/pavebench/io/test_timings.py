import pytest

from pavebench import InputError
from pavebench.io.timings import read_timings

EXPECTED = {"a": {"latencyMs": 1200, "costUsd": 0.5}, "b": {"latencyMs": 80.5}}


def read(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return read_timings(tmp_path / "t.csv")


@pytest.mark.parametrize(
    "text",
    [
        "caseId,latencyMs,costUsd\na,1200,0.5\nb,80.5,\n",
        "\ufeffcaseId,latencyMs,costUsd\r\na,1200,0.5\r\n,,\r\nb,80.5\r\n\r\n",
        "sep=;\nRun 3\n\nCase ID;Latency (ms);Cost USD\na;1200;$0.50\nb;80.5;N/A\n",
        "cost_usd\tnote\tlatency_ms\tcase_id\n.5\tx\t1.2e3\ta\n\t\t80.5\tb",
        ',"caseId", "latencyMs", "costUsd"\n0, "a", 1200 , 0.5\n1, b, 80.5, NaN\n',
    ],
)
def test_tables_as_people_save_them(text, tmp_path):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("caseId,seconds\na,1\n", "no header"),
        ("caseId,latencyMs,costUsd\na,1,200,0.5\n", "line 2: more cells"),
        ("caseId;latencyMs\na;1,5\n", "line 2: .*decimal point"),
        ("caseId;latencyMs\na;1.200\n", "line 2: .*ambiguous"),
        ("caseId,latencyMs\na,-5\n", "line 2: .*0 or more"),
        ("caseId,latencyMs\na,1\na,2\n", "line 3: .*repeated"),
        ("caseId,latencyMs,latency_ms\n", "named twice"),
        ('caseId,latencyMs\n"a,1\n', "cut off"),
    ],
)
def test_ambiguous_tables_name_the_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=f"t.csv: .*{cause}"):
        read(tmp_path, text)
