"""A spec's tasks, and the batches in which they go to an executor."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path

from passage_eval.contracts import Scene
from passage_eval.io.cohort import Cohort, open_cohort
from passage_eval.parallel import is_remote
from passage_eval.runs.spec import INDEPENDENT_REFERENCE, RunSpec

_REMOTE_BATCH = 8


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
