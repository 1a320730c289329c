"""Which samples a dataset result covers, and how their values are stored."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from robometrics.errors import EvaluationInputError, InputError
from robometrics.results.encoding import expect_list, expect_object
from robometrics.results.metric import MetricResult

if TYPE_CHECKING:
    from robometrics.schemas.arrays import Floats

INFINITE_SAMPLES = {"inf_samples": math.inf, "neg_inf_samples": -math.inf}
"""JSON has no infinity, so a metric's metadata lists the positions of such samples."""


UNKNOWN_LABEL = "(unknown)"
"""The task, seed or other label of an episode that is absent from its log."""


@dataclass(frozen=True)
class Samples:
    """The labels of a dataset's samples, in the order in which they were scored.

    Attributes:
        ids: The names by which a comparison finds the same sample in another result.
        groups: The group of each sample. Groups are taken to be independent of each other.
        group_unit: What a group is, in the singular: `seed`, `pedestrian`.
        slices: Further labels by name, such as each sample's scene or task.
    """

    count: int
    ids: tuple[str, ...] | None = None
    groups: tuple[str, ...] | None = None
    group_unit: str = "group"
    slices: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def labelled(
        cls,
        count: int,
        *,
        ids: Iterable[object] | None = None,
        groups: Iterable[object] | None = None,
        group_unit: str = "group",
        slices: Mapping[str, Iterable[object]] | None = None,
    ) -> Self:
        """Check that there is one label per sample and that no id repeats. Labels become text."""
        names = None if ids is None else _labels(ids, count, "sample ids")
        if names is not None and len(set(names)) < count:
            repeated, times = Counter(names).most_common(1)[0]
            raise EvaluationInputError(f"sample id {repeated!r} occurs {times} times")
        return cls(
            count=count,
            ids=names,
            groups=None if groups is None else _labels(groups, count, "groups"),
            group_unit=group_unit,
            slices={
                name: _labels(labels, count, f"slice {name!r}")
                for name, labels in (slices or {}).items()
            },
        )

    def label(self, name: str) -> tuple[str, ...] | None:
        """The slice of that name, in any letter case."""
        alike = (own for key, own in self.slices.items() if key.casefold() == name.casefold())
        return self.slices.get(name) or next(alike, None)

    def name(self, position: int) -> str:
        """A sample's id, or else its position."""
        return str(position) if self.ids is None else self.ids[position]


def _labels(labels: Any, count: int, name: str) -> tuple[str, ...]:
    if isinstance(labels, str | Mapping) or not isinstance(labels, Iterable):
        raise EvaluationInputError(f"{name} must be a sequence with one label per sample")
    given = labels.tolist() if hasattr(labels, "tolist") else list(labels)
    is_text = set(map(type, given)) == {str}
    if not is_text and any(
        label is None or (isinstance(label, float) and math.isnan(label)) for label in given
    ):
        raise EvaluationInputError(f"{name}: some samples have no label")
    texts = tuple(given if is_text else map(_label, given))
    if len(texts) != count:
        raise EvaluationInputError(f"{name}: got {len(texts)} labels for {count} samples")
    return texts


def _label(label: object) -> str:
    # A table reader may hand over id 7 as 7.0.
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def samples_metadata(samples: Samples) -> dict[str, Any]:
    """The run metadata that `read_samples` reads back."""
    labels: dict[str, Any] = {}
    if samples.ids is not None:
        labels["ids"] = list(samples.ids)
    if samples.groups is not None:
        labels |= {"groups": list(samples.groups), "group_unit": samples.group_unit}
    if samples.slices:
        labels["slices"] = {name: list(values) for name, values in samples.slices.items()}
    return {"sample_count": samples.count} | ({"samples": labels} if labels else {})


def read_samples(metadata: Mapping[str, Any]) -> Samples | None:
    """The samples that a run's metadata describes, if it was over a dataset."""
    count = metadata.get("sample_count")
    if count is None:
        return None
    if type(count) is not int or count < 0:
        raise InputError(f"metadata.sample_count must be a whole number, not {count!r:.40}")
    labels = expect_object(metadata.get("samples", {}), "metadata.samples")
    return Samples.labelled(
        count,
        ids=labels.get("ids"),
        groups=labels.get("groups"),
        group_unit=str(labels.get("group_unit", "group")),
        slices=expect_object(labels.get("slices", {}), "metadata.samples.slices"),
    )


def read_values(metric: MetricResult, count: int) -> "Floats":
    """One value per sample, with gaps as NaN and infinities restored."""
    import numpy as np

    if "values" not in metric.metadata:
        raise InputError(f"{metric.name} has no per-sample values")
    stored = expect_list(metric.metadata["values"], f"{metric.name}: values")
    skipped = set(_positions(metric, "skipped_samples", count))
    if len(stored) + len(skipped) != count:
        raise InputError(
            f"{metric.name} has {len(stored)} values for {count} samples "
            "and does not say which sample has which; evaluate again"
        )
    values = np.full(count, np.nan)
    try:
        values[np.delete(np.arange(count), list(skipped))] = np.fromiter(stored, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{metric.name}: each of its values must be a number or null") from error
    for key, infinity in INFINITE_SAMPLES.items():
        values[_positions(metric, key, count)] = infinity
    return values


def read_errors(metric: MetricResult, count: int) -> dict[int, str]:
    """The message of each failed sample, by position."""
    messages = expect_list(metric.metadata.get("errors", []), f"{metric.name}: errors")
    positions = _positions(metric, "error_samples", count)
    if messages and not positions:  # version 0.3 stored no positions; its failed samples are NaN
        positions = [at for at, value in enumerate(read_values(metric, count)) if math.isnan(value)]
    return dict(zip(positions, map(str, messages), strict=False))


def _positions(metric: MetricResult, key: str, count: int) -> list[int]:
    positions = expect_list(metric.metadata.get(key, []), f"{metric.name}: {key}")
    if not all(type(position) is int and 0 <= position < count for position in positions):
        raise InputError(f"{metric.name}: {key} must hold positions below {count}")
    return positions
