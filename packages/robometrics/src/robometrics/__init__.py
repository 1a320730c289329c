"""Robot trajectory metrics, policy comparison and CI gates."""

import importlib
import importlib.util
from typing import TYPE_CHECKING, Any

# `registry` must be bound here: importing its module later would put the module under that name.
from robometrics._version import __version__
from robometrics.errors import (
    EvaluationInputError,
    InputError,
    InputWarning,
    TrajectoryIOError,
    UnknownMetricError,
)
from robometrics.registry import MetricDefinition, MetricRegistry, load_pack, registry
from robometrics.results import (
    EVALUATION_RESULT_SCHEMA_VERSION,
    ComparisonResult,
    EvaluationResult,
    MetricComparison,
    MetricResult,
)

if TYPE_CHECKING:
    from robometrics.accumulator import MetricAccumulator
    from robometrics.benchmarks import BenchmarkProfile, get_profile, list_profiles, run_profile
    from robometrics.calibration import calibration_error
    from robometrics.comfort import (
        acceleration,
        acceleration_magnitude,
        jerk,
        jerk_cost,
        jerk_magnitude,
        max_acceleration,
        max_deceleration,
        mean_acceleration,
        rms_acceleration,
        smoothness_score,
    )
    from robometrics.comparison import PairedResult, compare_paired
    from robometrics.coverage import coverage_score, workspace_coverage
    from robometrics.datasets import evaluate_files
    from robometrics.diversity import behavioral_diversity, trajectory_diversity
    from robometrics.driving import displacement_at_k, offroad_rate, prediction_nll, soft_ttc
    from robometrics.episodes import evaluate_episodes
    from robometrics.evaluator import Evaluator
    from robometrics.history import CheckpointEntry, EvaluationHistory
    from robometrics.io import (
        load_dataset,
        load_poses,
        load_trajectory,
        load_trajectory_csv,
        load_trajectory_dir,
        load_trajectory_json,
    )
    from robometrics.manipulation import (
        contact_richness,
        end_effector_tracking_error,
        force_limit_compliance,
        grasp_success_rate,
        joint_limit_violation_rate,
    )
    from robometrics.odometry import ape, rpe
    from robometrics.physics import (
        acceleration_limits_violated,
        curvature_limits_violated,
        dynamic_feasibility,
        dynamic_feasibility_score,
        jerk_limits_violated,
        kinematic_feasibility,
        physics_violation_rate,
        speed_profile,
    )
    from robometrics.prediction import min_ade, min_fde, miss_rate, topk_trajectory_error
    from robometrics.safety import (
        collision_rate,
        collision_rate_obb,
        failure_severity,
        intervention_free_time,
        lane_departure_rate,
        min_distance_to_actors,
        near_miss_rate,
        recovery_success_rate,
        time_to_collision,
    )
    from robometrics.schemas import AgentState, Trajectory
    from robometrics.task import goal_reaching_accuracy, task_success_rate
    from robometrics.temporal import (
        action_jerk,
        compounding_error_index,
        control_smoothness,
        long_horizon_drift,
        temporal_drift,
    )
    from robometrics.trajectory import (
        ade,
        average_displacement_error,
        curvature,
        curvature_profile,
        fde,
        final_displacement_error,
        hausdorff_distance,
        lateral_error,
        longitudinal_error,
        mean_curvature,
        path_length,
    )
    from robometrics.validation import DatasetValidationResult, ValidationIssue, validate_dataset

