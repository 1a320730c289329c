"""Lining up the samples of two results, and refusing results that do not belong together."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evalcore.stats import Units
from robometrics.comparison.records import PairedResult
from robometrics.errors import InputError
from robometrics.pooling.values import MetricValues, Rows, unit_warnings, units_of
from robometrics.results import EvaluationResult
from robometrics.results.comparison import TIE
from robometrics.results.samples import UNKNOWN_LABEL, Samples
from robometrics.schemas.arrays import Floats

SIDES = ("baseline", "candidate")
_ONE_SIDED = re.compile(r"truth of .*: (none against \w+|\w+ against none)")
Labels = NDArray[np.str_]
Slice = tuple[Rows, Rows]
"""The positions of some samples in the baseline, and in the candidate."""


@dataclass(frozen=True, eq=False)
class Pairing:
    """Two results that can be compared.

    Attributes:
        rows: For each of the baseline's samples, its position in the candidate. None if the
            samples are unrelated.
    """

    baseline: EvaluationResult
    candidate: EvaluationResult
    samples: tuple[Samples, Samples]
    rows: Rows | None

    @property
    def paired_by(self) -> str:
        if self.rows is None:
            return "sequence" if "slam" in self.baseline.metadata else "none"
        return "id" if all(side.ids is not None for side in self.samples) else "position"

    @cached_property
    def units(self) -> tuple[Units, Units]:
        first, second = map(units_of, (self.baseline, self.candidate), self.samples)
        if self.rows is None:
            return first, second
        groups = _shared("group", self.samples[0].groups, self.samples[1].groups, self.rows)
        name = (first if self.samples[0].groups else second).name
        units = first if groups is None else Units.from_labels(name, groups)
        return units, units

    def sample_name(self, position: int) -> str:
        first, second = self.samples
        if first.ids or self.rows is None:
            return first.name(position)
        return second.name(int(self.rows[position]))

    def values(self, metric: str) -> tuple[MetricValues, MetricValues]:
        """Both sides. Pairs stand in the baseline's order, and rounding noise is taken out."""
        first = MetricValues.of(self.baseline, metric, self.samples[0])
        second = MetricValues.of(self.candidate, metric, self.samples[1])
        if (first.parts and first.parts.name) != (second.parts and second.parts.name):
            raise InputError(f"{metric} is averaged differently in the two results")
        if self.rows is None:
            return first, second
        first, after = replace(first, units=self.units[0]), second.values[self.rows]
        with np.errstate(invalid="ignore", over="ignore"):
            tied = np.isclose(first.values, after, rtol=TIE, atol=TIE)
        return first, replace(first, values=np.where(tied, first.values, after))

    def worsening(self, metric: str) -> Floats:
        """Of each pair; positive where the candidate is worse, and 0 for equal infinities."""
        before, after = (side.values for side in self.values(metric))
        scored = self.candidate.get(metric)
        with np.errstate(invalid="ignore", over="ignore"):
            rise = np.where(before == after, 0.0, after - before)
        return 0.0 - rise if scored is not None and scored.higher_is_better else rise

    def slices(self, name: str) -> dict[str, Slice]:
        """The samples that share each value of a label."""
        given = [side.label(name) for side in self.samples]
        if self.rows is None:
            labels = [None if side is None else np.array(side) for side in given]
        else:
            labels = [_shared(name, given[0], given[1], self.rows)] * 2
        first, second = labels
        if first is None or second is None:
            known = ", ".join(self.samples[0].slices | self.samples[1].slices) or "none"
            raise InputError(f"the results have no slice named {name!r}; they have {known}")
        before, after, nothing = _members(first), _members(second), np.arange(0)
        return {
            f"{name}={value}": (before.get(value, nothing), after.get(value, nothing))
            for value in sorted(before | after)
        }

    def warnings(self) -> Iterator[str]:
        """What the comparison assumes and cannot verify."""
        if self.baseline.provenance is None or self.candidate.provenance is None:
            yield "a result has no fingerprint, so the two may have had different ground truth"
        if self.paired_by == "position":
            yield (
                "the samples have no ids, so they are paired by position; "
                "if the trials are unrelated, use --unpaired"
            )
        logs = str([side.metadata.get("layouts") for side in (self.baseline, self.candidate)])
        from_training = "LeRobot" in logs or "Stable-Baselines3" in logs
        if from_training and any(side.groups is None for side in self.samples):
            yield (
                "a result holds one training run, so the verdict covers only these checkpoints; "
                "to compare the methods, give evaluate --episodes once per training seed"
            )
        if self.paired_by == "none":
            tasks = [set(side.slices.get("task", ())) for side in self.samples]
            if all(tasks) and (odd := tasks[0] ^ tasks[1]):
                yield f"{len(odd)} tasks are in only one of the results (first: {min(odd)})"
            if self.units[0].name != self.units[1].name:
                yield "the units differ: {} and {}".format(*(each.name for each in self.units))
            if any(text.startswith("truth") for text in self.baseline.mismatches(self.candidate)):
                yield "the results have different ground truth, which may explain a difference"
        for result, samples, units in zip(
            (self.baseline, self.candidate), self.samples, self.units, strict=True
        ):
            if samples.groups is not None or units.count == samples.count:
                yield from unit_warnings(result)


