"""Whether two runs may be compared, and how their seeds pair up."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from passage_eval.comparison.scored_run import ScoredRun, ScoredSeed
from passage_eval.errors import InputError
from passage_eval.runs.records import OTHER_HARDWARE

SeedPairs = list[tuple[ScoredSeed, ScoredSeed]]


def check_comparable(a: ScoredRun, b: ScoredRun, *, identical_limits: bool = False) -> None:
    """Raise `InputError`, naming the difference, unless both met the same tasks on equal terms."""
    if difference := next(_differences(a, b, identical_limits), None):
        raise InputError(f"{a.folder} and {b.folder} cannot be compared: {difference}")


def pair_seeds(a: ScoredRun, b: ScoredRun) -> SeedPairs:
    """Like seed with like; a run with one result meets every seed of the other."""
    if len(a.seeds) == 1 or len(b.seeds) == 1:
        return [(ours, theirs) for ours in a.seeds for theirs in b.seeds]
    ours, theirs = ([seed.manifest.seed for seed in run.seeds] for run in (a, b))
    if ours != theirs:
        raise InputError(
            f"{a.folder} and {b.folder} cannot be compared: "
            f"their seeds differ ({ours} against {theirs})"
        )
    return list(zip(a.seeds, b.seeds, strict=True))


def latency_obstacle(a: ScoredRun, b: ScoredRun) -> str | None:
    """Why the two runs' latencies say nothing about each other, if they do not."""
    ours, theirs = a.latency, b.latency
    if ours is None or theirs is None:
        return "it is unmeasured"
    if ours.label != theirs.label:
        return f"one was {ours.label}, and the other {theirs.label}"
    if ours.parallel:
        return "it was measured in parallel, so it depends on what else was running"
    moved = any(OTHER_HARDWARE in seed.manifest.notes for seed in (*a.seeds, *b.seeds))
    if moved or ours.hardware != theirs.hardware:
        return "it was measured on different hardware"
    return None


def _differences(a: ScoredRun, b: ScoredRun, identical_limits: bool) -> Iterator[str]:
    ours, theirs = _terms(a), _terms(b)
    for name in ours:
        if ours[name] != theirs[name]:
            yield f"their {name} differs ({ours[name]} against {theirs[name]})"
    if not np.array_equal(a.sample_ids, b.sample_ids):
        shared = len(np.intersect1d(a.sample_ids, b.sample_ids))
        counts = f"{len(a.sample_ids)} and {len(b.sample_ids)}, with {shared} ids in common"
        yield f"their tasks differ ({counts})"
    if a.manifest.dataset_hash != b.manifest.dataset_hash:
        yield "their tasks have the same ids, but other terrain, obstacles or endpoints"
    if a.manifest.reference_identity != b.manifest.reference_identity:
        yield "their references differ"
    if not np.array_equal(a.block_ids, b.block_ids):
        yield "their tasks lie in different geographic blocks"
    passes = a.manifest.spec.passes, b.manifest.spec.passes
    if latency_obstacle(a, b) is None and passes[0] != passes[1]:
        yield f"their timing profiles differ (passes {passes[0]} against {passes[1]})"
    if identical_limits and a.manifest.spec.limits() != b.manifest.spec.limits():
        yield f"their budgets differ ({a.manifest.spec.budget} against {b.manifest.spec.budget})"


def _terms(run: ScoredRun) -> dict[str, Any]:
    spec = run.manifest.spec
    return {
        "metric contract": run.seeds[0].score.metric_contract,
        "series": run.manifest.series,
        "resolution": spec.resolution,
        "task_variant": spec.task_variant,
        **run.manifest.graph.to_dict(),
        "reference_policy": spec.reference_policy,
    }
