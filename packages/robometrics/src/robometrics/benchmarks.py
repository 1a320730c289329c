"""Ready-made selections of metrics and thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from robometrics.evaluator import Evaluator
from robometrics.results import EvaluationResult
from robometrics.results.encoding import plain
from robometrics.schemas.arrays import Data

__all__ = [
    "BenchmarkProfile",
    "UnknownBenchmarkProfileError",
    "get_profile",
    "list_profiles",
    "run_profile",
]


class UnknownBenchmarkProfileError(KeyError):
    """A name that no profile has."""

    def __str__(self) -> str:
        return " ".join(map(str, self.args))  # KeyError would put the sentence in quotes


@dataclass(frozen=True)
class BenchmarkProfile:
    """Metrics with default thresholds, what they expect as input, and what they cannot show."""

    name: str
    metrics: tuple[str, ...]
    thresholds: Mapping[str, float]
    input_schema: str
    description: str
    limitations: str

    def to_dict(self) -> dict[str, Any]:
        """The fields as JSON values."""
        stored: dict[str, Any] = plain(self)
        return stored


_TWO_PATHS = "Two paths of one shape, (N, 2) or (N, 3), in metres."
_PROFILES = (
    BenchmarkProfile(
        name="manipulation_tracking",
        metrics=("end_effector_tracking_error",),
        thresholds={"end_effector_tracking_error": 0.02},
        input_schema=_TWO_PATHS,
        description="Whether a gripper stays within 2 cm of its commanded path on average.",
        limitations="Position only: orientation, forces and the task's outcome are not scored.",
    ),
    BenchmarkProfile(
        name="mobile_robot_safety",
        metrics=("ade", "fde", "lateral_error", "longitudinal_error"),
        thresholds={"ade": 0.5, "fde": 1.0, "lateral_error": 0.5},
        input_schema=_TWO_PATHS,
        description="How closely a mobile robot follows its route, across and along it.",
        limitations="Sees no obstacles, so a pass does not show that the run was safe.",
    ),
    BenchmarkProfile(
        name="policy_regression_ci",
        metrics=("ade", "fde"),
        thresholds={"ade": 0.25, "fde": 0.5},
        input_schema=_TWO_PATHS,
        description="A quick check that a policy still reproduces a known rollout.",
        limitations="One rollout cannot tell a real change from noise.",
    ),
    BenchmarkProfile(
        name="trajectory_prediction_basic",
        metrics=("ade", "fde", "hausdorff_distance"),
        thresholds={"ade": 1.0, "fde": 2.0},
        input_schema=_TWO_PATHS,
        description="The displacement errors of a single forecast.",
        limitations="Scores one future, not a set of modes or their probabilities.",
    ),
)


def list_profiles() -> list[BenchmarkProfile]:
    """The profiles, sorted by name."""
    return list(_PROFILES)


def get_profile(name: str) -> BenchmarkProfile:
    """The profile of that name. Raises a `KeyError` if there is none."""
    for profile in _PROFILES:
        if profile.name == name:
            return profile
    known = ", ".join(profile.name for profile in _PROFILES)
    raise UnknownBenchmarkProfileError(f"unknown profile {name!r}; known: {known}")


def run_profile(
    name: str,
    *,
    prediction: Data,
    ground_truth: Data,
    thresholds: Mapping[str, float] | None = None,
) -> EvaluationResult:
    """Evaluate one sample with a profile; `thresholds` add to its own or replace them."""
    profile = get_profile(name)
    result = Evaluator().evaluate(
        prediction=prediction,
        ground_truth=ground_truth,
        metrics=profile.metrics,
        thresholds={**profile.thresholds, **(thresholds or {})},
    )
    result.metadata = {
        "robometrics_version": result.metadata["robometrics_version"],
        "provenance": result.metadata["provenance"],
        "timestamp": datetime.now(UTC).isoformat(),
        "benchmark_profile": profile.to_dict(),
    }
    return result
