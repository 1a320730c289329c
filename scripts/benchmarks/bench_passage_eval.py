"""passage-eval: exact A* beside its peers, the six-metric verdict, and building scenes."""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from timeit import timeit

import bench_passage_eval_workflow
import dijkstra3d
import numpy as np
import pyastar2d
from measure import DATA, REPOSITORY, bounded, print_table, seconds
from scipy.ndimage import gaussian_filter, zoom
from scipy.sparse.csgraph import dijkstra
from skimage.graph import MCP_Geometric

import passage_eval
from passage_eval.records import GraphSpec, PlanRequest
from passage_eval.scoring import route_cost

sys.path.append(str(REPOSITORY))
from tests.passage_eval.graph_oracle import graph_of
from tests.passage_eval.real_maps import DEMS, filled_heights, random_query

DEM_FOLDER = DATA / "passage-eval" / "dem"
QUERIES = {256: 60, 1024: 8}
SLOPE_LIMIT = 30
PLANNER = passage_eval.CanonicalAStarPlanner()

Job = Callable[[], object]


def terrain(sample: Path) -> tuple[list[np.ndarray], str]:
    if DEM_FOLDER.is_dir():
        return [
            filled_heights(DEM_FOLDER / name) for name in DEMS
        ], "four real elevation maps, with their gaps filled"
    return [
        zoom(filled_heights(sample).astype(float), 3)
    ], "the sample elevation map, enlarged three times"


def with_rules(
    query: PlanRequest, model: str = "elevation", rough: bool = False, **rules: object
) -> PlanRequest:
    """Friction comes in patches of five classes, from 0.8 to 4, as land cover does."""
    graph, friction = GraphSpec.for_objective(model, **rules), None
    if rough:
        field = gaussian_filter(np.random.default_rng(0).normal(size=query.elevation.shape), 4)
        classes = np.digitize(field, np.quantile(field, [0.2, 0.4, 0.6, 0.8]))
        friction = np.array([0.8, 1, 1.6, 2.5, 4])[classes]
    objective = {"cost_model": model, "cost_weight": graph.cost_weight}
    return replace(query, graph=graph, friction=friction, **objective)


def solvable_queries(
    dems: Sequence[np.ndarray], side: int, rules: dict[str, object]
) -> Iterator[PlanRequest]:
    rng = np.random.default_rng(0)
    for heights in cycle([heights for heights in dems if min(heights.shape) >= side]):
        query = with_rules(random_query(rng, heights, side, "elevation", 62.4), **rules)
        if PLANNER.plan(query).status == "ok":
            yield query