__all__ = [
    "EVALUATION_RESULT_SCHEMA_VERSION",
    "AgentState",
    "BenchmarkProfile",
    "CheckpointEntry",
    "ComparisonResult",
    "DatasetValidationResult",
    "EvaluationHistory",
    "EvaluationInputError",
    "EvaluationResult",
    "Evaluator",
    "InputError",
    "InputWarning",
    "MetricAccumulator",
    "MetricComparison",
    "MetricDefinition",
    "MetricRegistry",
    "MetricResult",
    "PairedResult",
    "Trajectory",
    "TrajectoryIOError",
    "UnknownMetricError",
    "ValidationIssue",
    "__version__",
    "acceleration",
    "acceleration_limits_violated",
    "acceleration_magnitude",
    "action_jerk",
    "ade",
    "ape",
    "average_displacement_error",
    "behavioral_diversity",
    "calibration_error",
    "collision_rate",
    "collision_rate_obb",
    "compare_paired",
    "compounding_error_index",
    "contact_richness",
    "control_smoothness",
    "coverage_score",
    "curvature",
    "curvature_limits_violated",
    "curvature_profile",
    "displacement_at_k",
    "dynamic_feasibility",
    "dynamic_feasibility_score",
    "end_effector_tracking_error",
    "evaluate_episodes",
    "evaluate_files",
    "failure_severity",
    "fde",
    "final_displacement_error",
    "force_limit_compliance",
    "get_profile",
    "goal_reaching_accuracy",
    "grasp_success_rate",
    "hausdorff_distance",
    "intervention_free_time",
    "jerk",
    "jerk_cost",
    "jerk_limits_violated",
    "jerk_magnitude",
    "joint_limit_violation_rate",
    "kinematic_feasibility",
    "lane_departure_rate",
    "lateral_error",
    "list_profiles",
    "load_dataset",
    "load_pack",
    "load_poses",
    "load_trajectory",
    "load_trajectory_csv",
    "load_trajectory_dir",
    "load_trajectory_json",
    "long_horizon_drift",
    "longitudinal_error",
    "max_acceleration",
    "max_deceleration",
    "mean_acceleration",
    "mean_curvature",
    "min_ade",
    "min_distance_to_actors",
    "min_fde",
    "miss_rate",
    "near_miss_rate",
    "offroad_rate",
    "path_length",
    "physics_violation_rate",
    "prediction_nll",
    "recovery_success_rate",
    "registry",
    "rms_acceleration",
    "rpe",
    "run_profile",
    "smoothness_score",
    "soft_ttc",
    "speed_profile",
    "task_success_rate",
    "temporal_drift",
    "time_to_collision",
    "topk_trajectory_error",
    "trajectory_diversity",
    "validate_dataset",
    "workspace_coverage",
]

# These need NumPy, so they load on first use.
_HOMES = {
    "accumulator": ("MetricAccumulator",),
    "benchmarks": ("BenchmarkProfile", "get_profile", "list_profiles", "run_profile"),
    "comparison": ("PairedResult", "compare_paired"),
    "datasets": ("evaluate_files",),
    "episodes": ("evaluate_episodes",),
    "evaluator": ("Evaluator",),
    "history": ("CheckpointEntry", "EvaluationHistory"),
    "io": (
        "load_dataset",
        "load_poses",
        "load_trajectory",
        "load_trajectory_csv",
        "load_trajectory_dir",
        "load_trajectory_json",
    ),
    "odometry": ("ape", "rpe"),
    "schemas": ("AgentState", "Trajectory"),
    "validation": ("DatasetValidationResult", "ValidationIssue", "validate_dataset"),
}
_METRIC_MODULES = (
    "calibration",
    "comfort",
    "coverage",
    "diversity",
    "driving",
    "manipulation",
    "physics",
    "prediction",
    "safety",
    "task",
    "temporal",
    "trajectory",
)


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name in __all__:
            homes = [home for home, names in _HOMES.items() if name in names] or _METRIC_MODULES
            modules = (importlib.import_module(f"{__name__}.{home}") for home in homes)
            value = next(getattr(module, name) for module in modules if name in module.__all__)
            globals()[name] = value
            return value
        if (
            name.isidentifier()
            and not name.startswith("_")
            and importlib.util.find_spec(f"{__name__}.{name}")
        ):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
