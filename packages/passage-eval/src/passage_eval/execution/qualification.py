"""Opening a spec's tasks, and confirming that every reference is legal and optimal."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from evalcore.storage import canonical_hash, fingerprint_arrays
from passage_eval.errors import InputError
from passage_eval.execution.manifests import evaluator_hash
from passage_eval.io.dataset import Cohort, open_cohort, scene_fingerprint
from passage_eval.io.folders import cache_file
from passage_eval.parallel import SILENT, Observer, is_remote, map_ordered
from passage_eval.records import Cells, Scene
from passage_eval.records.grids import NEIGHBOURS
from passage_eval.records.moves import KNIGHTS_MOVES
from passage_eval.records.runs import Qualification, QualifiedTask
from passage_eval.records.spec import INDEPENDENT_REFERENCE, RunSpec, SpecFile
from passage_eval.scoring import check_route, route_cost

_REASONS_SHOWN = 5

_Batch = tuple[Iterable[Scene], list[QualifiedTask | None]]
_REMOTE_BATCH = 8
_MOVES = NEIGHBOURS + KNIGHTS_MOVES


class Unqualified(InputError):
    """A reference is not legal, or not optimal."""


def qualify(
    source: SpecFile,
    cohort: Cohort,
    executor: Executor | None = None,
    observer: Observer = SILENT,
) -> Qualification:
    """Read and hash every task, and search those that no earlier run has confirmed."""
    spec, cache = source.spec, _cache_file(source, cohort)
    known = _cached_tasks(cache)
    work = (
        (scenes, [known.get(cohort.sample_ids[task]) for task in tasks])
        for tasks, scenes in batches(cohort, range(len(cohort)), executor)
    )
    results: list[QualifiedTask | str] = []
    for batch in map_ordered(executor, partial(_qualify_batch, spec), work):
        results += batch
        observer.progress("qualifying references", len(results), len(cohort))
    if reasons := [result for result in results if isinstance(result, str)]:
        raise InputError(_refusal(source, reasons, len(results)))

    qualification = _freeze(spec, [task for task in results if isinstance(task, QualifiedTask)])
    if any(known.get(task.sample_id) != task for task in qualification.tasks):
        with suppress(OSError):  # a cache that cannot be written only costs time
            qualification.write(cache)
    return qualification


def _qualify_batch(spec: RunSpec, batch: _Batch) -> list[QualifiedTask | str]:
    results: list[QualifiedTask | str] = []
    independent = spec.reference_policy == INDEPENDENT_REFERENCE
    for scene, known in zip(*batch, strict=True):
        hashes = scene_fingerprint(scene), label_hash(scene)
        if known is not None and (known.input_hash, known.label_hash) == hashes:
            results.append(known)
            continue
        try:
            cost, expansions, moves = confirm_reference(
                scene, independent, spec.reference_max_expansions
            )
            results.append(QualifiedTask(scene.sample_id, *hashes, cost, expansions, moves))
        except Unqualified as reason:
            results.append(f"sample {scene.sample_id}: {reason}")
    return results


def confirm_reference(
    scene: Scene, independent: bool = False, max_expansions: int | None = None
) -> tuple[float, int, str | None]:
    """The exact search's cost and expansions, and its route if that is to be the reference."""
    from passage_eval.search import solve  # late: a cached cohort never loads the kernel

    stored_cost = math.nan if independent else _stored_cost(scene)
    solution = solve(scene, max_expansions=max_expansions)
    if solution.status == "censored":
        raise Unqualified(
            f"the exact search needs more than reference_max_expansions "
            f"({max_expansions}); raise it, or set it to null"
        )
    if solution.status == "no_path":
        raise Unqualified("no route leads from the start to the goal")
    if independent:
        return solution.cost, solution.expansions, as_moves(solution.path)
    if not scene.graph.same_cost(solution.cost, stored_cost):
        raise Unqualified(
            f"the stored route costs {stored_cost:.12g}, but the optimum is {solution.cost:.12g}; "
            "was it made under another corner rule?"
        )
    return solution.cost, solution.expansions, None


