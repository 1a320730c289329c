"""When moving discs meet, and whether oriented boxes overlap."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robometrics.schemas.arrays import Data, Floats, Mask, as_floats, check_finite, to_floats

_AT_REST = 1e-12
_GRAZE = 1e-9
_TOUCH = 1e-12


def contact_times(x: Floats, y: Floats, vx: Floats, vy: Floats, reach: float) -> Floats:
    """When a point at (x, y), moving at (vx, vy), first comes within `reach` of the origin."""
    squared_speed = vx * vx + vy * vy
    approach = x * vx + y * vy
    # The miss distance comes from a cross product: a discriminant loses head-on hits to rounding.
    sideways = np.square(x * vy - y * vx)
    hits = np.flatnonzero(
        (sideways <= (reach + _GRAZE) ** 2 * squared_speed)
        & (approach <= 0)
        & (squared_speed > _AT_REST)
    )
    squared_speed, approach, sideways = (
        values.ravel()[hits] for values in (squared_speed, approach, sideways)
    )
    half_chord = np.sqrt(np.maximum(reach**2 * squared_speed - sideways, 0.0))
    times = np.full(x.shape, np.inf)
    times.ravel()[hits] = np.maximum((-approach - half_chord) / squared_speed, 0.0)
    times[x * x + y * y <= reach**2] = 0.0
    return times


@dataclass(frozen=True)
class Boxes:
    """One oriented box a step: centres (N, 2), lengths and widths (N, 2), yaws (N,)."""

    centres: Floats
    sizes: Floats
    yaws: Floats

    def at(self, steps: NDArray[np.intp]) -> "Boxes":
        return Boxes(self.centres[steps], self.sizes[steps], self.yaws[steps])


def as_boxes(traj: Data, dims: Data, yaws: Data, owner: str, known: Mask | None = None) -> Boxes:
    """Check one owner's boxes. Dims and yaws may hold anything at steps that are not `known`."""
    centres = as_floats(traj, f"the path of {owner}")
    sizes, angles = to_floats(dims, f"the dims of {owner}"), to_floats(yaws, f"the yaws of {owner}")
    if centres.shape[1:] != (2,):
        raise ValueError(f"the path of {owner} must have shape (N, 2); got {centres.shape}")
    if sizes.shape not in ((2,), centres.shape):
        raise ValueError(f"the dims of {owner} must be a length and a width, or one pair per step")
    if angles.shape != centres.shape[:1]:
        raise ValueError(f"{owner} needs one yaw for each of {len(centres)} steps")
    boxes = Boxes(centres, np.broadcast_to(sizes, centres.shape), angles)
    used = boxes if known is None else boxes.at(np.flatnonzero(known))
    check_finite(used.yaws, f"the yaws of {owner}")
    if (check_finite(used.sizes, f"the dims of {owner}") <= 0).any():
        raise ValueError(f"the dims of {owner} must be positive")
    return boxes


def overlap(a: Boxes, b: Boxes) -> Mask:
    """Whether the boxes of each step overlap or touch."""
    return ~(_separated_along_sides(a, b) | _separated_along_sides(b, a))


def _separated_along_sides(own: Boxes, other: Boxes) -> Mask:
    x, y = (other.centres - own.centres).T
    cos, sin = np.cos(own.yaws), np.sin(own.yaws)
    turn = other.yaws - own.yaws
    parallel, skew = np.abs(np.cos(turn)), np.abs(np.sin(turn))
    (length, width), (other_length, other_width) = own.sizes.T, other.sizes.T
    ahead = (length + other_length * parallel + other_width * skew) / 2
    abreast = (width + other_length * skew + other_width * parallel) / 2
    return np.asarray(
        (np.abs(x * cos + y * sin) > ahead + _TOUCH)
        | (np.abs(y * cos - x * sin) > abreast + _TOUCH)
    )
