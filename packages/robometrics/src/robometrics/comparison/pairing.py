"""Lining up the samples of two results, and refusing results that do not belong together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError
from robometrics.results import EvaluationResult
from robometrics.results.comparison import TIE
from robometrics.results.evaluation import sample_array
from robometrics.results.samples import Samples
from robometrics.schemas.arrays import Floats, Mask

Rows = NDArray[np.intp]
Labels = NDArray[np.str_]


@dataclass(frozen=True, eq=False)
class PairedValues:
    """One metric on the same samples, in the baseline's order."""

    baseline: Floats
    candidate: Floats
    higher_is_better: bool

    @property
    def defined(self) -> Mask:
        return ~(np.isnan(self.baseline) | np.isnan(self.candidate))

    @property
    def worsening(self) -> Floats:
        """Positive where the candidate is worse; 0 for equal infinities and rounding noise."""
        with np.errstate(invalid="ignore", over="ignore"):
            change = self.candidate - self.baseline
            tied = np.isclose(self.baseline, self.candidate, rtol=TIE, atol=TIE)
        return np.where(tied, 0.0, -change if self.higher_is_better else change)


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two results over the same samples.

    Attributes:
        rows: For each of the baseline's samples, its position in the candidate.
        groups: Each sample's independent unit, or else its position.
    """

    baseline: EvaluationResult
    candidate: EvaluationResult
    samples: tuple[Samples, Samples]
    rows: Rows
    groups: Labels | Rows
    unit: str

    @property
    def by_id(self) -> bool:
        return all(side.ids is not None for side in self.samples)

    def sample_name(self, position: int) -> str:
        first, second = self.samples
        return first.name(position) if first.ids else second.name(int(self.rows[position]))

    def values(self, metric: str) -> PairedValues:
        scored = self.candidate.get(metric)
        return PairedValues(
            sample_array(self.baseline, metric),
            sample_array(self.candidate, metric)[self.rows],
            scored is not None and scored.higher_is_better,
        )

    def slices(self, name: str) -> dict[str, Rows]:
        """The positions of the samples that share each value of a label."""
        first, second = self.samples
        labels = _shared(name, first.slices.get(name), second.slices.get(name), self.rows)
        if labels is None:
            known = ", ".join(first.slices | second.slices) or "none"
            raise InputError(f"the results have no slice named {name!r}; they have {known}")
        order = np.argsort(labels, kind="stable")
        values, starts = np.unique(labels[order], return_index=True)
        members = np.split(order, starts[1:])
        return {f"{name}={value}": rows for value, rows in zip(values, members, strict=True)}


def pair_results(baseline: EvaluationResult, candidate: EvaluationResult) -> Pairing:
    first, second = _samples(baseline, "baseline"), _samples(candidate, "candidate")
    rows = _candidate_rows(first, second)
    if differences := baseline.mismatches(candidate):
        raise InputError(
            f"the results were not made alike ({'; '.join(differences)}); "
            "evaluate both on the same ground truth with the same settings"
        )
    groups = _shared("group", first.groups, second.groups, rows)
    if groups is None:
        unit = "episode" if candidate.metadata.get("episodes") else "sample"
        return Pairing(baseline, candidate, (first, second), rows, np.arange(len(rows)), unit)
    unit = (first if first.groups else second).group_unit
    return Pairing(baseline, candidate, (first, second), rows, groups, unit)


def _samples(result: EvaluationResult, side: str) -> Samples:
    if "odometry" in result.metadata:
        raise InputError(
            f"the {side} scores one trajectory's poses, which are not independent samples; "
            "compare it without pairing"
        )
    samples = result.samples
    if samples is None:
        raise InputError(f"the {side} has no per-sample values; evaluate a dataset or episodes")
    stored = (metric.metadata.get("values") for metric in result.results)
    if not any(isinstance(values, list) and len(values) == samples.count for values in stored):
        for metric in result.results:
            result.sample_values(metric.name)  # raises unless skipped samples explain the count
        if not result.results:
            raise InputError(f"the {side} holds no metric")
    return samples


def _candidate_rows(first: Samples, second: Samples) -> Rows:
    if first.ids is None or second.ids is None:
        if first.count != second.count:
            raise InputError(
                f"the baseline has {first.count} samples and the candidate {second.count}; "
                "without ids they pair by position, so the counts must be equal"
            )
        return np.arange(first.count)
    position = {name: row for row, name in enumerate(second.ids)}
    missing = [name for name in first.ids if name not in position]
    extra = sorted(position.keys() - set(first.ids))
    if missing or extra:
        raise InputError(
            f"the results cover different samples: the candidate lacks {len(missing)} of the "
            f"baseline's {first.count} and has {len(extra)} others "
            f"(first: {(missing + extra)[0]!r})"
        )
    return np.array([position[name] for name in first.ids], dtype=np.intp)


def _shared(
    name: str, first: Sequence[str] | None, second: Sequence[str] | None, rows: Rows
) -> Labels | None:
    """The labels that either result gives, in the baseline's order; both must agree."""
    if second is None:
        return None if first is None else np.array(first)
    labels = np.array(second)[rows]
    if first is not None and (differing := int((labels != np.array(first)).sum())):
        raise InputError(f"the results disagree on the {name} of {differing} samples")
    return labels
