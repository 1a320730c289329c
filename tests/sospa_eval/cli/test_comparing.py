import csv
import json
from pathlib import Path

import pytest

from sospa_eval.evaluation import batches

SCORING = "--gts gts.pkl --roi-size 60x30 --metric sospa"


@pytest.fixture
def results(run):
    for name in ("good", "bad"):
        run(f"evaluate --preds {name}.json {SCORING} --output {name}-result.json")


def test_results_compare_as_submissions_do_without_matching_again(run, results, monkeypatch):
    scored = json.loads(run(f"compare good.json bad.json {SCORING} --json").out)
    monkeypatch.delattr(batches, "score_batch")
    stored = json.loads(run("compare good-result.json bad-result.json --json").out)
    assert (stored["mean"], stored["details"]) == (scored["mean"], scored["details"])
    assert (stored["mean"]["verdict"], stored["format_version"]) == ("worse", 1)


def test_the_gate_fails_only_when_asked_and_worse(run, results):
    plain = run("compare good-result.json bad-result.json")
    assert plain.code == 0
    assert plain.out.endswith("mPLD: bad-result.json is worse than good-result.json.\n")
    assert run("compare good-result.json bad-result.json --fail-if-worse").code == 1
    assert run("compare bad-result.json good-result.json --fail-if-worse").code == 0


def test_groups_are_the_unit_resampled(run, results):
    Path("drives.json").write_text(json.dumps({f"scene{n}": n // 10 for n in range(30)}))
    _, out, err = run("compare good-result.json bad-result.json --groups drives.json")
    assert "resampling 3 groups" in out
    assert "cannot support a verdict" in out
    assert "warning: only 3 groups" in err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare good.json bad.json", "good.json: not a result"),
        ("compare good-result.json bad-result.json --invariant", "not scored again"),
        ("compare good-result.json ap.json", "good-result.json with ap.json: setting metric"),
        ("table good-result.json good-result.json", "NAME=FILE"),
        ("table a=good-result.json --baseline b", "the baseline 'b'"),
    ],
)
def test_refusals(run, results, command, message):
    run("evaluate --gts gts.pkl --preds bad.json --roi-size 60x30 --output ap.json --resamples 1")
    code, _, err = run(command)
    assert code == 2
    assert message in err


TABLE = "table '<script>|[bold]_50%=bad-result.json' '=SUM(A1)=good-result.json' bad-result.json"


def test_markdown_table(run, results):
    header, _, first, second, third, _, note = run(TABLE).out.splitlines()
    assert header.startswith("| submission | divider | ped_crossing | boundary | mPLD | difference")
    assert first.startswith(r"| &lt;script&gt;\|\[bold\]\_50% |")
    verdicts = [row.split(" | ")[-1] for row in (first, second, third)]
    assert verdicts == ["baseline |", "better |", "no demonstrated difference |"]
    assert "30 scenes; p is Holm-corrected" in note


def test_csv_table_by_the_outputs_ending(run, results):
    run(f"{TABLE} --baseline bad-result --output table.csv")
    _, good, bad = csv.DictReader(Path("table.csv").read_text(encoding="utf-8").splitlines())
    assert (good["submission"], bad["verdict"]) == ("'=SUM(A1)", "baseline")
    assert float(good["difference"]) == pytest.approx(float(good["mPLD"]) - float(bad["mPLD"]))
    assert float(good["p_holm"]) == 2 / 2001


def test_latex_table(run, results):
    lines = run(f"{TABLE} --format latex").out.splitlines()
    rows = [line for line in lines if line.endswith(r"\\")]
    assert lines[1] == r"\begin{tabular}{lrrrrrrl}"
    assert [row.count(" & ") for row in rows] == [7] * 4
    assert rows[1].startswith(r"\textless{}script\textgreater{}\textbar{}{[}bold{]}\_50\% &")
