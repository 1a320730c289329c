"""Scenes as training examples, for any framework."""

from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from passage_eval.io.dataset import Cohort
from passage_eval.records import Mask, PlanRequest
from passage_eval.search import cost_to_go, solve

__all__ = ["TrainingDataset", "TrainingExample", "cost_to_go"]


class TrainingExample(TypedDict):
    """One scene's input and targets. It is a plain dict, so data loaders can batch it.

    Attributes:
        input: `(H, W, 3)`, just as a planner with `inference_format: tensor` receives it.
        path_mask: `(H, W)`; 1 on the reference route and 0 elsewhere.
        cost_to_go: `(H, W)`; the optimal cost from each cell to the goal, divided by the
            dataset's `cost_scale`, and infinite where the goal cannot be reached.
        reachable: `(H, W)`; where `cost_to_go` is finite.
    """

    sample_id: str
    input: NDArray[np.float32]
    path_mask: NDArray[np.float32]
    cost_to_go: NDArray[np.float32]
    reachable: Mask


class TrainingDataset:
    """An indexable view of a cohort, which reads and solves one scene at a time.

    PyTorch's `DataLoader` takes it as it is, with or without workers.
    """

    def __init__(self, cohort: Cohort, *, cost_scale: float = 1.0) -> None:
        if not 0 < cost_scale < np.inf:
            raise ValueError(f"cost_scale must be positive; got {cost_scale}")
        self.cohort = cohort
        self.cost_scale = cost_scale

    def __len__(self) -> int:
        return len(self.cohort)

    def __getitem__(self, index: int) -> TrainingExample:
        scene = self.cohort[index]
        path = scene.oracle_path if len(scene.oracle_path) else solve(scene).path
        path_mask = np.zeros(scene.obstacles.shape, dtype=np.float32)
        path_mask[path[:, 0], path[:, 1]] = 1
        remaining = cost_to_go(scene)
        return TrainingExample(
            sample_id=scene.sample_id,
            input=PlanRequest.from_scene(scene).tensor(),
            path_mask=path_mask,
            cost_to_go=(remaining / self.cost_scale).astype(np.float32),
            reachable=np.isfinite(remaining),
        )
