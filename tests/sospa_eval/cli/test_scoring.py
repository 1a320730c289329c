import csv
import json
import re
from pathlib import Path

import pytest

import sospa_eval as se
from tests.sospa_eval.helpers import GOLDEN, quietly

EVALUATE = "evaluate --gts gts.pkl --preds good.json --roi-size 60x30"


def test_evaluate_writes_the_originals_file_and_never_overwrites_it(run, tmp_path):
    first = run(f"{EVALUATE} --metric sospa --n-workers 0 --preds", str(tmp_path / "good.json"))
    run(f"{EVALUATE} --metric sospa --workers 2")
    path, _ = sorted(Path("test_light").iterdir())
    assert re.fullmatch(r"60x30_sospa_\d{8}_\d{6}\.json", path.name)
    assert (first.code, first.err.splitlines()[-1]) == (0, f"Wrote {path}")
    assert "PLD (SOSPA-based) cost,loc,card = " in first.out
    assert "30 in both files, 0 without predictions, 0 without truth" in first.out

    stored = json.loads(path.read_bytes())
    keys = "gts_path preds_path roi_size metric timestamp num_scenes categories mPLD results"
    assert list(stored) == [*keys.split(), "provenance", "details"]
    assert (stored["preds_path"], stored["roi_size"]) == ("good.json", "60x30")
    expected = quietly("gts.pkl", "good.json", metric="sospa").scores()
    assert stored["results"] | {"mPLD": stored["mPLD"]} == expected
    assert tmp_path.name not in path.read_text()


@pytest.mark.parametrize(
    ("flags", "recorded"),
    [
        ("--invariant", {"mode": "invariant", "resampling": "evenly, about 0.5 m apart"}),
        ("--protocol streammapnet", {"classes": ["ped_crossing", "divider", "boundary"]}),
        ("--protocol maptr --roi-size 30x60", {"resampling": "100 points a line"}),
        ("--thresholds 0.2,1 --dimensions 2", {"thresholds": [0.2, 1.0], "dimensions": 2}),
        ("--range 0,3,inf --range 1-2", {"bands": [[0, 3], [3, None], [1, 2]]}),
        (
            "--metric sospa --norm NoNorm --greedy",
            {"norm": "NoNorm", "use_optimal_assignment": False},
        ),
        ("--pred-offset -0.94,0 --spacing 1", {"pred_offset": [-0.94, 0], "spacing": 1}),
        ("--metric frechet --directed", {"directed": True}),
        ("--gt-axes yx --pred-axes -y,x", {"gt_axes": "yx", "pred_axes": "-y,x"}),
        ("""--categories '{"edge": 2}' --ignore-other-labels""", {"classes": ["edge"]}),
    ],
)
def test_flags_are_recorded(run, flags, recorded):
    printed = json.loads(run(f"{EVALUATE} {flags} --json --resamples 10").out)
    assert recorded.items() <= printed["provenance"]["settings"].items()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate --gts gts.pkl --preds good.json", "--roi-size"),
        (f"{EVALUATE} --roi-size 60,30", "--roi-size: expected numbers such as 60x30"),
        (f"{EVALUATE} --preds nowhere.json", "nowhere.json: No such file"),
        (f"{EVALUATE} --gts good.json", "swapped"),
        (f"{EVALUATE} --metric hausdorff", "hausdorff"),
        (f"{EVALUATE} --categories divider", "--categories: "),
        (f"{EVALUATE} --gt-tracks gts.pkl", "only with --consistency"),
        (f"{EVALUATE} --range 30", "two edges"),
        (f"{EVALUATE} --greedy", "--metric sospa"),
        (f"{EVALUATE} --confidence 95", "confidence"),
        (f"{EVALUATE} --output good.json", "would replace an input"),
        (f"{EVALUATE} --groups good.json", "good.json: "),
        (f"{EVALUATE} --unknown", "--unknown"),
        ("report", "give a result file"),
        ("report good.json", "not a result of"),
        ("convert gts.pkl --output gts.txt", "must end in .json"),
    ],
)
def test_bad_usage_is_one_line_and_writes_nothing(run, command, message):
    code, out, err = run(command)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("error: ")
    assert message in err
    assert len(list(Path().iterdir())) == 3


def test_warnings_go_to_stderr(run):
    code, out, err = run(f"{EVALUATE} --roi-size 6x3 --json")
    assert (code, len(json.loads(out)["details"]["warnings"])) == (0, err.count("warning: "))
    assert "warning: true lines reach" in err


def test_names_stay_text_in_the_terminal(run):
    categories = json.dumps({"[bold]a[/bold] :smile:": 0, "b\x1b[2J\n": 1, "c": 2})
    out = run(f"{EVALUATE} --categories", categories).out
    assert "[bold]a[/bold] :smile:" in out
    assert r"b\x1b[2J\n" in out


