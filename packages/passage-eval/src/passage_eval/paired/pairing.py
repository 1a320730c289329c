"""Checks that two planners' results are of the same seeds, tasks and blocks."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats import Units
from passage_eval.pooling import Columns, PerTask, metric_columns

T = TypeVar("T")
BySeed = Mapping[int, T] | Mapping[str, T] | Sequence[T]


def in_seed_order(results: BySeed[T], seeds: Sequence[int], side: str) -> list[T]:
    """One result a seed, from a mapping by seed or a sequence that is already in order."""
    if not seeds or len(set(seeds)) != len(seeds):
        raise ValueError(f"seeds must be one or more distinct numbers; got {list(seeds)}")
    if not isinstance(results, Mapping):
        if len(results) != len(seeds):
            raise ValueError(f"{side} has {len(results)} results, but there are {len(seeds)} seeds")
        return list(results)
    by_name = {str(seed): result for seed, result in results.items()}  # JSON keys are text
    if len(results) != len(seeds) or set(by_name) != set(map(str, seeds)):
        raise ValueError(f"{side} must have exactly the seeds {list(seeds)}; got {list(results)}")
    return [by_name[str(seed)] for seed in seeds]


def block_units(blocks: ArrayLike | None, n_tasks: int) -> Units:
    """The blocks to draw; without any, every task is its own."""
    if blocks is None:
        return Units.each_case("task", n_tasks)
    labels = np.asarray(blocks, dtype=object)
    if labels.shape != (n_tasks,):
        raise ValueError(f"need one block for each of {n_tasks} tasks; got shape {labels.shape}")
    if any(label is None or label == "" or label != label for label in labels):
        raise ValueError("some tasks have no block; a block is never invented for a task")
    units = Units.from_labels("block", labels.tolist())
    if units.count < 2:
        raise ValueError("all tasks lie in one block; a comparison needs at least 2")
    return units


def paired_columns(
    a_by_seed: BySeed[PerTask],
    b_by_seed: BySeed[PerTask],
    blocks: ArrayLike | None,
    seeds: Sequence[int],
) -> tuple[list[tuple[Columns, Columns]], Units]:
    """Each seed's checked arrays for A and for B, and the blocks of their shared tasks."""
    if blocks is None:
        raise ValueError("the tasks' geographic blocks are unknown, so they cannot be compared")
    roster = None
    sides: dict[str, list[Columns]] = {"A": [], "B": []}
    for side, results in (("A", a_by_seed), ("B", b_by_seed)):
        for seed, arrays in zip(seeds, in_seed_order(results, seeds, side), strict=True):
            try:
                sides[side].append(columns := metric_columns(arrays))
                roster = _same_tasks(arrays, len(columns["regret"]), roster)
            except ValueError as error:
                raise ValueError(f"{side}, seed {seed}: {error}") from error
    pairs = list(zip(sides["A"], sides["B"], strict=True))
    return pairs, block_units(blocks, len(pairs[0][0]["regret"]))


def _same_tasks(arrays: PerTask, n_tasks: int, roster: list[str] | None) -> list[str]:
    key = "task_id" if "task_id" in arrays else "sample_id"
    if key not in arrays or np.shape(arrays[key]) != (n_tasks,):
        raise ValueError("task_id must name each task")
    ids: list[str] = np.asarray(arrays[key]).astype(str).tolist()
    if len(set(ids)) != n_tasks:
        raise ValueError("a task occurs twice; if the run has repeats, pick one of them")
    if roster is not None and ids != roster:
        if unshared := set(ids) ^ set(roster):
            raise ValueError(f"{len(unshared)} tasks, such as {min(unshared)}, are not shared")
        raise ValueError("the tasks are in another order than those of A's first seed")
    return ids
