"""The runs task by task: every task's values, and the routes that differ most."""

from collections.abc import Collection, Sequence
from itertools import chain, zip_longest

import numpy as np
from msgspec.structs import replace

from passage_eval.comparison.records import Cases
from passage_eval.comparison.runs import ScoredRun, ScoredSeed
from passage_eval.io import folders
from passage_eval.io.request_log import saved_requests
from passage_eval.pooling.tally import drawable
from passage_eval.records.runs import WORST_KEPT, WorstRoute, WorstRoutes

_CHANGES_DRAWN = 4


def list_cases(runs: Sequence[ScoredRun]) -> Cases:
    return Cases(
        sample_id=runs[0].sample_ids.tolist(),
        block=runs[0].block_ids.tolist(),
        planners=[_columns(run) for run in runs],
    )


def _columns(run: ScoredRun) -> dict[str, list[str | float | None]]:
    statuses = np.array([seed.tasks["status"] for seed in run.seeds])
    solved = statuses == "ok"
    values = {
        metric.column: [seed.tasks[metric.column] for seed in run.seeds]
        for metric in run.metrics
        if not metric.is_rate
    }
    if run.latency:
        values["latency_ms"] = [np.median(seed.latency_ms, axis=1) for seed in run.seeds]
    first_failure = statuses[solved.argmin(axis=0), np.arange(solved.shape[1])]
    return {"status": first_failure.tolist()} | {
        name: np.ma.masked_where(~solved | np.isnan(each), each).mean(axis=0).tolist()
        for name, each in values.items()
    }


def worst_routes(run: ScoredRun) -> list[WorstRoute]:
    """Failures and costly legal routes in turn, each task once."""
    routes = _kept_routes(run).values()
    failed = [route for route in routes if route.status != "ok"]
    costly = [route for route in routes if route.status == "ok"]
    return [route for route in chain(*zip_longest(failed, costly)) if route][:WORST_KEPT]


def _kept_routes(run: ScoredRun) -> dict[str, WorstRoute]:
    routes = chain(
        *(WorstRoutes.read(seed.folder / folders.WORST_ROUTES).routes for seed in run.seeds)
    )
    by_task: dict[str, WorstRoute] = {}
    for route in sorted(routes, key=lambda route: -route.regret):
        by_task.setdefault(route.sample_id, route)
    return by_task


def changed_routes(a: ScoredRun, b: ScoredRun) -> list[tuple[WorstRoute, WorstRoute]]:
    """Both routes where regret differs most, among the tasks whose terrain either run keeps."""
    kept = _kept_routes(a) | _kept_routes(b)
    regret_a, regret_b = (np.mean([s.tasks["regret"] for s in run.seeds], axis=0) for run in (a, b))
    gaps = np.abs(regret_a - regret_b)
    ranked = [a.sample_ids[task] for task in np.argsort(-gaps, kind="stable") if gaps[task]]
    chosen = [kept[sample_id] for sample_id in ranked if sample_id in kept][:_CHANGES_DRAWN]
    ours, theirs = (_routes_on(run, chosen) for run in (a, b))
    return [(ours[each.sample_id], theirs[each.sample_id]) for each in chosen]


def _routes_on(run: ScoredRun, pictures: Collection[WorstRoute]) -> dict[str, WorstRoute]:
    """The run's own route in each picture, from the seed that the picture shows if it has it."""
    seeds: dict[int | None, ScoredSeed] = {seed.manifest.seed: seed for seed in run.seeds}
    found = {}
    for seed in run.seeds:
        wanted = {p.sample_id: p for p in pictures if seeds.get(p.seed, run.seeds[0]) is seed}
        for record, route in saved_requests(seed.folder) if wanted else ():
            if record.sample_id in wanted and record.repeat_index == seed.tasks["repeat_index"][0]:
                task = np.searchsorted(run.sample_ids, record.sample_id)
                found[record.sample_id] = replace(
                    wanted[record.sample_id],
                    seed=seed.manifest.seed,
                    status=record.status,
                    reason=record.reason,
                    regret=float(seed.tasks["regret"][task]),
                    route=drawable(route),
                )
    return found
