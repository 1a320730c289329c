"""The result of one metric, its direction, and whether it meets its threshold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from robometrics.errors import InputError
from robometrics.results.encoding import dump, expect_number, expect_object, parse, plain

_NON_FINITE_KEY = "value_serialization"

DIRECTION_UNKNOWN = "direction_unknown"
"""The metadata key that marks a stored direction as a mere placeholder."""

DIRECTION_GUESSED = "direction_guessed"
"""The metadata key that says whether a log column's direction was taken from its name."""

AVERAGED_OVER = "averaged_over"
"""The metadata key of a metric that is a mean of means, such as those of scenes."""

_LOWER_RATES = frozenset(
    {
        "collision_rate",
        "joint_limit_violation_rate",
        "lane_departure_rate",
        "miss_rate",
        "near_miss_rate",
        "offroad_rate",
        "physics_violation_rate",
    }
)
_HIGHER_SUFFIXES = ("_score", "_rate", "_accuracy", "_diversity", "_smoothness", "feasibility")


@dataclass
class MetricResult:
    """One metric's value and verdict.

    Attributes:
        passed: Whether the threshold was met; None if there is no verdict.
        metadata: How the value came about; for a dataset, also the value of each sample.
    """

    name: str
    value: float
    unit: str = ""
    passed: bool | None = None
    threshold: float | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # NumPy scalars would defeat `passed is False`.
        self.value = float(self.value)
        self.passed = None if self.passed is None else bool(self.passed)
        self.threshold = None if self.threshold is None else float(self.threshold)

    @property
    def higher_is_better(self) -> bool:
        """The recorded direction, or else the one that the name suggests."""
        recorded = self.metadata.get("higher_is_better")
        return recorded if isinstance(recorded, bool) else name_suggests_higher(self.name)

    @property
    def error(self) -> str | None:
        """Why the metric, or some of its samples, could not be scored; None if all could."""
        if self.metadata.get("error") is not None:
            return str(self.metadata["error"])
        errors = self.metadata.get("errors")
        if not (errors and isinstance(errors, list)):
            return None
        total = self.metadata.get("sample_count", "the")
        return f"{len(errors)} of {total} samples failed; first: {errors[0]}"

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values. A NaN or infinite value is null, and noted in `metadata`."""
        stored: dict[str, Any] = plain(self)
        if not math.isfinite(self.value):
            note = {"original": str(float(self.value)), "json_value": None}
            stored["metadata"][_NON_FINITE_KEY] = note
        return stored

    def to_json(self) -> str:
        """`to_dict()` as one line of JSON."""
        return dump(self.to_dict())

    @classmethod
    def from_dict(cls, payload: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. Only `name` is required."""
        name = expect_object(payload, "a metric result").get("name")
        if not isinstance(name, str):
            raise InputError("a metric result needs a name")
        metadata = dict(expect_object(payload.get("metadata") or {}, f"{name}: metadata"))
        passed, threshold = payload.get("passed"), payload.get("threshold")
        if passed not in (None, True, False):
            raise InputError(f"{name}: passed must be true, false or null, not {passed!r:.40}")
        return cls(
            name=name,
            value=_stored_value(name, payload.get("value"), metadata.get(_NON_FINITE_KEY)),
            unit=str(payload.get("unit") or ""),
            passed=passed,
            threshold=None if threshold is None else expect_number(threshold, f"{name}: threshold"),
            metadata=metadata,
        )

    @classmethod
    def from_json(cls, payload: str) -> Self:
        """The inverse of `to_json`."""
        return cls.from_dict(parse(payload))


def _stored_value(name: str, value: object, note: object) -> float:
    if value is None and isinstance(note, Mapping) and note.get("original") in ("inf", "-inf"):
        return float(note["original"])
    return expect_number(value, f"{name}: value")


def name_suggests_higher(name: str) -> bool:
    """Guess the direction of a metric that declares none."""
    return name not in _LOWER_RATES and name.endswith(_HIGHER_SUFFIXES)


def meets_threshold(value: float, threshold: float, higher_is_better: bool) -> bool:
    """NaN fails; so does infinity, except +inf where higher is better (no collision, ever)."""
    return bool(value >= threshold if higher_is_better else float("-inf") < value <= threshold)


def guess_warning(name: str, higher_is_better: bool) -> str:
    return (
        f"{name}: its name suggests that {'higher' if higher_is_better else 'lower'} is better, "
        "but that is a guess; declare it with evaluate --higher-is-better or --lower-is-better"
    )
