"""A simulated study, and the bounds that its verdicts and intervals must keep."""

import math
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

STANDARD_ERRORS = 2.6  # by which a simulated figure may miss its bound


@dataclass(frozen=True)
class Bound:
    """A limit on the share of trials in which something holds, or on a median or a mean."""

    what: str  # such as "says worse", "covers the truth" or "median width"
    at_least: float | None = None
    at_most: float | None = None
    of: Literal["share", "median", "mean"] = "share"

    def measure(self, values: np.ndarray) -> float:
        return float(np.median(values) if self.of == "median" else values.mean())

    def holds(self, values: np.ndarray) -> bool:
        side, limit = (1, self.at_most) if self.at_least is None else (-1, self.at_least)
        if self.of == "median":
            excess, deviation = np.mean(~(side * values <= side * limit)) - 0.5, 0.5
        else:
            excess = side * (values.mean() - limit)
            deviation = math.sqrt(limit * (1 - limit)) if self.of == "share" else values.std()
        return bool(excess <= STANDARD_ERRORS * deviation / math.sqrt(len(values)))


@dataclass(frozen=True)
class Scenario:
    """`trial` simulates one study through a package's own comparison: one value per bound."""

    name: str  # in plain words, as the manual prints it
    trial: Callable[[np.random.Generator], Sequence[float]]
    bounds: Sequence[Bound]
    trials: int = 1000
    quick_trials: int = 0  # the tests run this many; 0 leaves the scenario out of them

    def run(self, trials: int) -> list[tuple[Bound, np.ndarray]]:
        rng = np.random.default_rng(zlib.crc32(self.name.encode()))
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            values = np.array([self.trial(rng) for _ in range(trials)], dtype=np.float64)
        return list(zip(self.bounds, values.T, strict=True))
