"""Loading a whole cohort into memory."""

import os

from passage_eval.contracts import Scene
from passage_eval.io.cohort import open_cohort

__all__ = ["load_val_scenes"]


def load_val_scenes(
    *,
    resolution: int = 256,
    cost_model: str = "elevation",
    cost_weight: float | None = None,
    split: str = "val",
    n_samples: int | None = None,
    task_variant: str = "obstacles",
    dataset_path: str | os.PathLike[str] | None = None,
    dataset_repo: str | None = None,
    dataset_revision: str | None = None,
) -> list[Scene]:
    """The first `n_samples` scenes of a split, or all of them, as a list.

    A scene takes 21 bytes a cell, 1.4 MB at 256²; `open_cohort` streams the same scenes.
    """
    cohort = open_cohort(
        resolution=resolution,
        cost_model=cost_model,
        cost_weight=cost_weight,
        split=split,
        n_samples=n_samples,
        task_variant=task_variant,
        dataset_path=dataset_path,
        dataset_repo=dataset_repo,
        dataset_revision=dataset_revision,
    )
    return list(cohort)