def pair_results(
    baseline: EvaluationResult, candidate: EvaluationResult, *, paired: bool = True
) -> Pairing:
    samples = (
        compared_samples(baseline, "the baseline"),
        compared_samples(candidate, "the candidate"),
    )
    rows, differences = None, baseline.mismatches(candidate)
    if ("slam" in baseline.metadata) != ("slam" in candidate.metadata):
        raise InputError("only one of the results is a SLAM benchmark")
    if "slam" in baseline.metadata:  # a sequence that only one side has is for the gate to judge
        differences = [text for text in differences if not _ONE_SIDED.fullmatch(text)]
    elif not paired:
        differences = [text for text in differences if text.startswith("setting")]
    elif any(side.metadata.get("counts") for side in (baseline, candidate)):
        raise InputError("a table of counts has no episodes to pair; use --unpaired")
    else:
        rows = _candidate_rows(*samples)
        for name in ("task", "seed", "scene") * (candidate.metadata.get("episodes") is True):
            if not differences:
                _shared(name, samples[0].label(name), samples[1].label(name), rows)
    if differences:
        other_trials = paired and baseline.metadata.get("episodes")
        raise InputError(
            f"the results were not made alike ({'; '.join(differences)}); evaluate both on the "
            f"same {'episodes, or use --unpaired' if other_trials else 'ground truth and settings'}"
        )
    return Pairing(baseline, candidate, samples, rows)


def pairing_of(
    baseline: EvaluationResult, candidate: EvaluationResult, tested: PairedResult
) -> Pairing:
    """The pairing that a comparison used. The runs of a SLAM benchmark are never paired."""
    return pair_results(baseline, candidate, paired=tested.paired_by in ("id", "position"))


def compared_samples(result: EvaluationResult, name: str) -> Samples:
    if "odometry" in result.metadata:
        raise InputError(
            f"{name} scores the poses of one trajectory, which are not independent samples; "
            "score several runs with robometrics slam"
        )
    samples = result.samples
    if samples is None:
        raise InputError(f"{name} has no per-sample values; evaluate a dataset or episodes")
    stored = (metric.metadata.get("values") for metric in result.results)
    if not any(isinstance(values, list) and len(values) == samples.count for values in stored):
        for metric in result.results:
            result.sample_values(metric.name)  # raises unless skipped samples explain the count
        if not result.results:
            raise InputError(f"{name} holds no metric")
    return samples


def _candidate_rows(first: Samples, second: Samples) -> Rows:
    if first.ids is None or second.ids is None:
        if first.count != second.count:
            raise InputError(
                f"the baseline has {first.count} samples and the candidate {second.count}; "
                "without ids they pair by position, so use --unpaired for unequal counts"
            )
        return np.arange(first.count)
    position = {name: row for row, name in enumerate(second.ids)}
    missing = [name for name in first.ids if name not in position]
    extra = sorted(position.keys() - set(first.ids))
    if missing or extra:
        raise InputError(
            f"the results cover different samples: the candidate lacks {len(missing)} of the "
            f"baseline's {first.count} and has {len(extra)} others "
            f"(first: {(missing + extra)[0]!r}); list the episodes with evaluate --expect FILE, "
            "or use --unpaired if the trials are unrelated"
        )
    return np.array([position[name] for name in first.ids], dtype=np.intp)


def _shared(
    name: str, first: Sequence[str] | None, second: Sequence[str] | None, rows: Rows
) -> Labels | None:
    """The labels that either result gives, in the baseline's order; both must agree."""
    if second is None:
        return None if first is None else np.array(first)
    after = np.array(second)[rows]
    before = after if first is None else np.array(first)
    known = (before != UNKNOWN_LABEL) & (after != UNKNOWN_LABEL)
    if differing := int((known & (before != after)).sum()):
        raise InputError(f"the results disagree on the {name} of {differing} samples")
    return np.where(before == UNKNOWN_LABEL, after, before)


def _members(labels: Labels) -> dict[str, Rows]:
    order = np.argsort(labels, kind="stable")
    values, starts = np.unique(labels[order], return_index=True)
    return dict(zip(values.tolist(), np.split(order, starts[1:]), strict=True))
