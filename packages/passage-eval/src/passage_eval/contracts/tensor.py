"""The `(H, W, 3)` float32 form of a task: normalised height, markers and obstacles."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from passage_eval.contracts.grids import Cell, Floats, Mask

Tensor = NDArray[np.float32]

CALIBRATION = (-430.0, 8767.0)
"""The heights in metres that channel 0 stores as 0 and as 1."""

BACKGROUND, START, GOAL = -1.0, 0.0, 1.0


def normalise_heights(metres: ArrayLike, calibration: tuple[float, float] = CALIBRATION) -> Tensor:
    low, high = calibration
    return ((np.asarray(metres, dtype=np.float64) - low) / (high - low)).astype(np.float32)


def decode_heights(channel: Tensor, calibration: tuple[float, float] = CALIBRATION) -> Floats:
    """Metres. The cast comes first, because stored costs were summed over these very values."""
    low, high = calibration
    metres = channel.astype(np.float64)
    metres *= high - low
    metres += low
    return metres


def encode_tensor(
    metres: ArrayLike,
    obstacles: Mask,
    start: Cell,
    goal: Cell,
    calibration: tuple[float, float] = CALIBRATION,
) -> Tensor:
    tensor = np.empty((*obstacles.shape, 3), dtype=np.float32)
    tensor[..., 0] = normalise_heights(metres, calibration)
    tensor[..., 1] = BACKGROUND
    tensor[(*start, 1)], tensor[(*goal, 1)] = START, GOAL
    tensor[..., 2] = obstacles
    return tensor
