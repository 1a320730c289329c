"""The records that metrics take as input."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.encoding import dump, plain
from robometrics.schemas.arrays import Floats, as_floats, as_number, as_path, non_negative

__all__ = ["AgentState", "EvaluationResult", "MetricResult", "Trajectory"]


@dataclass
class Trajectory:
    """A checked path, accepted wherever an array of points is.

    Attributes:
        points: N points of 2 or 3 coordinates, kept as lists.
        timestamps: One time per point, if known.
    """

    points: list[list[float]]
    timestamps: list[float] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.points = as_path(self.points, "points").tolist()
        if self.timestamps is not None:
            times = as_floats(self.timestamps, "timestamps")
            if times.shape != (len(self.points),):
                raise ValueError(
                    f"need one timestamp for each of {len(self.points)} points; "
                    f"got shape {times.shape}"
                )
            self.timestamps = times.tolist()

    def array(self) -> Floats:
        """The points as a new float64 array."""
        return np.array(self.points, dtype=np.float64)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.points, dtype=dtype)

    def to_dict(self) -> dict[str, Any]:
        """`points`, `timestamps` and `metadata` as JSON values."""
        return {name: plain(value) for name, value in vars(self).items()}

    def to_json(self) -> str:
        """`to_dict()` as one line of JSON."""
        return dump(self.to_dict())


@dataclass
class AgentState:
    """A disc in the plane: position and radius in metres, velocity in m/s, heading in radians."""

    x: float
    y: float
    vx: float = 0.0
    vy: float = 0.0
    heading: float | None = None
    radius: float = 0.0
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("x", "y", "vx", "vy"):
            setattr(self, name, as_number(getattr(self, name), name))
        if self.heading is not None:
            self.heading = as_number(self.heading, "heading")
        self.radius = non_negative(self.radius, "radius")