def _stored_cost(scene: Scene) -> float:
    check = check_route(scene.oracle_path, scene)
    if check.cells is None or not check.valid:
        raise Unqualified(f"the stored reference is not legal: {check.problem}")
    cost = route_cost(check.cells, scene)
    if not scene.graph.same_cost(cost, scene.oracle_cost):
        raise Unqualified(
            f"the stored cost is {scene.oracle_cost:.12g}, but the stored route costs {cost:.12g}"
        )
    return cost


def _freeze(spec: RunSpec, tasks: list[QualifiedTask]) -> Qualification:
    independent = spec.reference_policy == INDEPENDENT_REFERENCE
    references = [
        spec.reference_policy,
        spec.reference_cohort_id if independent else None,
        _digest(f"{task.input_hash} {task.moves or task.label_hash}" for task in tasks),
    ]
    return Qualification(
        provenance=Qualification.stamp(
            reference_policy=spec.reference_policy,
            reference_max_expansions=spec.reference_max_expansions,
        ),
        dataset_hash=_digest(task.input_hash for task in tasks),
        reference_identity=canonical_hash(references),
        tasks=tasks,
    )


def _digest(items: Iterable[str]) -> str:
    """Sorted, so that the same tasks in another order are the same cohort."""
    return canonical_hash(sorted(items))


def _refusal(source: SpecFile, reasons: list[str], total: int) -> str:
    hidden = len(reasons) - _REASONS_SHOWN
    shown = reasons[:_REASONS_SHOWN] + [f"and {hidden} more"] * (hidden > 0)
    return (
        f"{source.name}: {len(reasons)} of {total} references do not qualify: {' | '.join(shown)}"
    )


def _cache_file(source: SpecFile, cohort: Cohort) -> Path:
    spec = source.spec
    key = [
        evaluator_hash(),
        [str(source.dataset_path and source.dataset_path.resolve()), spec.dataset_revision],
        [spec.resolution, cohort.split, spec.task_variant, cohort.graph.identity(), len(cohort)],
        [spec.reference_policy, spec.reference_max_expansions],
    ]
    return cache_file(canonical_hash(key))


def _cached_tasks(cache: Path) -> dict[str, QualifiedTask]:
    try:
        return {task.sample_id: task for task in Qualification.read(cache).tasks}
    except (OSError, InputError):
        return {}


def spec_cohort(spec: RunSpec, dataset_path: Path | None) -> Cohort:
    """The cohort, with its references left for qualification to judge."""
    return open_cohort(
        resolution=spec.resolution,
        cost_model=spec.cost_model,
        cost_weight=spec.cost_weight,
        split=spec.split,
        task_variant=spec.task_variant,
        n_samples=spec.n_samples,
        dataset_path=dataset_path,
        dataset_repo=spec.dataset_repo,
        dataset_revision=spec.dataset_revision,
        block_rule=spec.block_rule,
        stored_references=spec.reference_policy != INDEPENDENT_REFERENCE,
        check_references=False,
    )


def batches(
    cohort: Cohort, tasks: Sequence[int], executor: Executor | None
) -> Iterator[tuple[Sequence[int], Iterable[Scene]]]:
    """Tasks with their scenes: one at a time here, or a few for another process to read."""
    if is_remote(executor):
        for first in range(0, len(tasks), _REMOTE_BATCH):
            batch = tasks[first : first + _REMOTE_BATCH]
            yield batch, cohort.select(batch)
    elif tasks:
        for task, scene in zip(tasks, cohort.select(tasks), strict=True):
            yield [task], [scene]


def label_hash(scene: Scene) -> str:
    return fingerprint_arrays([scene.oracle_path, np.float64(scene.oracle_cost)])


def as_moves(route: Cells) -> str:
    """A connected route as one hex digit per step.

    >>> as_moves(np.array([[0, 0], [1, 1], [1, 2]]))
    '74'
    """
    return "".join(f"{_MOVES.index(tuple(step)):x}" for step in np.diff(route, axis=0).tolist())


def with_qualified_reference(scene: Scene, task: QualifiedTask) -> Scene:
    """The scene with the route against which geometry is measured."""
    if task.moves is None:
        return scene
    steps = [scene.start, *(_MOVES[int(move, 16)] for move in task.moves)]
    return replace(scene, oracle_path=np.cumsum(steps, axis=0))
