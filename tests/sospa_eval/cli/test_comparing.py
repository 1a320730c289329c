import csv
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from sospa_eval.evaluation import batches
from tests.sospa_eval.helpers import LINE, as_submission, write_json
from tests.support.browser import rendered_text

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
    assert "Compared with good-result.json, bad-result.json is worse on mean" in plain.out
    assert run("compare good-result.json bad-result.json --fail-if-worse").code == 1
    assert run("compare bad-result.json good-result.json --fail-if-worse").code == 0


def test_groups_are_the_unit_and_their_absence_warns(run, results):
    Path("drives.json").write_text(json.dumps({f"scene{n}": n // 10 for n in range(30)}))
    _, out, err = run("compare good-result.json bad-result.json --groups drives.json")
    assert ("treat 3 drives as independent" in out, "--groups" in err) == (True, False)
    _, out, err = run("compare good-result.json bad-result.json --json")
    assert "--groups" in json.loads(out)["warnings"][-1]
    assert "--groups" in err


def test_a_total_collapse_on_five_drives_fails_the_gate(run):
    lines = {label: [np.array(LINE) + np.array([0, 9 * label])] for label in range(3)}
    gts = {f"{drive}-{frame}": lines for drive in range(5) for frame in range(40)}
    write_json(Path("g.json"), gts)
    write_json(Path("drives.json"), {token: token[0] for token in gts})
    write_json(Path("a.json"), {"results": as_submission(gts)})
    write_json(
        Path("b.json"), {"results": as_submission(gts, lambda line: line + np.array([0, 4]))}
    )
    flags = "--gts g.json --roi-size 60x30 --groups drives.json --fail-if-worse --json"
    code, out, _ = run(f"compare a.json b.json {flags}")
    check = json.loads(out)["checks"][0]
    assert (code, check["outcome"], check["baseline"], check["candidate"]) == (1, "worse", 1, 0)


def test_a_worse_slice_fails_the_gate_though_the_mean_does_not(run):
    good, bad = (json.loads(Path(f"{n}.json").read_text())["results"] for n in ("good", "bad"))
    by = {token: ("day", "night")[n % 2] for n, token in enumerate(good)}
    write_json(Path("by.json"), by)
    for name, weak in (("a", "day"), ("b", "night")):
        mixed = {token: (bad if by[token] == weak else good)[token] for token in good}
        write_json(Path(f"{name}.json"), {"results": mixed})
    assert run(f"compare a.json b.json {SCORING} --fail-if-worse").code == 0
    code, out, _ = run(f"compare a.json b.json {SCORING} --fail-if-worse --by by.json --json")
    assert (code, [n["slice"] for n in json.loads(out)["checks"] if n["failures"]]) == (
        1,
        ["night"],
    )


def test_a_given_tolerance_overrides_that_of_fail_if_worse(run, results):
    assert (
        run("compare good-result.json bad-result.json --fail-if-worse --tolerance mPLD=1").code == 0
    )


def test_a_failed_gate_writes_its_files(run):
    files = "--report r.html --markdown r.md --junit r.xml --cases r.csv"
    assert run(f"compare good.json bad.json {SCORING} --tolerance divider=0 {files}").code == 1
    assert Path("r.md").read_text(encoding="utf-8").startswith("### sospa-eval: FAIL")
    assert [case.get("name") for case in ElementTree.parse("r.xml").iter("testcase")] == ["divider"]
    rows = list(csv.DictReader(Path("r.csv").read_text().splitlines()))
    changes = [abs(float(row["error B"]) - float(row["error A"])) for row in rows]
    assert (len(rows), changes) == (30, sorted(changes, reverse=True))
    text = rendered_text("r.html", min_pictures=1 + 2 * 4)
    assert text.index("FAIL") < text.index(rows[0]["token"]) < text.index("Checks")


def test_results_of_release_one_compare_under_the_new_rules(run):
    stored = str(Path(__file__).parents[1] / "stored" / "result-v1-sospa.json")
    code, out, _ = run("compare --json --tolerance mPLD=0 --strict", stored, stored)
    assert (code, json.loads(out)["checks"][0]["outcome"]) == (0, "within_tolerance")
    assert run("report", stored).code == 0


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("compare good.json bad.json", "good.json: not a result"),
        ("compare good-result.json bad-result.json --invariant", "not scored again"),
        ("compare good-result.json ap.json", "good-result.json with ap.json: setting metric"),
        ("compare good-result.json bad-result.json --strict", "--strict needs something"),
        ("compare good-result.json bad-result.json --tolerance mAP=0", "mPLD, divider, ped_"),
        ("compare good-result.json bad-result.json --tolerance 0.1", "NAME=VALUE"),
        ("compare good-result.json bad-result.json --junit a --markdown a", "two outputs"),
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
    header, _, first, second, third, *notes = run(TABLE).out.splitlines()
    assert header.startswith("| system | mPLD (lower is better) | divider (lower is better) |")
    assert first.startswith(r"| &lt;script&gt;\|\[bold\]\_50% |")
    assert [row.split(" | ")[1].split()[-1] for row in (first, second, third)] == ["b", "a**", "b"]
    assert "95% intervals over 30 scenes" in notes[1]
    assert "| better |" in run(f"{TABLE} --baseline bad-result").out


def test_csv_table_by_the_outputs_ending_keeps_the_columns_of_release_one(run, results):
    run(f"{TABLE} --baseline bad-result --output table.csv")
    _, good, bad = csv.DictReader(Path("table.csv").read_text(encoding="utf-8").splitlines())
    assert (good["submission"], bad["verdict"]) == ("'=SUM(A1)", "baseline")
    assert float(good["difference"]) == pytest.approx(float(good["mPLD"]) - float(bad["mPLD"]))
    assert (float(good["p_holm"]) < 1e-3, good["mPLD_letters"], bad["divider_letters"]) == (
        True,
        "a",
        "b",
    )
    _, percent, _ = csv.DictReader(run(f"{TABLE} --format csv --percent").out.splitlines())
    for key in ("mPLD", "difference", "low"):
        assert float(percent[key]) == pytest.approx(100 * float(good[key]))


def test_latex_table(run, results):
    lines = run(f"{TABLE} --format latex").out.splitlines()
    rows = [line for line in lines if line.endswith(r"\\")]
    assert r"\begin{tabular}{lrrrr}" in lines
    assert [row.count(" & ") for row in rows] == [4] * 4
    assert rows[1].startswith(r"\textless{}script\textgreater{}\textbar{}{[}bold{]}\_50\% &")


def test_a_repeated_name_adds_the_columns_of_another_metric(run, results):
    for metric in ("chamfer", "frechet"):
        run(f"evaluate --preds good.json {SCORING} --metric {metric} --output {metric}.json")
    table = "table --format csv a=good-result.json b=bad-result.json a=chamfer.json"
    _, out, err = run(table)
    assert err.count("treated as independent") == 1
    first, second = csv.DictReader(out.splitlines())
    assert float(first["mAP"]) == json.loads(Path("chamfer.json").read_text())["mAP"]
    assert (second["mAP"], second["mPLD divider_letters"]) == ("", "b")
    first, _ = csv.DictReader(run(f"{table} a=frechet.json").out.splitlines())
    assert float(first["mAP frechet"]) < float(first["mAP chamfer"])
