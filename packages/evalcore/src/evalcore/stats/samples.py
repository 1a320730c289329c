"""What one system measured, such as a mean or a pooled score, and its spread over units."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats._arguments import Floats
from evalcore.stats.quantiles import QuantileRule, quantile
from evalcore.stats.units import Statistic, Units

MAX_FOLDS = 200
ROUNDING = 1e-12
UNLIMITED = (-math.inf, math.inf)


class Spread(NamedTuple):
    """The variance of an estimate, and the degrees of freedom that it rests on."""

    variance: float
    df: float


def combined(parts: Sequence[Spread]) -> Spread:
    """The sum of independent variances, with Satterthwaite's degrees of freedom."""
    total = sum(each.variance for each in parts)
    return Spread(total, 1 / sum((v / total) ** 2 / df for v, df in parts) if total else math.inf)


class Jackknife(NamedTuple):
    """How far a value moves when each unit is left out, and how many cases each unit holds."""

    shifts: Floats
    sizes: Floats

    def minus(self, other: "Jackknife") -> "Jackknife":
        """The jackknife of the difference between two values on the same units."""
        return Jackknife(self.shifts - other.shifts, np.maximum(self.sizes, other.sizes))

    def spread(self) -> Spread:
        count = np.count_nonzero(self.sizes)
        variance = (count - 1) / count * np.square(self.shifts).sum()
        return Spread(float(variance), degrees_of_freedom(self.sizes))


