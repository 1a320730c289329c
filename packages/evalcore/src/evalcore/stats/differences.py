"""Tests of a worsening. Each gives p(x), the two-sided p-value of "the true worsening is x"."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from evalcore.stats._arguments import Floats
from evalcore.stats.intervals import Ends, student_quantile
from evalcore.stats.samples import Spread, combined

_BETS = np.array([[0.2], [0.35], [0.5], [0.65], [0.8]])


@dataclass(frozen=True)
class DifferenceTest(ABC):
    method: ClassVar[str]
    worsening: float

    @abstractmethod
    def p(self, x: float) -> float: ...

    @abstractmethod
    def scaled(self, factor: float) -> Self:
        """The test that `factor` times as many units would give, with the same spread."""

    def interval(self, alpha: float, limit: float) -> Ends:
        """The values of x within ±`limit` whose p-value is above `alpha`."""
        return self._end(alpha, -limit), self._end(alpha, limit)

    def _end(self, alpha: float, outside: float) -> float:
        inside = self.worsening
        for _ in range(50):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if self.p(middle) > alpha else (inside, middle)
        return outside


@dataclass(frozen=True)
class Student(DifferenceTest):
    """Student's test on a sum of independent variances.

    More units do not shrink `of_seeds`, the variation between trainings.
    """

    method = "student_t"
    of_units: tuple[Spread, ...]
    of_seeds: tuple[Spread, ...] = ()

    @property
    def error(self) -> float:
        return math.sqrt(combined(self.of_units + self.of_seeds).variance)

    @property
    def df(self) -> float:
        return combined(self.of_units + self.of_seeds).df

    def p(self, x: float) -> float:
        from scipy.special import stdtr

        return 2 * float(stdtr(self.df, -abs(self.worsening - x) / self.error))

    def scaled(self, factor: float) -> Self:
        return replace(
            self, of_units=tuple(Spread(v / factor, df * factor) for v, df in self.of_units)
        )

    def interval(self, alpha: float, limit: float) -> Ends:
        half = self.error * student_quantile(self.df, alpha / 2)
        return max(self.worsening - half, -limit), min(self.worsening + half, limit)


@dataclass(frozen=True)
class Tango(DifferenceTest):
    """Tango's score test of paired rates. `won` is the share of pairs that the candidate won."""

    method = "tango"
    won: float
    pairs: float

    def p(self, x: float) -> float:
        lost = self.worsening + self.won
        b = -lost - self.won + (2 - self.worsening) * x
        likeliest_won = (math.sqrt(max(b * b + 8 * self.won * x * (1 - x), 0)) - b) / 4
        return _normal_p(self.worsening - x, (2 * likeliest_won + x * (1 - x)) / self.pairs)

    def scaled(self, factor: float) -> Self:
        return replace(self, pairs=self.pairs * factor)


@dataclass(frozen=True)
class MiettinenNurminen(DifferenceTest):
    """The score test of two unpaired rates: `first_rate`, and that rate less the worsening."""

    method = "miettinen_nurminen"
    first_rate: float
    trials: tuple[float, float]

    def p(self, x: float) -> float:
        first, (n1, n2) = self._likeliest_first_rate(x), self.trials
        variance = first * (1 - first) / n1 + (first - x) * (1 - first + x) / n2
        return _normal_p(self.worsening - x, variance * (n1 + n2) / (n1 + n2 - 1))

    def scaled(self, factor: float) -> Self:
        return replace(self, trials=(self.trials[0] * factor, self.trials[1] * factor))

    def _likeliest_first_rate(self, x: float) -> float:
        """The likelihood's slope is a cubic in the rate, whose middle root is the maximum."""
        first, second = self.first_rate, self.first_rate - self.worsening
        ratio = self.trials[1] / self.trials[0]
        b = -(1 + ratio + first + ratio * second + x * (ratio + 2)) / (1 + ratio)
        c = (x * x + x * (2 * first + ratio + 1) + first + ratio * second) / (1 + ratio)
        d = -first * x * (1 + x) / (1 + ratio)
        radius = math.sqrt(max(b * b / 9 - c / 3, 0))
        cosine = (b**3 / 27 - b * c / 6 + d / 2) / radius**3 if radius else 0.0
        root = 2 * radius * math.cos((math.pi + math.acos(min(max(cosine, -1), 1))) / 3) - b / 3
        return min(max(root, x, 0), 1 + x, 1)


@dataclass(frozen=True)
class Sequential(DifferenceTest):
    """A test by betting, which stays valid however often it is read as pairs come in.

    `steps` are the pairs' distinct worsenings, `counts` says how often each occurred, and `width`
    is that of the metric's range.
    """

    method = "sequential"
    steps: Floats
    counts: Floats
    width: float

    def p(self, x: float) -> float:
        if abs(x) >= self.width:
            return float(x == self.worsening)
        side = 1 if x <= self.worsening else -1  # a bet on the other side cannot gain
        odds = (self.width + side * self.steps) / (self.width + side * x)
        log_capitals = (np.log(1 - _BETS + _BETS * odds) * self.counts).sum(axis=1)
        log_mean = float(np.logaddexp.reduce(log_capitals)) - math.log(len(_BETS))
        return math.exp(min(0.0, math.log(2) - log_mean))

    def scaled(self, factor: float) -> Self:
        return replace(self, counts=self.counts * factor)


def _normal_p(gap: float, variance: float) -> float:
    return math.erfc(abs(gap) / math.sqrt(2 * variance)) if variance > 0 else float(gap == 0)
