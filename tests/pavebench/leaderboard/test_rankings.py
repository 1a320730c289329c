import re

import pytest

import pavebench
from pavebench.leaderboard.frontiers import ChartPoint, chart_points, frontier
from pavebench.leaderboard.standings import rank
from pavebench.reporting.leaderboards import ranking_table
from tests.pavebench import samples
from tests.pavebench.samples import CLICKED, LOT, box, fleet, polygon, prediction, write_lines

pytestmark = pytest.mark.filterwarnings("ignore::pavebench.InputWarning")
TASKS = [CLICKED, "stall_count"]


def run(folder, name, iou, cost=0.01, track="vlm_polygon", tries=1, extra=(), **declared):
    answers = {CLICKED: polygon(box(4, 2, 4 + 32 * iou, 18)), "stall_count": {"count": 100 * iou}}
    lines = [
        prediction(f"lot{n}", answers[task], task=task, track=track, costUsd=cost)
        for n in range(4)
        for task in TASKS
    ]
    write_lines(folder / f"{name}.jsonl", [*lines * tries, *extra])
    files = {"predictionsPath": f"{name}.jsonl", "scorePath": f"scores/{name}.json"}
    return {"system": name, "track": track, "automation": "full_auto"} | files | declared


def entries_of(folder, *runs):
    manifest = samples.write_dataset(
        folder, fleet(4, gold=polygon(LOT), stallGold={"count": 100}), TASKS
    )
    return pavebench.score_runs(manifest, write_lines(folder / "runs.jsonl", runs))


def systems(ranking):
    return [standing.entry.run.system for standing in ranking.standings]


def test_tracks_are_ranked_apart_and_best_first(tmp_path):
    entries = entries_of(
        tmp_path,
        run(tmp_path, "low", 0.5),
        run(tmp_path, "aided", 1, track="hybrid_production", tasks=[CLICKED]),
        run(tmp_path, "high", 0.75, tries=3),
    )
    rankings = rank(entries)
    assert [(each.kind, each.track, systems(each)) for each in rankings] == [
        ("area", "hybrid_production", ["aided"]),
        ("area", "vlm_polygon", ["high", "low"]),
        ("stalls", "vlm_polygon", ["high", "low"]),
    ]
    assert ranking_table(rankings[1]).columns(["Cases", "mean IoU", "Valid"]).rows[0] == [
        "4 x 3",
        "0.750",
        "12/12",
    ]
    assert rankings[2].standings[0].accuracy == 0.75


def test_repeating_a_good_answer_climbs_no_higher(tmp_path):
    padding = [prediction("lot0", polygon(LOT))] * 100
    entries = entries_of(
        tmp_path, run(tmp_path, "padded", 0.5, extra=padding), run(tmp_path, "plain", 0.75)
    )
    assert entries[0].scores.summary.mean_iou > 0.9
    assert systems(rank(entries)[0]) == ["plain", "padded"]


def test_different_truths_are_ranked_apart(tmp_path):
    entries = entries_of(tmp_path, run(tmp_path, "ours", 0.5, tasks=[CLICKED]))
    elsewhere = samples.scored(tmp_path / "other", [prediction()])
    entries.append(pavebench.Entry(entries[0].run, elsewhere, entries[0].badge))
    with pytest.warns(pavebench.InputWarning, match="rank apart"):
        pavebench.write_leaderboard(entries, tmp_path / "board.md")
    assert len(rank(entries)) == 2


def test_frontiers_leave_out_unknown_costs_oracles_and_opt_outs(tmp_path):
    entries = entries_of(
        tmp_path,
        run(tmp_path, "priced", 0.5),
        run(tmp_path, "unpriced", 0.9, cost=None),
        run(tmp_path, "oracle", 1, automation="oracle"),
        run(tmp_path, "shy", 0.75, frontierExclude=["stall_count"]),
    )
    area, stalls = rank(entries)
    assert [offer.system for offer in chart_points(area, "cost")] == ["shy", "priced"]
    assert chart_points(stalls, "latency") == [
        ChartPoint("unpriced", 0.9, 0.9),
        ChartPoint("priced", 0.9, 0.5),
    ]


def test_a_frontier_keeps_exact_ties_only():
    candidates = [
        ChartPoint("a", 1, 0.8),
        ChartPoint("twin", 1, 0.8),
        ChartPoint("dearer", 2, 0.8),
        ChartPoint("worse", 1, 0.7),
    ]
    assert [offer.system for offer in frontier(candidates)] == ["a", "twin"]


def test_markdown_tables_are_well_formed_and_names_stay_text(tmp_path):
    name = "../a|b <script> [x](y) $\\bad$ 漢\n# h"
    page = tmp_path / "out" / "my board.md"
    pavebench.write_leaderboard(
        entries_of(tmp_path, run(tmp_path, "a", 1, system=name, notes=name)), page
    )
    text = page.read_text(encoding="utf-8")
    assert "<script>" not in text
    assert "\n# h" not in text
    assert "4 distinct reviewed cases, not 20" in text
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1
    charts = re.findall(r"\]\(my%20board(.*\.svg)\)", text)
    assert sorted(f"my board{chart}" for chart in charts) == sorted(
        p.name for p in page.parent.glob("*.svg")
    )
    assert len(charts) == 4


@pytest.mark.parametrize("target", ["b.jsonl", "manifest.jsonl", "runs.jsonl", "scores/a.json"])
def test_a_score_path_may_not_overwrite_another_file_of_the_run(target, tmp_path):
    with pytest.raises(pavebench.InputError, match="line 2: scorePath"):
        entries_of(tmp_path, run(tmp_path, "a", 1), run(tmp_path, "b", 1, scorePath=target))
    assert not (tmp_path / "scores").exists()


def test_a_run_declares_its_own_conventions(tmp_path):
    entry = run(tmp_path, "a", 1, tasks=[CLICKED], conventions={"axisOrder": "yx"})
    write_lines(
        tmp_path / "a.jsonl", [prediction(f"lot{n}", polygon(box(2, 4, 18, 36))) for n in range(4)]
    )
    assert entries_of(tmp_path, entry)[0].scores.summary.mean_iou == 1


def test_a_declaration_moves_no_run_into_another_track(tmp_path):
    aided = run(tmp_path, "aided", 1, track="hybrid_production") | {"track": "vlm_polygon"}
    with pytest.warns(pavebench.InputWarning, match="has predictions of hybrid_production"):
        entries = entries_of(tmp_path, aided, run(tmp_path, "plain", 0.5))
    assert [(each.track, systems(each)) for each in rank(entries)[:2]] == [
        ("hybrid_production", ["aided"]),
        ("vlm_polygon", ["plain"]),
    ]


def test_a_score_file_cannot_replace_a_case(tmp_path):
    with pytest.raises(pavebench.InputError, match="is an input"):
        entries_of(tmp_path, run(tmp_path, "a", 1, scorePath="cases/0/metadata.json"))
