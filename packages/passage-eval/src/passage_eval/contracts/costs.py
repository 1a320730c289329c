"""The cost models, reduced to one formula."""

import math
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from passage_eval.contracts.grids import Floats

if TYPE_CHECKING:
    from passage_eval.contracts.graph import GraphSpec

DEFAULT_WEIGHTS = {
    "elevation": 62.4,
    "slope_uphill": 8886.2,
    "energy": 1125.3,
    "distance": 0.0,
    "absolute_elevation": None,
}
"""Each cost model's released weight. `absolute_elevation` has none, so it must be given one."""


def canonical_cost_model(name: str) -> str:
    """The model's own name: `slope` is an alias of `slope_uphill`."""
    model = "slope_uphill" if name == "slope" else name
    if not isinstance(model, str) or model not in DEFAULT_WEIGHTS:
        raise ValueError(f"unknown cost_model {name!r}; use one of {', '.join(DEFAULT_WEIGHTS)}")
    return model


class EdgeCosts(NamedTuple):
    """The coefficients that a cost model takes on one grid.

    A move of `d` metres that gains `up` metres and ends at height `z` costs
    `d (1 + per_height |z − datum| + per_slope up) + per_climb up`.
    """

    cell_size: float
    datum: float = 0.0
    per_height: float = 0.0
    per_slope: float = 0.0
    per_climb: float = 0.0

    @classmethod
    def on(cls, elevation: Floats, graph: "GraphSpec") -> Self:
        """Scale the model by the whole grid's heights, blocked cells included."""
        size, weight = graph.pixel_size_m, graph.cost_weight
        low, high = float(elevation.min()), float(elevation.max())
        if not math.isfinite(high - low):  # a planner may have edited its request
            raise ValueError("elevation must be finite metres")
        if graph.cost_model in ("energy", "distance"):
            return cls(size, per_climb=weight if graph.cost_model == "energy" else 0.0)
        if graph.cost_model == "absolute_elevation":
            return cls(size, per_height=_ratio(weight, max(abs(low), abs(high))))
        if graph.cost_model == "elevation":
            return cls(size, datum=low, per_height=_ratio(weight, high - low))
        return cls(size, per_slope=_ratio(weight, high - low))

    def of_moves(self, origin: Floats, destination: Floats, steps: Floats | float) -> Floats:
        """The cost of moves between heights, each `steps` cells long: 1 or √2."""
        up = np.maximum(destination - origin, 0.0)
        rate = 1.0 + self.per_height * np.abs(destination - self.datum) + self.per_slope * up
        return np.asarray(steps * self.cell_size * rate + self.per_climb * up)


def _ratio(weight: float, extent: float) -> float:
    # An extent this small is flat ground, and dividing by it could overflow.
    return weight / extent if extent > 1e-200 else 0.0
