"""A metric's per-sample values with their independent units, as evalcore's statistics take them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evalcore.stats import Mean, Sample, Statistic, Stratified, Units, jackknife
from robometrics.errors import InputError
from robometrics.results import EvaluationResult, Samples
from robometrics.results.evaluation import sample_array
from robometrics.results.metric import AVERAGED_OVER
from robometrics.schemas.arrays import Floats, Mask
from robometrics.scoring.declaration import Scale

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class MetricValues:
    """One metric on the samples of one result.

    Attributes:
        parts: The scenes or sequences, if the metric is the mean of their means.
    """

    values: Floats
    units: Units
    parts: Units | None = None

    @classmethod
    def of(cls, result: EvaluationResult, name: str, samples: Samples) -> Self:
        values, metric = sample_array(result, name), result.get(name)
        label = metric and metric.metadata.get(AVERAGED_OVER)
        if not label:
            return cls(values, units_of(result, samples))
        if str(label) not in samples.slices:
            raise InputError(f"{name} is a mean over {label}, but the samples have no such label")
        parts = Units.from_labels(str(label), samples.slices[str(label)])
        return cls(values, units_of(result, samples), parts)

    def take(self, rows: Rows | Mask) -> Self:
        parts = self.parts and self.parts.take(rows)
        return replace(self, values=self.values[rows], units=self.units.take(rows), parts=parts)

    def finite(self) -> Self:
        return self.take(np.isfinite(self.values))

    def scored_parts(self) -> set[str]:
        """The scenes or sequences that have a finite value."""
        parts = self.finite().parts
        return set() if parts is None else set(parts.labels.tolist())

    def of_parts(self, names: Sequence[str]) -> Self:
        """The finite values of these scenes or sequences."""
        if self.parts is None:
            raise InputError("a metric of a SLAM benchmark does not say that it is over sequences")
        return self.take(np.isin(self.parts.labels, names)[self.parts.index]).finite()

    def sample(self, scale: Scale, weigh_groups: bool = False) -> Sample:
        """The mean of values that are all finite."""
        if self.parts is None or self.parts.count < 2:
            return self._mean(scale, weigh_groups)
        if np.array_equal(self.parts.index, self.units.index):
            return self._mean(scale, weigh_groups=True)
        return jackknife(self._mean_of_parts, self.units, range=scale.range)[0]

    def _mean(self, scale: Scale, weigh_groups: bool) -> Mean:
        return Mean(
            self.values,
            self.units,
            range=scale.range,
            is_rate=scale.is_rate,
            weigh_groups=weigh_groups,
        )

    def _mean_of_parts(self, folds: Units) -> Statistic:
        assert self.parts is not None
        sums, counts = np.zeros((2, folds.count, self.parts.count))
        np.add.at(sums, (folds.index, self.parts.index), self.values)
        np.add.at(counts, (folds.index, self.parts.index), 1)

        def mean(weights: Floats) -> Floats:
            sizes = weights @ counts
            means = weights @ sums / np.maximum(sizes, 1)
            return np.asarray(means.sum(axis=1) / np.count_nonzero(sizes, axis=1))

        return mean


def run_samples(sides: Sequence[MetricValues], scale: Scale) -> tuple[list[Sample], bool]:
    """Finite values of SLAM runs, as samples whose noise is that from run to run.

    If the runs show no such noise, the samples are the sequences' means, and the flag is true.
    """
    runs = [(side.values, side.parts) for side in sides if side.parts is not None]
    repeated = all(parts.sizes.min(initial=2) > 1 for _, parts in runs)
    if repeated and any(not np.allclose(v, p.means(v)[p.index], 1e-12, 0) for v, p in runs):
        return [Stratified(values, parts, range=scale.range) for values, parts in runs], False
    means = ((p.means(values), Units.from_labels(p.name, p.labels)) for values, p in runs)
    return [Mean(values, units, range=scale.range) for values, units in means], True


def sample_noun(result: EvaluationResult) -> str:
    """What one of the result's samples is."""
    if "slam" in result.metadata:
        return "run"
    return "episode" if result.metadata.get("episodes") else "sample"


def units_of(result: EvaluationResult, samples: Samples) -> Units:
    if samples.groups is not None:
        return Units.from_labels(samples.group_unit, samples.groups)
    if samples.ids is None:
        return Units.each_case(sample_noun(result), samples.count)
    return Units.from_labels(sample_noun(result), samples.ids)  # so that order plays no part


def unit_warnings(result: EvaluationResult) -> Iterator[str]:
    """Signs that the result treats samples as independent that are not."""
    samples = result.samples
    if samples is None or "slam" in result.metadata:
        return
    if samples.groups is None and not result.metadata.get("episodes"):
        yield (
            "every sample is treated as independent; if several come from one pedestrian, drive or "
            "seed, the intervals are too narrow, so name that label with evaluate --group-by"
        )
    columns: dict[str, Sequence[object]] = dict(samples.slices)
    if result.metadata.get("episodes"):  # version 1.0 took a column such as train_seed for a metric
        columns |= {
            m.name: result.sample_values(m.name) for m in result.results if "seed" in m.name
        }
    units = units_of(result, samples)
    for name, column in columns.items():
        if "seed" in name.casefold() and _spans_units(column, units):
            yield (
                f"the column {name} repeats, but each {units.name} is treated as independent; "
                f"if {name} is the training seed, use evaluate --group-by {name}"
            )


def _spans_units(column: Sequence[object], units: Units) -> bool:
    """Whether some value occurs in several units. A column of one value offers no other unit."""
    return 1 < len(set(column)) < len(set(zip(column, units.index.tolist(), strict=True)))
