"""passage-eval: exact A* beside its peers, the six-metric verdict, and building scenes."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle

import bench_passage_eval_workflow
import numpy as np
import pyastar2d
from measure import DATA, REPOSITORY, best_seconds, met, print_table, seconds
from scipy.sparse.csgraph import dijkstra
from skimage.graph import MCP_Geometric

import passage_eval
from passage_eval.records import DEFAULT_WEIGHTS, PlanRequest
from passage_eval.scoring import route_cost

sys.path.append(str(REPOSITORY))
from tests.passage_eval.graph_oracle import graph_of
from tests.passage_eval.real_maps import DEMS, filled_heights, random_query

DEM_FOLDER = DATA / "passage-eval" / "dem"
QUERIES = {256: 60, 1024: 8}
REPEATS = {256: 3, 1024: 2}
PLANNER = passage_eval.CanonicalAStarPlanner()

Job = Callable[[], object]


def solvable_queries(dems: Sequence[np.ndarray], side: int) -> list[PlanRequest]:
    rng, queries = np.random.default_rng(0), []
    large_enough = cycle([heights for heights in dems if min(heights.shape) >= side])
    while len(queries) < QUERIES[side]:
        query = random_query(rng, next(large_enough), side, "elevation", 62.4)
        if PLANNER.plan(query).status == "ok":
            queries.append(query)
    return queries


def scipy_job(query: PlanRequest) -> Job:
    start = np.ravel_multi_index(query.start, query.elevation.shape)
    job = partial(dijkstra, graph_of(query), indices=start)
    optimum = job().reshape(query.elevation.shape)[query.goal]
    np.testing.assert_allclose(route_cost(PLANNER.plan(query).path, query), optimum, rtol=1e-9)
    return job


def entry_rates(query: PlanRequest) -> np.ndarray:
    heights = query.elevation
    rates = 1 + query.cost_weight * (heights - heights.min()) / np.ptp(heights)
    return np.where(query.obstacles, np.inf, rates)


def scikit_image_job(query: PlanRequest) -> Job:
    search = MCP_Geometric(entry_rates(query))
    return lambda: (search.find_costs([query.start], [query.goal]), search.traceback(query.goal))


def pyastar2d_job(query: PlanRequest) -> Job:
    rates = entry_rates(query).astype(np.float32)
    return partial(pyastar2d.astar_path, rates, query.start, query.goal, allow_diagonal=True)


PEERS = [
    ("scipy Dijkstra", scipy_job, "elevation", 8),
    ("scipy Dijkstra", scipy_job, "slope_uphill", 8),
    ("scipy Dijkstra", scipy_job, "energy", 8),
    ("scikit-image MCP_Geometric", scikit_image_job, "elevation", 6),
    ("pyastar2d (inexact)", pyastar2d_job, "elevation", 1.5),
]


def search_rows(dems: Sequence[np.ndarray], side: int) -> list[tuple[object, ...]]:
    queries, rows = solvable_queries(dems, side), []
    for name, peer_job, model, target in PEERS:
        objective = {"cost_model": model, "cost_weight": DEFAULT_WEIGHTS[model], "graph": None}
        times = [
            best_seconds(partial(PLANNER.plan, query), peer_job(query), repeats=REPEATS[side])
            for query in (replace(each, **objective) for each in queries)
        ]
        ours, theirs = 1000 * np.mean(times, axis=0)
        ratio = theirs / ours
        aim = met(ratio >= 20) if peer_job is scipy_job else "-"
        figures = f"{ours:.2f}", f"{theirs:.1f}", f"{ratio:.1f}x"
        rows.append((f"{side}²", model, name, *figures, f"≥ {target}x", met(ratio >= target), aim))
    return rows


def verdict_seconds(n_tasks: int) -> float:
    rng = np.random.default_rng(0)

    def results() -> dict[str, np.ndarray]:
        valid = rng.random(n_tasks) > 0.02
        regret, assd, h95 = np.where(valid, rng.lognormal(size=(3, n_tasks)), 999999)
        flags = {"success": valid, "valid_path": valid, "obstacle_violation": ~valid}
        return {"task_id": np.arange(n_tasks), "regret": regret, "assd": assd, "h95": h95, **flags}

    a, b = ({seed: results() for seed in passage_eval.DEFAULT_SEEDS} for _ in "ab")
    blocks = rng.integers(0, 100, n_tasks)
    return seconds(
        lambda: passage_eval.compare_primary_metrics(
            a,
            b,
            blocks=blocks,
            p_values=passage_eval.block_randomization_p_values(a, b, blocks=blocks),
            paired_test=passage_eval.SWAP_TEST,
            test_assumptions=passage_eval.SWAP_TEST_ASSUMPTIONS,
        )
    )


def build_seconds(n_samples: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        build = partial(passage_eval.build_dataset, DEM_FOLDER / DEMS[0], folder)
        return seconds(lambda: build(resolution=256, n_samples=n_samples))


def growth_row(what: str, small: float, large: float) -> tuple[object, ...]:
    return (
        f"{what}: time at ten times the cases",
        f"{large / small:.1f}x",
        "≤ 12x",
        met(large <= 12 * small),
    )


def main() -> None:
    print(
        f"`CanonicalAStarPlanner.plan`, warm, on {QUERIES[256]} random queries at 256² and "
        f"{QUERIES[1024]} at 1024², on crops of real DEMs with voids filled and obstacles drawn as "
        "`build` draws them. Times are means of each query's best; the peers' graphs and cost "
        "grids are made beforehand, and every cost is checked against scipy's.\n"
    )
    dems = [filled_heights(DEM_FOLDER / name) for name in DEMS]
    print_table(
        (
            "Grid",
            "Objective",
            "Peer",
            "Ours, ms",
            "Peer, ms",
            "Speed-up",
            "Target",
            "Met",
            "20x aim",
        ),
        [row for side in QUERIES for row in search_rows(dems, side)],
    )

    print(
        "The verdict is six metrics over 3 seeds and 100 blocks of generated results, with 10,000 "
        "draws and 10,000 swaps. Scenes are built serially from Big Tujunga.\n"
    )
    few, many = verdict_seconds(4_000), verdict_seconds(40_000)
    build_seconds(2)
    short, long = build_seconds(40), build_seconds(400)
    print_table(
        ("Job", "Measured", "Target", "Met"),
        [
            ("Verdict on 40,000 tasks", f"{many:.1f} s", "≤ 60 s", met(many <= 60)),
            growth_row("Verdict", few, many),
            ("Building a 256² scene with its six references", f"{long / 0.4:.1f} ms", "-", "-"),
            growth_row("Building", short, long),
        ],
    )
    bench_passage_eval_workflow.main()


if __name__ == "__main__":
    main()
