import json

import pytest

from passage_eval import open_cohort, run_requests, score_run_artifact
from tests.passage_eval.workflow import cli, refusal, succeed, write_spec
from tests.support.mutation import damaged_copies
from tests.support.shared import shared_path

MAP = "type octile\nheight 2\nwidth 4\nmap\n.@GS\n...T\n"
QUERIES = [
    "0\tmaps/my set/{}\t4\t2\t0\t0\t2\t0\t4",
    "0 {} 4 2 1 1 1 1 0",
    "1\t{}\t4\t2\t1\t1\t3\t0\t3.00001",
]


def files(folder, name="a.map", text=MAP, queries=QUERIES):
    (folder / name).write_text(text, newline="\r\n")
    (folder / f"{name}.scen").write_text("version 1\n" + "\n".join(queries).replace("{}", name))
    return [folder / f"{name}.scen", folder / name]


def test_queries_become_scenes_under_the_benchmarks_rule(tmp_path):
    printed = succeed("import-movingai", *files(tmp_path), "--output", tmp_path)
    assert "because the start is the goal: 1." in printed
    assert "a verdict holds only for these maps" in printed
    cohort = open_cohort(resolution=4, split="test", cost_model="distance", dataset_path=tmp_path)
    assert (cohort.blocks, cohort.graph.moves) == (("a.map:0", "a.map:1"), "8-strict")
    assert [(s.start, s.goal, s.oracle_cost) for s in cohort] == [
        ((0, 0), (0, 2), 4),
        ((1, 1), (0, 3), 3),
    ]


@pytest.mark.parametrize(("n_maps", "n_blocks"), [(7, 14), (8, 8)])
def test_eight_maps_are_blocks_themselves(tmp_path, n_maps, n_blocks):
    every = [file for n in range(n_maps) for file in files(tmp_path, f"{n}.map")]
    made = json.loads(succeed("import-movingai", *every, "--output", tmp_path, "--json"))
    assert made["n_blocks"] == n_blocks


@pytest.mark.parametrize(
    ("text", "query", "cause"),
    [
        (
            MAP,
            "0 {} 4 2 0 0 2 0 2.828427",
            "line 2: its length is given as 2.828427, but the shortest route is 4",
        ),
        (MAP, "0 {} 4 2 0 0 2 0 4.0001", "line 2: its length"),
        (
            MAP.replace("...T", ".W.O"),
            QUERIES[0],
            "line 2: its length is given as 4.0, but it has no route",
        ),
        (MAP, "0 {} 4 2 1 0 2 0 1", "line 2: start (0, 1) is blocked"),
        (MAP, "0 {} 2 4 0 0 0 1 1", "line 2: its map has the height and width"),
        (MAP, "0 b.map 4 2 0 0 2 0 4", "b.map, is not among the files"),
        (MAP, "0 {} 4 2 0 0 2 0", "line 2: a query is"),
        (MAP.replace("S", "x"), QUERIES[0], "'x' is no cell"),
        (MAP.replace("height 2", "height 3"), QUERIES[0], "does not have 3 rows"),
    ],
)
def test_a_fault_is_named_and_leaves_nothing(tmp_path, text, query, cause):
    given = files(tmp_path, text=text, queries=[query])
    assert cause in refusal("import-movingai", *given, "--output", tmp_path)
    assert not list(tmp_path.rglob("*.parquet"))


def test_damaged_files_give_a_message_or_scenes(tmp_path):
    codes = set()
    for which in (0, 1):
        given = files(tmp_path)
        for damaged in damaged_copies(given[which].read_bytes(), 40):
            given[which].write_bytes(damaged)
            codes.add(cli("import-movingai", *given, "--output", tmp_path).code)
    assert codes == {0, 2}


def test_the_published_set_runs_with_zero_regret(tmp_path):
    folder = shared_path("data/passage-eval/movingai")
    version, *queries = (folder / "maze512-32-9.map.scen").read_text().splitlines()
    (tmp_path / "some.scen").write_text("\n".join([version, *queries[::400]]))
    given = [*folder.glob("*.map"), folder / "arena.map.scen", tmp_path / "some.scen"]
    succeed("import-movingai", *given, "--output", tmp_path / "data")
    planner = {"inference": "passage_eval.baselines:AStarPlanner", "inference_kwargs": {}}
    tasks = {"resolution": 512, "cost_model": "distance", "n_samples": None}
    run_requests(write_spec(tmp_path, tmp_path / "data", **planner, **tasks), tmp_path / "run")
    metrics = score_run_artifact(tmp_path / "run")[None]["metrics"]
    assert (metrics["n_path_valid"], metrics["cost_regret_mean"]) == (181, 0)