def best_of_five(job: Job) -> float:
    """In CPU time, since a busy machine interrupts a slow peer more often than a quick search."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < 0.03:
        times.append(timeit(job, number=1, timer=time.process_time))
    return min(times)


def scipy_job(query: PlanRequest) -> Job:
    start = np.ravel_multi_index(query.start, query.elevation.shape)
    graph, ours = graph_of(query), route_cost(PLANNER.plan(query).path, query)

    def job() -> None:
        optimum = dijkstra(graph, indices=start).reshape(query.elevation.shape)[query.goal]
        assert abs(ours - optimum) <= 1e-9 * optimum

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


def dijkstra3d_job(query: PlanRequest) -> Job:
    rates = np.asfortranarray(entry_rates(query), np.float32)
    ends = query.start, query.goal
    return partial(dijkstra3d.dijkstra, rates, *ends, bidirectional=True, connectivity=8)


SCIPY = "scipy Dijkstra", scipy_job
EVERY_RULE = {"model": "tobler", "moves": "16", "max_slope_degrees": SLOPE_LIMIT, "rough": True}
SEARCHES = [
    ("elevation", {}, *SCIPY, 8),
    ("slope_uphill", {"model": "slope_uphill"}, *SCIPY, 8),
    ("energy", {"model": "energy"}, *SCIPY, 8),
    ("tobler", {"model": "tobler"}, *SCIPY, 8),
    ("elevation, no corner cutting", {"moves": "8-strict"}, *SCIPY, 8),
    ("elevation, 16 moves", {"moves": "16"}, *SCIPY, 8),
    (f"elevation, slope up to {SLOPE_LIMIT}°", {"max_slope_degrees": SLOPE_LIMIT}, *SCIPY, 8),
    ("elevation, friction", {"rough": True}, *SCIPY, 8),
    ("tobler, 16 moves, slope limit, friction", EVERY_RULE, *SCIPY, 5),
    ("elevation", {}, "scikit-image MCP_Geometric", scikit_image_job, 6),
    ("elevation", {}, "dijkstra3d, bidirectional (inexact)", dijkstra3d_job, 3),
    ("elevation", {}, "pyastar2d (inexact)", pyastar2d_job, 1.5),
]


def search_rows(dems: Sequence[np.ndarray], side: int) -> list[tuple[object, ...]]:
    rows = []
    for graph, rules, peer, peer_job, least in SEARCHES:
        times = [
            (best_of_five(partial(PLANNER.plan, query)), best_of_five(peer_job(query)))
            for query in islice(solvable_queries(dems, side, rules), QUERIES[side])
        ]
        ours, theirs = 1000 * np.mean(times, axis=0)
        ratio = bounded(f"A* against {peer}, {side}², {graph}", theirs / ours, at_least=least)
        rows.append((f"{side}²", graph, peer, f"{ours:.2f}", f"{theirs:.1f}", f"{ratio:.1f}x"))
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


def build_seconds(dem: Path, n_samples: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        build = partial(passage_eval.build_dataset, dem, folder)
        return seconds(lambda: build(resolution=256, n_samples=n_samples))


def growth_row(what: str, small: float, large: float) -> tuple[object, ...]:
    title = f"{what}: time for ten times as many tasks"
    return title, f"{bounded(title, large / small, at_most=12):.1f}x"


def main() -> None:
    warnings.filterwarnings("ignore", ".* upsampled")
    with tempfile.TemporaryDirectory() as folder:
        sample = passage_eval.write_sample_dem(Path(folder, "sample.tif"))
        dems, source = terrain(sample)
        build_seconds(sample, 2)
        short, long = build_seconds(sample, 40), build_seconds(sample, 400)
    print(
        f"Our exact A* (`CanonicalAStarPlanner.plan`) solved {QUERIES[256]} random tasks of 256² "
        f"cells and {QUERIES[1024]} of 1024², after its code was compiled. The terrain was cut "
        f"from {source}. Obstacles are drawn as `build` draws them, and friction is generated. "
        "Each task ran up to five times, until 30 ms had passed, and the table gives the mean of "
        "the tasks' best CPU times. The peers' graphs and cost grids are made beforehand. "
        "scipy's Dijkstra searches the whole of the same graph, and each of our costs is checked "
        "against it. The other peers take one cost per cell, so their routes can differ from ours."
        "\n"
    )
    print_table(
        ("Grid", "Cost model and rules", "Peer", "Ours, ms", "Peer, ms", "Speed-up"),
        [row for side in QUERIES for row in search_rows(dems, side)],
    )
    print(
        "The verdict covers six metrics over 3 seeds and 100 blocks of generated results, with "
        "10,000 draws and 10,000 swaps. Scenes are built one at a time from the sample map.\n"
    )
    few, many = verdict_seconds(4_000), verdict_seconds(40_000)
    print_table(
        ("Job", "Measured"),
        [
            ("Verdict on 40,000 tasks", f"{bounded('Verdict, s', many, at_most=60):.1f} s"),
            growth_row("Verdict", few, many),
            ("Building a 256² scene with its six references", f"{long / 0.4:.1f} ms"),
            growth_row("Building", short, long),
        ],
    )
    bench_passage_eval_workflow.main()


if __name__ == "__main__":
    main()