@dataclass(frozen=True, eq=False)
class Mean:
    """The mean of per-case values.

    Attributes:
        values: One finite value per case, or one row of them per training seed.
        range: The lowest and highest value that the metric can take.
        is_rate: Whether a case is 0 or 1, or the mean of such tries. The range is then 0 to 1.
        weigh_groups: Give every unit the same weight, instead of every case.
        where: Which values count, in the shape of `values`; the others may be NaN. It is for a
            plain mean that each system takes over cases of its own, such as those it solved.
    """

    values: ArrayLike
    units: Units
    _: KW_ONLY
    range: tuple[float, float] = UNLIMITED
    is_rate: bool = False
    weigh_groups: bool = False
    where: ArrayLike | None = None

    def __post_init__(self) -> None:
        if self.where is not None and (self.is_rate or self.weigh_groups):
            raise ValueError("`where` cannot be combined with `is_rate` or `weigh_groups`")
        if self.is_rate:
            object.__setattr__(self, "range", (0.0, 1.0))
            if ((self._rows < 0) | (self._rows > 1)).any():
                raise ValueError("the values of a rate must be from 0 to 1")

    @property
    def value(self) -> float:
        """The mean over cases, and then over seeds; NaN if there is no case."""
        return float(self._per_seed.mean())

    @cached_property
    def _rows(self) -> Floats:
        counted = self.values if self.where is None else np.where(self.where, self.values, 0)
        return _rows_by_seed(counted, self.units)

    @cached_property
    def _weights(self) -> Floats:
        weights = 1 / self.units.sizes[self.units.index] if self.weigh_groups else self.where
        return np.full_like(self._rows, 1 if weights is None else weights)

    @cached_property
    def _per_seed(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return np.asarray((self._rows * self._weights).sum(1) / self._weights.sum(1))

    @property
    def _independent_cases(self) -> float:
        """How many equally weighted cases would give as precise a mean."""
        return float(self._weights[0].sum() ** 2 / np.square(self._weights[0]).sum())

    def _jackknife(self, units: Units) -> Jackknife:
        """Over the sample's own units or over finer ones, from their sums in one pass."""
        deviations = (self._rows - self._per_seed[:, None]) * self._weights
        sums, sizes = (np.array([*map(units.totals, each)]) for each in (deviations, self._weights))
        return Jackknife((sums / (sizes - sizes.sum(1, keepdims=True))).mean(0), sizes.mean(0))


@dataclass(frozen=True, eq=False)
class Quantile:
    """The `q` quantile of per-case values. The other fields are those of `Mean`."""

    values: ArrayLike
    units: Units
    q: float
    _: KW_ONLY
    rule: QuantileRule = "linear"
    range: tuple[float, float] = UNLIMITED

    @property
    def value(self) -> float:
        """The mean over seeds of each seed's quantile; NaN if there is no case."""
        return float(self._per_seed.mean())

    @cached_property
    def _rows(self) -> Floats:
        return _rows_by_seed(self.values, self.units)

    @cached_property
    def _per_seed(self) -> Floats:
        return np.array([quantile(row, self.q, rule=self.rule) for row in self._rows])


@dataclass(frozen=True, eq=False)
class Pooled:
    """A score that is no mean of cases, such as AP or pooled IoU. `jackknife` makes it.

    Attributes:
        folds: The units themselves or, where there are over 200, the folds that they were dealt to.
        left_out: The score without each fold.
    """

    value: float
    units: Units
    folds: Units
    left_out: Floats
    range: tuple[float, float] = UNLIMITED

    def _jackknife(self) -> Jackknife:
        return Jackknife(self.left_out - self.value, self.folds.sizes)


@dataclass(frozen=True, eq=False)
class Stratified:
    """The mean over fixed strata, such as a benchmark's sequences, of each one's mean case.

    Only the cases, such as repeated runs, are noise. They are the units, and `unit` names them.
    """

    values: ArrayLike
    strata: Units
    _: KW_ONLY
    unit: str = "run"
    range: tuple[float, float] = UNLIMITED

    @property
    def units(self) -> Units:
        """One unit per case."""
        return Units.each_case(self.unit, len(self.strata.index))

    @property
    def value(self) -> float:
        """The mean of the strata's means; NaN if there is no case."""
        return float(self.strata.means(self._cases).mean()) if self.strata.count else math.nan

    @cached_property
    def _cases(self) -> Floats:
        return _rows_by_seed(self.values, self.strata).ravel()

    def _spreads(self) -> tuple[Spread, ...]:
        strata, sizes = self.strata, self.strata.sizes
        squares = strata.totals(np.square(self._cases - strata.means(self._cases)[strata.index]))
        variances = squares / (sizes - 1) / sizes / strata.count**2
        return tuple(map(Spread, variances.tolist(), (sizes - 1).tolist()))


Sample = Mean | Quantile | Pooled | Stratified
"""One metric of one system, in the form that `estimate` and `judge` take."""


def jackknife(
    statistic_over: Callable[[Units], Statistic],
    units: Units,
    *,
    range: tuple[float, float] = UNLIMITED,
    seed: int = 0,
) -> list[Pooled]:
    """Evaluate a statistic on all units and without each, and give one `Pooled` per column.

    More than 200 units are first dealt at random to 200 folds, so there are at most 201
    evaluations. `statistic_over` builds the statistic for the units or folds that it is given.
    """
    folds = units
    if units.count > MAX_FOLDS:
        dealt = np.random.default_rng(seed).permutation(units.count) % MAX_FOLDS
        folds = Units("fold", np.arange(MAX_FOLDS), dealt[units.index])
    weights = 1 - np.eye(folds.count + 1 if folds.count > 1 else 1, folds.count, k=-1)
    columns = statistic_over(folds)(weights).reshape(len(weights), -1).T
    return [Pooled(float(column[0]), units, folds, column[1:], range) for column in columns]


def degrees_of_freedom(sizes: Floats) -> float:
    """One large unit among small ones counts as little more than one unit."""
    return float(min(np.count_nonzero(sizes) - 1, sizes.sum() ** 2 / np.square(sizes).sum()))


def is_grouped(units: Units) -> bool:
    return units.count < len(units.index)


def ungrouped(units: Units) -> Units:
    return Units.each_case("case", len(units.index))


def rounding_error(*samples: Sample) -> float:
    """A difference or standard error up to this size is the arithmetic's, not the data's."""
    sizes = (np.abs(each._rows if isinstance(each, Mean) else each.value) for each in samples)
    return ROUNDING * max(float(np.max(each, initial=0.0)) for each in sizes)


def why_no_interval(sample: Sample) -> str | None:
    units = sample.units
    if units.count < 2:
        return f"no interval: it takes at least 2 {units.name}s"
    if not math.isfinite(sample.value):
        return "no interval: the value is undefined"
    if isinstance(sample, Stratified):
        lonely = f"no interval: it takes at least 2 {units.name}s per {sample.strata.name}"
        return lonely if sample.strata.sizes.min() < 2 else None
    if isinstance(sample, Mean):
        defined = all(np.count_nonzero(units.totals(row)) > 1 for row in sample._weights)
    else:
        defined = isinstance(sample, Quantile) or bool(np.isfinite(sample.left_out).all())
    return (
        None if defined else f"no interval: the value is undefined without one of the {units.name}s"
    )


def _rows_by_seed(values: ArrayLike, units: Units) -> Floats:
    rows = np.atleast_2d(np.asarray(values, dtype=np.float64))
    if rows.shape[1:] != units.index.shape or not np.isfinite(rows).all():
        raise ValueError(f"need a finite value for each of {len(units.index)} cases")
    return rows
