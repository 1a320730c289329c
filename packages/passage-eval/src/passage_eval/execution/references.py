"""Identifying a task's stored reference, and keeping a replacement for it as text."""

from dataclasses import replace

import numpy as np

from evalcore.storage import fingerprint_arrays
from passage_eval.contracts import Cells, Scene
from passage_eval.contracts.grids import NEIGHBOURS
from passage_eval.runs.records import QualifiedTask


def label_hash(scene: Scene) -> str:
    return fingerprint_arrays([scene.oracle_path, np.float64(scene.oracle_cost)])


def as_moves(route: Cells) -> str:
    """A connected route as one digit a step.

    >>> as_moves(np.array([[0, 0], [1, 1], [1, 2]]))
    '74'
    """
    return "".join(str(NEIGHBOURS.index(tuple(step))) for step in np.diff(route, axis=0).tolist())


def with_qualified_reference(scene: Scene, task: QualifiedTask) -> Scene:
    """The scene with the route against which geometry is measured."""
    if task.moves is None:
        return scene
    steps = [scene.start, *(NEIGHBOURS[int(move)] for move in task.moves)]
    return replace(scene, oracle_path=np.cumsum(steps, axis=0))
