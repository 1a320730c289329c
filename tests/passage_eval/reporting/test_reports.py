import csv
import json

import pytest

from passage_eval import load_per_sample_npz
from tests.passage_eval.workflow import (
    cli,
    detoured,
    imported_run,
    optimal_routes,
    read_json,
    refusal,
    succeed,
    write_spec,
)
from tests.support.browser import rendered_text
from tests.support.mutation import damaged_copies

NAME = "<script>alert(1)</script> a|b [bold]c $\\x$ 山\x1b[2J\nVerdict: mine"
SHOWN = "<script>alert(1)</script> a|b [bold]c $\\x$ 山"


@pytest.fixture(scope="module")
def comparison(tmp_path_factory, task_folder):
    """A timed planner with a hostile name, against imported routes with a hostile reason."""
    folder = tmp_path_factory.mktemp("report")
    timed = {"n_samples": None, "measure_latency": True, "latency_warmup": 0}
    spec = write_spec(
        folder, task_folder, {1: "stops_short", 2: "malformed"}, method_name=NAME, **timed
    )
    succeed("run", "--spec", spec, "--output", folder / "timed")
    lines = [detoured(line) for line in optimal_routes(task_folder)]
    lines[0] |= {"status": "oom", "reason": "<img src=x> | *big*"}
    imported = imported_run(folder / "imported", task_folder, lines)
    (folder / "odd.json").write_text('{"axes": ["elev_std"], "edges": [[0, 100, 1000]]}')
    printed = succeed(
        *("compare", "--run", folder / "timed", "--run", imported, "--resamples", 200),
        *("--odd-spec", folder / "odd.json", "--output", folder / "compare.json"),
    )
    return folder / "compare.json", printed


def test_the_page_draws_its_pictures_and_keeps_text_as_text(comparison, tmp_path):
    succeed("report", "--compare", comparison[0], "--output", tmp_path / "r.html", "--worst", 3)
    text = rendered_text(tmp_path / "r.html", min_pictures=4 + 4 * 3)
    assert "999999" not in text
    for expected in (
        f"Worst routes of {SHOWN}",
        "<img src=x> | *big*",
        "median extra cost over the best route: ",
        "Extra cost against time",
        "unmeasured",
        "Where the two differ most",
        "1 to 25 of 60",
        "not at the goal",
        "elev_std [0, 100)",
    ):
        assert expected in text


def test_markdown_keeps_text_as_text(comparison, tmp_path):
    succeed("report", "--compare", comparison[0], "--output", tmp_path / "r.md")
    text = (tmp_path / "r.md").read_text(encoding="utf-8")
    assert (
        r"| metric | better | &lt;script&gt;alert(1)&lt;/script&gt; a\|b \[bold\]c \$\\x\$" in text
    )
    assert r"&lt;img src=x&gt; \| \*big\*" in text
    assert "<" not in text
    assert "succeeded 58, illegal route 2" in text
    assert all(title in text for title in ("## Results", "### Other contrasts", "## Strata"))


def test_the_terminal_keeps_text_as_text(comparison):
    assert SHOWN + r"\x1b[2J" in comparison[1]
    assert "\x1b" not in comparison[1]
    assert comparison[1].count("\nVerdict: ") == 0


def test_the_terminal_gives_the_checks_before_the_protocol(comparison):
    assert 0 < comparison[1].index("\ncheck ") < comparison[1].index("\nPASSAGE's protocol:\n")


def test_the_format_overrides_the_suffix(comparison, tmp_path):
    succeed("report", "--compare", comparison[0], "--output", tmp_path / "r.md", "--format", "json")
    assert read_json(tmp_path / "r.md") == read_json(comparison[0])


def test_one_run_has_a_report_too(exact_run, tmp_path):
    succeed("report", "--run", exact_run, "--output", tmp_path / "r.html")
    assert "Every route is optimal" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_another_kind_of_file_is_named(exact_run, tmp_path):
    scores = exact_run / "seed-none/metrics.json"
    message = refusal("report", "--compare", scores, "--output", tmp_path / "r.md")
    assert "not a passage-eval/comparison file" in message


def test_a_damaged_comparison_never_gives_a_traceback(comparison, tmp_path):
    codes = set()
    stored = read_json(comparison[0])
    for planner in stored["planners"]:
        del planner["worst"][1:]  # or most of the damage would fall on pictures
    stored["pairs"][0]["changes"] = []
    for damaged in damaged_copies(json.dumps(stored).encode(), 150):
        (tmp_path / "c.json").write_bytes(damaged)
        codes.add(
            cli("report", "--compare", tmp_path / "c.json", "--output", tmp_path / "r.md").code
        )
    assert codes == {0, 2}


@pytest.mark.parametrize(("format", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_figures_are_saved_as_vectors(comparison, tmp_path, format, start):
    saving = ("--figures", tmp_path / "figures", "--figure-format", format, "--worst", 0)
    succeed("report", "--compare", comparison[0], "--output", tmp_path / "r.md", *saving)
    files = {path.stem: path.read_bytes() for path in (tmp_path / "figures").glob(f"*.{format}")}
    assert files.keys() >= {"extra-cost", "cost-and-time", "failures", "pair-1-checks"}
    assert all(content.startswith(start) for content in files.values())


def test_the_suffix_of_another_format_is_refused(comparison, tmp_path):
    report = ("report", "--compare", comparison[0], "--output")
    assert "cannot be written as .pdf" in refusal(*report, tmp_path / "r.PDF")
    assert not list(tmp_path.iterdir())
    for name in ("r.txt", "r", "r.v2"):
        succeed(*report, tmp_path / name)
        assert (tmp_path / name).read_text(encoding="utf-8").startswith("# passage-eval")


def test_the_csv_file_and_the_side_by_side_pictures_hold_each_planners_own_result(
    comparison, tmp_path, task_folder
):
    saving = ("--output", tmp_path / "r.md", "--cases", tmp_path / "cases.csv")
    succeed("report", "--compare", comparison[0], *saving)
    with (tmp_path / "cases.csv").open(encoding="utf-8") as file:
        rows = {row["sample_id"]: row for row in csv.DictReader(file)}
    run = comparison[0].parent / "imported/run/seed-none"
    stored = load_per_sample_npz(run / "per_sample.npz")
    assert [row["scripted.status"] for row in rows.values()] == ["oom"] + ["ok"] * 59
    assert [row["scripted.regret"] for row in rows.values()] == [
        "",
        *map(str, stored["regret"][1:]),
    ]
    changes = read_json(comparison[0])["pairs"][0]["changes"]
    statuses = {int(a["sample_id"]): (a["status"], b["status"]) for a, b in changes[:3]}
    assert statuses == {0: ("ok", "oom"), 1: ("invalid_path", "ok"), 2: ("invalid_path", "ok")}
    routes = optimal_routes(task_folder)
    assert all(b["route"] == detoured(routes[int(b["sample_id"])])["path"] for _, b in changes)
