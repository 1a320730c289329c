"""Summarising each of a list of scored runs, and comparing every pair."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain, combinations, zip_longest

import numpy as np

from evalcore.stats import FEW_UNITS
from passage_eval.comparison.records import CohortSummary, Comparison, PlannerSummary
from passage_eval.comparison.resampling import Resampling, one_block
from passage_eval.comparison.runs import ScoredRun, check_comparable, pair_seeds
from passage_eval.comparison.strata import StrataSpec, stratify
from passage_eval.comparison.verdict import judge_pair
from passage_eval.io import folders
from passage_eval.pooling.tally import FailureCounts
from passage_eval.pooling.totals import metric_statistic
from passage_eval.records import Floats
from passage_eval.records.runs import WORST_KEPT, WorstRoute, WorstRoutes
from passage_eval.scoring import CENSOR_FACTOR

_LARGEST_BLOCK_SHARE = 0.1


def compare_runs(
    runs: Sequence[ScoredRun],
    resampling: Resampling,
    *,
    strata: StrataSpec | None = None,
    identical_limits: bool = False,
) -> Comparison:
    """Summarise each run and judge each pair. A single run gives only its summary."""
    for a, b in combinations(runs, 2):
        check_comparable(a, b, identical_limits=identical_limits)
        pair_seeds(a, b)
    named = list(zip(_distinct_names(runs), runs, strict=True))
    return Comparison(
        provenance=Comparison.stamp(**asdict(resampling), strata=strata),
        confidence=resampling.confidence,
        cohort=_cohort(runs[0]),
        planners=[summarise(run, name, resampling, strata) for name, run in named],
        pairs=[
            judge_pair(a, b, (name_a, name_b), resampling)
            for (name_a, a), (name_b, b) in combinations(named, 2)
        ],
        notes=_cohort_notes(runs) + [note for name, run in named for note in _run_notes(name, run)],
    )


def _distinct_names(runs: Sequence[ScoredRun]) -> list[str]:
    """Method names; where they repeat, with the folder's name, and failing that a number."""
    names = [run.manifest.spec.title for run in runs]
    for suffixes in ([run.folder.resolve().name for run in runs], range(1, len(runs) + 1)):
        uses = Counter(names)
        names = [
            f"{name} ({suffix})" if uses[name] > 1 else name
            for name, suffix in zip(names, suffixes, strict=True)
        ]
    return names


def _cohort(run: ScoredRun) -> CohortSummary:
    manifest, blocks = run.manifest, run.blocks
    return CohortSummary(
        n_tasks=len(run.sample_ids),
        n_blocks=blocks.count if blocks else None,
        resolution=manifest.spec.resolution,
        split=manifest.spec.split,
        task_variant=manifest.spec.task_variant,
        cost_model=manifest.graph.cost_model,
        cost_weight=manifest.graph.cost_weight,
        dataset_hash=manifest.dataset_hash,
        reference_identity=manifest.reference_identity,
        metric_contract=run.seeds[0].score.metric_contract,
    )


def _cohort_notes(runs: Sequence[ScoredRun]) -> list[str]:
    notes = []
    blocks = runs[0].blocks
    if blocks is None:
        notes.append(
            "Some tasks have no location, so blocks are unknown and there are no intervals."
        )
    elif blocks.count < 2:
        notes.append("All tasks lie in one block, so there are no intervals.")
    elif blocks.count < FEW_UNITS:
        notes.append(
            f"There are only {blocks.count} blocks; with fewer than {FEW_UNITS}, "
            "intervals tend to be too narrow."
        )
    elif (share := np.bincount(blocks.index).max() / len(blocks.index)) > _LARGEST_BLOCK_SHARE:
        notes.append(f"One block holds {share:.0%} of the tasks, and weighs on every interval.")
    if len(runs) > 2:
        notes.append("Holm's correction covers the six metrics of a pair, not the number of pairs.")
    return notes


def _run_notes(name: str, run: ScoredRun) -> list[str]:
    notes = []
    if run.manifest.seed is None:
        notes.append("it has no training seed; its one result stands for every seed")
    elif len(run.seeds) == 1:
        notes.append(f"only seed {run.manifest.seed} is used, so training variation is not seen")
    if any(_is_blended(seed.tasks["regret"]) for seed in run.seeds):
        notes.append(
            "a regret quantile falls between a route and a failure (999999), "
            "so its size means nothing; read success_rate"
        )
    control = run.manifest.spec.component_control
    if control and control.variant == "oracle_diagnostic":
        notes.append("it is an oracle diagnostic, not a deployable planner")
    notes += dict.fromkeys(note for seed in run.seeds for note in seed.score.notes)
    return [f"{name}: {note}." for note in notes]


def _is_blended(regret: Floats) -> bool:
    below, above = (np.quantile(regret, [0.5, 0.9], method=way) for way in ("lower", "higher"))
    return bool(((below < above) & (above == CENSOR_FACTOR - 1)).any())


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
            metric.name: resampling.estimate(
                [metric_statistic(metric, seed.tasks, blocks) for seed in run.seeds], blocks
            )
            for metric in run.metrics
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
