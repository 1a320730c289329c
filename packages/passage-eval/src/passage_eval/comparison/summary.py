"""One planner's results, pooled over its seeds."""

from collections import Counter
from itertools import chain, zip_longest

from passage_eval.comparison.records import PlannerSummary
from passage_eval.comparison.resampling import Resampling, one_block
from passage_eval.comparison.scored_run import ScoredRun
from passage_eval.comparison.strata import StrataSpec, stratify
from passage_eval.pooling import PRIMARY_METRICS, metric_statistic
from passage_eval.runs import folders
from passage_eval.runs.failures import FailureCounts
from passage_eval.runs.scores import WORST_KEPT, WorstRoute, WorstRoutes


def summarise(
    run: ScoredRun, name: str, resampling: Resampling, strata: StrataSpec | None
) -> PlannerSummary:
    spec, scores = run.manifest.spec, [seed.score for seed in run.seeds]
    blocks = run.blocks or one_block(len(run.sample_ids))
    differing = sum(score.routes_differing_between_repeats for score in scores)
    return PlannerSummary(
        name=name,
        seeds=[score.seed for score in scores if score.seed is not None],
        procedure_id=run.manifest.procedure_id,
        component_control=spec.component_control.variant if spec.component_control else None,
        budget={key: limit for key, limit in spec.budget.items() if limit is not None},
        metrics={
            metric: resampling.estimate(
                [metric_statistic(metric, seed.tasks, blocks) for seed in run.seeds], blocks
            )
            for metric, _, _ in PRIMARY_METRICS
        },
        n_samples=len(run.sample_ids),
        n_path_valid=[int(seed.tasks["valid_path"].sum()) for seed in run.seeds],
        latency=run.latency,
        status_counts=dict(sum((Counter(score.status_counts) for score in scores), Counter())),
        failures=FailureCounts(chain(*(score.failures for score in scores))).most_common(),
        routes_differing_between_repeats=differing if run.manifest.repeats > 1 else None,
        strata=stratify(run, strata) if strata else [],
        worst=_worst_routes(run),
    )


def _worst_routes(run: ScoredRun) -> list[WorstRoute]:
    """Failures and costly legal routes in turn, each task once."""
    routes = chain(
        *(WorstRoutes.read(seed.folder / folders.WORST_ROUTES).routes for seed in run.seeds)
    )
    by_task: dict[str, WorstRoute] = {}
    for route in sorted(routes, key=lambda route: -route.regret):
        by_task.setdefault(route.sample_id, route)
    failed = [route for route in by_task.values() if route.status != "ok"]
    costly = [route for route in by_task.values() if route.status == "ok"]
    return [route for route in chain(*zip_longest(failed, costly)) if route][:WORST_KEPT]
