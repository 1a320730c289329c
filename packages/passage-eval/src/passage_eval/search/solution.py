"""What a search may spend, and what it finds."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from passage_eval.records import Cells

FOUND, NO_PATH, CENSORED = 0, 1, 2

_NO_LIMIT = 2**62


class Limits(NamedTuple):
    """A search stops, censored, before an expansion that could pass any of these."""

    expansions: int = _NO_LIMIT
    queue_operations: int = _NO_LIMIT
    live_states: int = _NO_LIMIT

    @classmethod
    def of(cls, **limits: float | None) -> Self:
        """Limits by counter, where None is no limit."""
        given = {name: limit for name, limit in limits.items() if limit is not None}
        return cls(**{name: int(min(limit, _NO_LIMIT)) for name, limit in given.items()})


@dataclass(frozen=True, eq=False)
class Solution:
    """A search's outcome. Unless it is `exact`, the path is empty and the cost infinite.

    Attributes:
        status: `exact`, `no_path`, or `censored` if a limit was reached.
        expansions: How often a cell's neighbours were examined.
        queue_operations: Insertions, moves and removals in the queue.
        live_states: How many cells were given a cost, all of which are held until the end.
    """

    status: str
    path: Cells
    cost: float
    expansions: int
    queue_operations: int
    live_states: int

    @property
    def work(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in Limits._fields}


def as_solution(status: int, path: Cells, cost: float, work: tuple[int, int, int]) -> Solution:
    """A kernel's return values as a record."""
    if status == FOUND:
        return Solution("exact", path, cost, *work)
    name = "censored" if status == CENSORED else "no_path"
    return Solution(name, np.empty((0, 2), np.int64), math.inf, *work)
