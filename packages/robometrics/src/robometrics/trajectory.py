"""How far a path is from its reference, and its own geometry."""

from robometrics.scoring.metrics.trajectory import (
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

__all__ = [
    "ade",
    "average_displacement_error",
    "curvature",
    "curvature_profile",
    "fde",
    "final_displacement_error",
    "hausdorff_distance",
    "lateral_error",
    "longitudinal_error",
    "mean_curvature",
    "path_length",
]
