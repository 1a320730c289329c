"""The one definition of a move: which cells it crosses, when it is legal and what it costs.

`move_cost` and `is_too_steep` take arrays or single numbers alike. The judge and the decoders call
them on arrays, and the search compiles them. numba does not notice an edit here, so delete the
search's cache (`search/__pycache__`) after one.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from itertools import compress
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from passage_eval.records.graph import GraphSpec, restricts_moves
from passage_eval.records.grids import NEIGHBOURS, Cell, Cells, Floats, Mask

KNIGHTS_MOVES = ((-2, -1), (-2, 1), (-1, -2), (-1, 2), (1, -2), (1, 2), (2, -1), (2, 1))
_ORIGIN = np.zeros(2, np.int64)
WALKING_PACE, WALKING_STEEPNESS = 0.6, 3.5
"""Tobler's seconds per metre at the best slope, and how fast the time grows with the slope."""


class Ground(Protocol):
    """All that a move depends on. A scene or a request is one."""

    @property
    def elevation(self) -> Floats: ...
    @property
    def obstacles(self) -> Mask: ...
    @property
    def friction(self) -> Floats | None: ...
    @property
    def graph(self) -> GraphSpec: ...


class MoveSet(NamedTuple):
    """K moves in row-major order. Cells are given as rows down and columns across from the origin.

    Attributes:
        middles: `(K, 2, 2)`; the two middle cells of a knight's move, or else the move's own ends.
        guards: The same, but for a diagonal that may cut no corner they are its side cells.
        numbers: Each move's place in `offsets`, by its offset plus 3; −1 where there is no move.
    """

    offsets: Cells
    lengths: Floats
    middles: Cells
    guards: Cells
    numbers: Cells


@cache
def move_set(name: str) -> MoveSet:
    offsets = sorted(NEIGHBOURS + KNIGHTS_MOVES * (name == "16"))
    middles, guards, numbers = [], [], np.full((7, 7), -1)
    for number, (down, across) in enumerate(offsets):
        half = int(down / 2), int(across / 2)
        middles.append([half, (down - half[0], across - half[1])])
        guards.append([(down, 0), (0, across)] if name == "8-strict" else middles[-1])
        numbers[down + 3, across + 3] = number
    steps = np.array(offsets)
    lengths = np.sqrt(np.square(steps).sum(axis=1))
    return MoveSet(steps, lengths, np.array(middles), np.array(guards), numbers)


class EdgeCosts(NamedTuple):
    """The coefficients that a cost model and a slope limit take on one grid.

    Attributes:
        toll: What entering a cell adds, per cell of length and per metre from `datum`.
        max_rise: The most that a move may rise or fall, per cell of length.
    """

    cell_size: float
    datum: float = 0.0
    toll: float = 0.0
    per_slope: float = 0.0
    per_climb: float = 0.0
    walking: bool = False
    max_rise: float = math.inf

    @classmethod
    def on(cls, elevation: Floats, graph: GraphSpec) -> Self:
        """Scale the model by the whole grid's heights, blocked cells included."""
        size, weight, model = graph.pixel_size_m, graph.cost_weight, graph.cost_model
        low, high = float(elevation.min()), float(elevation.max())
        if not math.isfinite(high - low):  # a planner may have edited its request
            raise ValueError("elevation must be finite metres")
        extent = max(abs(low), abs(high)) if model == "absolute_elevation" else high - low
        # An extent this small is flat ground, and dividing by it could overflow.
        scaled = weight / extent if extent > 1e-200 else 0.0
        limit = graph.max_slope_degrees
        return cls(
            size,
            datum=low if model == "elevation" else 0.0,
            toll=size * scaled if model in ("elevation", "absolute_elevation") else 0.0,
            per_slope=scaled if model == "slope_uphill" else 0.0,
            per_climb=weight if model == "energy" else 0.0,
            walking=model == "tobler",
            max_rise=size * math.tan(math.radians(limit)) * (1 + 1e-9) if limit else math.inf,
        )


def move_cost(costs: EdgeCosts, length: Any, left: Any, entered: Any) -> Any:
    """The cost, before friction, of a move `length` cells long between two heights."""
    metres, rise = length * costs.cell_size, entered - left
    if costs.walking:
        steepness = np.minimum(np.abs(rise / metres + 0.05), 3.0)
        return WALKING_PACE * metres * np.exp(WALKING_STEEPNESS * steepness)
    toll = np.abs(costs.toll * (entered - costs.datum))
    climb = 0.5 * (rise + np.abs(rise))  # the rise, or exactly 0 downhill
    return length * (costs.cell_size + toll) + (metres * costs.per_slope + costs.per_climb) * climb


