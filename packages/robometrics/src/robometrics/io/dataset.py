"""A set of trajectories with their ids and labels, as every dataset reader returns it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError
from robometrics.schemas.arrays import Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Dataset:
    """Trajectories to score, or to score against. Every sequence has one entry per sample.

    Attributes:
        name: What messages call the dataset.
        trajectories: Paths (T×D) or modes (K×T×D): one stacked array, or a list if shapes differ.
        ids: None if samples are known only by position.
        labels: Text by name, such as `scene`, to group or slice by.
        group_by: The label within which samples are not independent, if the format has one.
        valid: Which steps count, where trajectories are padded.
        inputs: Further metric inputs by name, such as `probabilities`.
        times: Each sample's step times, if the file gives them.
        observed: The past that a forecaster may see, in the forecasting formats.
        single: Whether the file held just one trajectory, with no axis of samples.
        columns: For a table, which columns were the id, time, values and labels, and which were
            ignored.
    """

    name: str
    trajectories: Floats | Sequence[Floats]
    ids: Sequence[str] | None = None
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    group_by: str | None = None
    valid: NDArray[Any] | Sequence[NDArray[Any]] | None = None
    inputs: Mapping[str, Any] = field(default_factory=dict)
    times: Sequence[Floats] | None = None
    observed: Floats | None = None
    single: bool = False
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not len(self):
            raise InputError(f"{self.name}: holds no trajectory")
        if self.ids is not None and len(set(self.ids)) < len(self.ids):
            repeated, count = Counter(self.ids).most_common(1)[0]
            raise InputError(f"{self.name}: id {repeated!r} names {count} samples")

    def __len__(self) -> int:
        return len(self.trajectories)


def step_mask(dataset: Dataset, sample: int) -> NDArray[Any]:
    """Which of a sample's steps count: all of them, unless the dataset marks padding."""
    if dataset.valid is None:
        return np.ones(dataset.trajectories[sample].shape[-2], dtype=np.bool_)
    return np.asarray(dataset.valid[sample])
