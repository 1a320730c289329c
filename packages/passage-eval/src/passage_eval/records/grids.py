"""Height grids, masks and cells in the types that scoring uses, and their form as a tensor."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from passage_eval.limits import MAX_FRICTION, MAX_HEIGHT_M, MAX_SIDE, MIN_FRICTION

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Cells = NDArray[np.int64]
Cell = tuple[int, int]

NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
"""The eight moves, in row-major order."""

_NUMBERS = (int, float, np.integer, np.floating)

NODATA_MARKERS = (-9999.0, -32767.0, -32768.0, -99999.0, 32767.0, 65535.0)
Tensor = NDArray[np.float32]

CALIBRATION = (-430.0, 8767.0)
"""The heights in metres that channel 0 stores as 0 and as 1."""

BACKGROUND, START, GOAL = -1.0, 0.0, 1.0


def as_plane(values: ArrayLike, name: str) -> NDArray[Any]:
    """A two-dimensional array of numbers; a single band, `(1, H, W)`, is unwrapped."""
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked cells; fill them, and block them if they are voids")
    plane = np.asarray(values)
    if plane.ndim == 3 and len(plane) == 1:
        plane = plane[0]
    if plane.ndim != 2 or not plane.size or plane.dtype.kind not in "biuf":
        raise ValueError(
            f"{name} must be numbers of shape (rows, cols); got {plane.dtype} {plane.shape}"
        )
    if max(plane.shape) > MAX_SIDE:
        raise ValueError(f"{name} has shape {plane.shape}; the limit is {MAX_SIDE} a side")
    return plane


def as_heights(elevation: ArrayLike) -> Floats:
    """Finite float64 metres in row-major order, copied only if need be."""
    heights = np.ascontiguousarray(as_plane(elevation, "elevation"), dtype=np.float64)
    for extreme in (float(heights.min()), float(heights.max())):
        if not abs(extreme) <= MAX_HEIGHT_M or extreme in NODATA_MARKERS:
            raise ValueError(
                f"elevation must be finite metres, but holds {extreme:g}, which marks nodata; "
                "fill such cells, and block them if they cannot be crossed"
            )
    return heights


def as_obstacles(
    obstacles: ArrayLike | None, shape: tuple[int, ...], name: str = "obstacles"
) -> Mask:
    """True where blocked, from booleans, 0/1 or 0/255. None blocks nothing."""
    if obstacles is None:
        return np.zeros(shape, dtype=np.bool_)
    plane = as_plane(obstacles, name)
    if plane.shape != shape:
        raise ValueError(f"the shape of {name} is {plane.shape}, but the grid's is {shape}")
    blocked = np.ascontiguousarray(plane, dtype=np.bool_)
    if plane.dtype != np.bool_ and not any((plane[blocked] == on).all() for on in (1, 255)):
        raise ValueError(f"{name} must be booleans, 0/1 or 0/255; apply a threshold first")
    return blocked


def as_friction(friction: ArrayLike | None, shape: tuple[int, ...]) -> Floats | None:
    """One positive float64 per cell, copied only if need be."""
    if friction is None:
        return None
    plane = np.ascontiguousarray(as_plane(friction, "friction"), dtype=np.float64)
    if plane.shape != shape:
        raise ValueError(f"the shape of friction is {plane.shape}, but the grid's is {shape}")
    for extreme in (float(plane.min()), float(plane.max())):
        if not MIN_FRICTION <= extreme <= MAX_FRICTION:
            raise ValueError(
                f"friction must be above 0, from {MIN_FRICTION:g} to {MAX_FRICTION:g}, but holds "
                f"{extreme:g}; block a cell that cannot be crossed"
            )
    return plane


def as_free_cell(cell: Any, name: str, obstacles: Mask) -> Cell:
    """A whole-numbered `(row, col)` that lies on the grid and is not blocked."""
    pair = np.asarray(cell)
    if pair.shape != (2,) or pair.dtype.kind not in "iuf":
        raise ValueError(f"{name} must be a (row, col) pair of numbers; got {cell!r}")
    row, col = pair.tolist()
    if not (0 <= row < obstacles.shape[0] and 0 <= col < obstacles.shape[1]):
        raise ValueError(f"{name} {(row, col)} is outside the grid of shape {obstacles.shape}")
    if row % 1 or col % 1:
        raise ValueError(f"{name} {(row, col)} is not a whole cell")
    if obstacles[int(row), int(col)]:
        raise ValueError(f"{name} {(row, col)} is blocked")
    return int(row), int(col)


def as_endpoints(start: Any, goal: Any, obstacles: Mask) -> tuple[Cell, Cell]:
    """Two distinct free cells."""
    first, last = as_free_cell(start, "start", obstacles), as_free_cell(goal, "goal", obstacles)
    if first == last:
        raise ValueError(f"start and goal must differ; both are {first}")
    return first, last


def is_amount(value: Any) -> bool:
    """Whether `value` is a finite number that is not negative. A boolean is no number."""
    is_number = isinstance(value, _NUMBERS) and not isinstance(value, bool)
    return is_number and bool(0 <= value < math.inf)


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