def is_too_steep(
    costs: EdgeCosts, length: Any, left: Any, entered: Any, first: Any, second: Any
) -> Any:
    """Whether either half of a move is too steep. They meet at the mean of its middle heights."""
    limit = length * costs.max_rise
    before, after = (first - left) + (second - left), (entered - first) + (entered - second)
    return (np.abs(before) > limit) | (np.abs(after) > limit)


def mean_friction(left: Any, entered: Any, first: Any, second: Any) -> Any:
    return 0.25 * ((left + entered) + (first + second))


class Steps:
    """Moves between cells of the grid: their costs, legal or not, and the rules that they break.

    `values(grid, shift)` gives a grid's values at one shift from every origin.
    """

    def __init__(
        self,
        ground: Ground,
        model: EdgeCosts,
        numbers: Cells | int,
        values: Callable[[NDArray[Any], Cells], NDArray[Any]],
    ) -> None:
        self._ground, self._model, self._numbers, self._values = ground, model, numbers, values
        self._moves = moves = move_set(ground.graph.moves)
        self._length, self._offset = moves.lengths[numbers], moves.offsets[numbers]

    @property
    def costs(self) -> Floats:
        costs: Floats = move_cost(self._model, self._length, *self._ends(self._ground.elevation))
        if self._ground.friction is not None:
            costs *= mean_friction(*self._crossed(self._ground.friction))
        return costs

    @property
    def blocked(self) -> Mask:
        """Whether either end is blocked."""
        return np.asarray(np.logical_or(*self._ends(self._ground.obstacles)))

    @property
    def clipping(self) -> Mask:
        """Whether both ends are free, but a side cell or middle cell that has to be is not."""
        first, second = self._pair(self._ground.obstacles, self._moves.guards)
        return np.asarray((first | second) & ~self.blocked)

    @property
    def steep(self) -> Mask:
        heights = self._crossed(self._ground.elevation)
        return np.asarray(is_too_steep(self._model, self._length, *heights))

    @property
    def legal_costs(self) -> Floats:
        return np.where(self.blocked | self.clipping | self.steep, np.inf, self.costs)

    def _ends(self, grid: NDArray[Any]) -> list[NDArray[Any]]:
        return [self._values(grid, shift) for shift in (_ORIGIN, self._offset)]

    def _pair(self, grid: NDArray[Any], cells: Cells) -> list[NDArray[Any]]:
        return [self._values(grid, cells[self._numbers, side]) for side in (0, 1)]

    def _crossed(self, grid: NDArray[Any]) -> list[NDArray[Any]]:
        return self._ends(grid) + self._pair(grid, self._moves.middles)


def steps_from(ground: Ground, origins: Cells, numbers: Cells | int) -> Steps:
    """The numbered move from each origin. Every destination must be on the grid."""

    def values(grid: NDArray[Any], shift: Cells) -> NDArray[Any]:
        cells = origins + shift
        return np.asarray(grid[cells[:, 0], cells[:, 1]])

    return Steps(ground, EdgeCosts.on(ground.elevation, ground.graph), numbers, values)


def move_costs(ground: Ground) -> tuple[Cells, Floats]:
    """The K offsets, and each move's cost from each cell; infinite where it is not legal."""
    offsets, shape = move_set(ground.graph.moves).offsets, ground.elevation.shape
    table = np.full((len(offsets), *shape), np.inf)
    costs = EdgeCosts.on(ground.elevation, ground.graph)
    for number, offset in enumerate(offsets):
        values = partial(_shifted, np.maximum(-offset, 0), np.maximum(shape - abs(offset), 0))
        values(table[number], _ORIGIN)[:] = Steps(ground, costs, number, values).legal_costs
    return offsets.copy(), table


def legal_moves(ground: Ground) -> NDArray[np.bool_]:
    """`(K, H, W)`; which moves are legal. It is empty if every move to a free cell is."""
    if not restricts_moves(ground.graph):
        return np.empty((0, 0, 0), np.bool_)
    return np.isfinite(move_costs(ground)[1])


def neighbour_finder(ground: Ground) -> Callable[[Cell], list[Cell]]:
    """A function from a free cell to those that one legal move reaches, in row-major order."""
    offsets, legal = move_set(ground.graph.moves).offsets.tolist(), legal_moves(ground)
    obstacles, (rows, cols) = ground.obstacles, ground.obstacles.shape

    def neighbours(cell: Cell) -> list[Cell]:
        row, col = cell
        return [
            (r, c)
            for down, across in (compress(offsets, legal[:, row, col]) if legal.size else offsets)
            if 0 <= (r := row + down) < rows
            and 0 <= (c := col + across) < cols
            and not obstacles[r, c]
        ]

    return neighbours


def _shifted(corner: Cells, size: Cells, grid: NDArray[Any], shift: Cells) -> NDArray[Any]:
    top, left = corner + shift
    return grid[top : top + size[0], left : left + size[1]]
