"""Which independent unit each case belongs to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalcore.stats._arguments import Floats

Statistic = Callable[[Floats], Floats]
"""Maps whole-number weights `(draws, units)` to values `(draws,)` or `(draws, metrics)`."""


@dataclass(frozen=True, eq=False)
class Units:
    """A partition of cases into units. Build one with `from_labels` or `each_case`.

    Attributes:
        name: What a unit is, in the singular, as results will print it.
        labels: One label per unit.
        index: For each case, the position of its unit in `labels`.
    """

    name: str
    labels: NDArray[Any]
    index: NDArray[np.intp]

    @classmethod
    def from_labels(cls, name: str, labels: ArrayLike) -> Self:
        """Group cases by label. Units are sorted, so the cases' order cannot change a draw.

        >>> Units.from_labels("drive", ["b", "a", "b"]).index.tolist()
        [1, 0, 1]
        """
        per_case = np.asarray(labels)
        if per_case.ndim != 1:
            raise ValueError(f"need one {name} label per case; got shape {per_case.shape}")
        distinct, index = np.unique(per_case, return_inverse=True)
        return cls(name, distinct, index)

    @classmethod
    def each_case(cls, name: str, count: int) -> Self:
        """Make every case a unit of its own, in the order given."""
        return cls(name, np.arange(count), np.arange(count))

    @property
    def count(self) -> int:
        """The number of units."""
        return len(self.labels)

    @property
    def sizes(self) -> Floats:
        """The number of cases in each unit."""
        return np.bincount(self.index, minlength=self.count).astype(np.float64)

    def take(self, cases: ArrayLike) -> "Units":
        """The units of some of the cases, which are given as a mask or as positions."""
        kept, index = np.unique(self.index[np.asarray(cases)], return_inverse=True)
        return Units(self.name, self.labels[kept], index)

    def totals(self, values: ArrayLike) -> Floats:
        """Sum per-case values within each unit."""
        sums = np.bincount(self.index, np.asarray(values, dtype=np.float64), self.count)
        return sums.astype(np.float64, copy=False)

    def means(self, values: ArrayLike) -> Floats:
        """Average per-case values within each unit."""
        return self.totals(values) / self.sizes

    def doubled(self, candidate: "Units | None" = None) -> "Units":
        """The units of a baseline's cases followed by a candidate's, for `compare_paired`.

        Give `candidate` where it has other cases in the same units, such as more tries.
        """
        second = self if candidate is None else candidate
        if not np.array_equal(self.labels, second.labels):
            raise ValueError(f"paired systems must have the same {self.name}s")
        index = np.concatenate([self.index, second.index + self.count])
        return Units(self.name, np.tile(self.labels, 2), index)
