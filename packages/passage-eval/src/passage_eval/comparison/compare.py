"""Summarising each of a list of scored runs, and comparing every pair."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import chain, combinations, product

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import Ranking
from evalcore.stats import FEW_UNITS, MAX_SYSTEMS, estimate, rank_systems
from passage_eval.comparison.cases import changed_routes, list_cases, worst_routes
from passage_eval.comparison.checks import UNGATED, GateRule
from passage_eval.comparison.records import CohortSummary, Comparison, PlannerSummary
from passage_eval.comparison.resampling import Resampling
from passage_eval.comparison.runs import ScoredRun, check_comparable, pair_seeds
from passage_eval.comparison.strata import StrataSpec, stratify
from passage_eval.comparison.verdict import judge_pair
from passage_eval.errors import InputError
from passage_eval.pooling.tally import FailureCounts
from passage_eval.records import Floats
from passage_eval.scoring import CENSOR_FACTOR
from passage_eval.scoring.metrics import PRIMARY
from passage_eval.scoring.regret import FAILURES_FROM

_LARGEST_BLOCK_SHARE = 0.1


def compare_runs(
    runs: Sequence[ScoredRun],
    resampling: Resampling,
    *,
    strata: StrataSpec | None = None,
    identical_limits: bool = False,
    rule: GateRule = UNGATED,
) -> Comparison:
    """Summarise each run and judge each pair. A single run gives only its summary."""
    for a, b in combinations(runs, 2):
        check_comparable(a, b, identical_limits=identical_limits)
        pair_seeds(a, b)
    named = dict(zip(_distinct_names(runs), runs, strict=True))
    planners = [summarise(run, name, resampling.confidence, strata) for name, run in named.items()]
    pairs = [
        judge_pair(named[a], named[b], (a, b), resampling, rule) for a, b in combinations(named, 2)
    ]
    if len(runs) == 2:
        pairs = [replace(pairs[0], changes=changed_routes(*runs))]
    warnings = [*run_warnings(named), *_intervals_among_failures(planners)]
    if len(runs) > 2:
        warnings.append(
            "Holm's correction covers the six metrics of a pair, not the number of pairs; "
            "`table` corrects for those."
        )
    seedless = [
        f"{name}: it has no training seed, so its single result is compared with each seed of "
        "another planner."
        for name, run in named.items()
        if run.manifest.seed is None
    ]
    return Comparison(
        provenance=Comparison.stamp(**asdict(resampling), strata=strata),
        confidence=resampling.confidence,
        cohort=_cohort(runs[0]),
        planners=planners,
        pairs=pairs,
        notes=warnings + seedless,
        passed=not any(check.failures for pair in pairs for check in pair.checks),
        warnings=warnings,
        cases=list_cases(runs),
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
    manifest, blocks, graph = run.manifest, run.blocks, run.manifest.graph
    vehicle = [
        {"8": "", "8-strict": "no corner cutting", "16": "16 moves"}[graph.moves],
        f"slopes up to {graph.max_slope_degrees:g} degrees" if graph.max_slope_degrees else "",
        "friction" * manifest.has_friction,
    ]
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
        vehicle=", ".join(filter(None, vehicle)),
    )


def _cohort_notes(runs: Sequence[ScoredRun]) -> list[str]:
    notes = []
    blocks = runs[0].blocks
    if blocks is None:
        notes.append(
            "Some tasks have no block, so there are no intervals, and every check is undecided."
        )
    elif blocks.count < 2:
        notes.append(
            "All tasks lie in one block, so there are no intervals, and every check is undecided."
        )
    elif blocks.count < FEW_UNITS:
        notes.append(
            f"There are only {blocks.count} blocks; with fewer than {FEW_UNITS}, "
            "the intervals of PASSAGE's protocol tend to be too narrow."
        )
    elif (share := np.bincount(blocks.index).max() / len(blocks.index)) > _LARGEST_BLOCK_SHARE:
        notes.append(f"One block holds {share:.0%} of the tasks, and weighs on every interval.")
    return notes


def _run_notes(name: str, run: ScoredRun) -> list[str]:
    notes = []
    if run.manifest.seed is not None and len(run.seeds) == 1:
        notes.append(
            f"only seed {run.manifest.seed} is used, so the verdict covers only that checkpoint"
        )
    if any(_is_blended(seed.tasks["regret"]) for seed in run.seeds):
        notes.append(
            "a percentile of extra cost falls between a route and a failure, "
            "so its size means nothing; read the success rate"
        )
    control = run.manifest.spec.component_control
    if control and control.variant == "oracle_diagnostic":
        notes.append("it is an oracle diagnostic, not a deployable planner")
    notes += dict.fromkeys(note for seed in run.seeds for note in seed.score.notes)
    return [f"{name}: {note}." for note in notes]


def _is_blended(regret: Floats) -> bool:
    below, above = (np.quantile(regret, [0.5, 0.9], method=way) for way in ("lower", "higher"))
    return bool(((below < above) & (above == CENSOR_FACTOR - 1)).any())


def _intervals_among_failures(planners: Sequence[PlannerSummary]) -> Iterator[str]:
    for planner, metric in product(planners, PRIMARY):
        found = planner.metrics[metric.name]
        if (found.value or 0) < FAILURES_FROM <= (found.high or 0):
            yield (
                f"{planner.name}: the interval of its {metric.label} reaches the failed tasks, "
                "so that check can decide little; read the success rate too."
            )


def summarise(
    run: ScoredRun, name: str, confidence: float, strata: StrataSpec | None
) -> PlannerSummary:
    spec, scores = run.manifest.spec, [seed.score for seed in run.seeds]
    differing = sum(score.routes_differing_between_repeats for score in scores)
    return PlannerSummary(
        name=name,
        seeds=[score.seed for score in scores if score.seed is not None],
        procedure_id=run.manifest.procedure_id,
        component_control=spec.component_control.variant if spec.component_control else None,
        budget={key: limit for key, limit in spec.budget.items() if limit is not None},
        metrics={
            metric.name: estimate(run.sample(metric), confidence=confidence)
            for metric in run.metrics
        },
        n_samples=len(run.sample_ids),
        n_path_valid=[int(seed.tasks["valid_path"].sum()) for seed in run.seeds],
        latency=run.latency,
        status_counts=dict(sum((Counter(score.status_counts) for score in scores), Counter())),
        failures=FailureCounts(chain(*(score.failures for score in scores))).most_common(),
        routes_differing_between_repeats=differing if run.manifest.repeats > 1 else None,
        strata=stratify(run, strata) if strata else [],
        worst=worst_routes(run),
    )


def rank_runs(runs: Mapping[str, ScoredRun], confidence: float) -> list[Ranking]:
    """The columns of a paper's table: each primary metric, with seed-aware letters."""
    if len(runs) > MAX_SYSTEMS:
        raise InputError(f"a table takes at most {MAX_SYSTEMS} runs; got {len(runs)}")
    first, *others = runs.values()
    for other in others:
        check_comparable(first, other)
    return [
        rank_systems(
            metric.name,
            {name: run.sample(metric) for name, run in runs.items()},
            higher_is_better=metric.higher_is_better,
            label=metric.label,
            unit=metric.unit,
            is_fraction=metric.unit == "ratio",
            confidence=confidence,
        )
        for metric in PRIMARY
    ]


def run_warnings(runs: Mapping[str, ScoredRun]) -> list[str]:
    """What limits any conclusion from these runs."""
    notes = [note for name, run in runs.items() for note in _run_notes(name, run)]
    return _cohort_notes(list(runs.values())) + notes