def test_convert_keeps_the_truth_and_spares_an_existing_file(run):
    assert run("convert gts.pkl").code == 0
    fingerprints = {quietly(name, {}).truth_fingerprint for name in ("gts.pkl", "gts.json")}
    assert len(fingerprints) == 1
    assert "exists already" in run("convert gts.pkl").err


def test_report_straight_from_a_submission(run):
    assert run("report --gts gts.pkl --preds good.json --roi-size 60x30 --worst 1").code == 0
    assert Path("report.html").read_text(encoding="utf-8").count('from above"') == 1


def test_demo_runs_again_in_its_own_folder_and_no_other(run):
    Path("sospa-eval-demo").mkdir()
    Path("sospa-eval-demo/mine.txt").write_text("keep")
    first, second = run("demo"), run("demo")
    assert (first.code, second) == (0, first)
    assert "improved-result.json is better on" in first.out
    assert "warning" not in first.err
    assert {"mine.txt", "report.html"} <= {path.name for path in Path("sospa-eval-demo").iterdir()}
    Path("gts.json").write_text("mine")
    assert (run("demo --output .").code, Path("gts.json").read_text()) == (2, "mine")


def test_version(run):
    assert run("--version").out == f"sospa-eval {se.__version__}\n"


def test_report_reuses_the_stored_intervals_unless_others_are_asked_for(run, monkeypatch):
    Path("drives.json").write_text(json.dumps({f"scene{n}": n // 5 for n in range(30)}))
    run(f"{EVALUATE} --groups drives.json --confidence 0.8 --output result.json --worst 1")
    run("report result.json --confidence 0.9")
    assert "90% intervals, which treat 30 scenes" in Path("report.html").read_text(encoding="utf-8")
    monkeypatch.delattr("sospa_eval.pooling.study.jackknife")
    assert run("report result.json --gts gts.pkl --preds good.json --worst 2").code == 0
    page = Path("report.html").read_text(encoding="utf-8")
    assert ("80% intervals, which treat 6 drives" in page, page.count('from above"')) == (True, 2)


def test_frames_without_groups_warn_but_only_while_they_have_none(run):
    printed = json.loads(run(f"{EVALUATE} --output result.json --json").out)
    assert sum("--groups" in text for text in printed["details"]["warnings"]) == 1
    assert not any("--groups" in text for text in se.load_result("result.json").warnings)


def test_cases_are_written_for_pandas(run):
    run(f"{EVALUATE} --output result.json --cases scored.csv")
    run("report result.json --cases reported.csv")
    rows = list(csv.DictReader(Path("scored.csv").read_text().splitlines()))
    assert Path("scored.csv").read_text() == Path("reported.csv").read_text()
    truth = se.read_truth("gts.pkl")
    assert {row["token"]: int(row["matched"]) + int(row["missed"]) for row in rows} == {
        token: sum(map(len, classes.values())) for token, classes in truth.items()
    }


def test_slices_are_stored_as_results_are(run):
    Path("by.json").write_text(json.dumps({f"scene{n}": "all" for n in range(30)}))
    printed = json.loads(run(f"{EVALUATE} --by by.json --json").out)
    whole = {key: printed[key] for key in ("mAP", "results")}
    assert printed["details"]["slice_results"] == {"all": whole}


def test_consistency_from_the_command_line(run):
    folder = GOLDEN / "cmap-small"
    names = {"gts": "gts.pkl", "preds": "submission_vector.json", "groups": "infos_val.pkl"}
    files = [f"--{flag}={folder / name}" for flag, name in names.items()]
    flags = "--protocol streammapnet --roi-size 60x30 --consistency --look-back 1"
    _, out, _ = run(f"evaluate {flags} --output result.json", *files)
    assert "C-mAP = 0.4845, C-mAP_upper_bound = 0.7376" in out
    assert "Our tracker made the ids of the truth and of the predictions." in out
    assert run("report result.json --worst 1 --cases cases.csv", *files[:2]).code == 0
    drives = json.loads(Path("result.json").read_bytes())["details"]["drives"]
    rows = {row["token"]: row for row in csv.DictReader(Path("cases.csv").read_text().splitlines())}
    assert [(rows[token]["drive"], rows[token]["frame"]) for token in drives] == [
        (f"scene-000{n // 8}", f"{n % 8}") for n in range(24)
    ]

    own = f"--preds={folder / 'pos_predictions.pkl'}"
    run(f"evaluate {flags} --output own.json", files[0], own)
    for command, names in (("compare", "A, B"), ("table", "own, result")):
        out = run(f"{command} own.json result.json").out
        assert "3 drives" in out
        assert f"Our tracker made the ids of the truth for {names}." in out
        assert f"the ids of the predictions for {names.split()[1]}. It keeps only scores" in out
