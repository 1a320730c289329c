"""Checks on what a network predicts before it is decoded. They explain a score and rank nothing."""

from passage_eval.diagnostics.fields import (
    bellman_residual_reachable,
    descent_direction_agreement,
    field_ssi_mae,
    local_ordinal_concordance,
)
from passage_eval.diagnostics.masks import (
    boundary_f_score,
    mask_connected_components_total,
    mask_endpoints_in_same_component,
)

__all__ = [
    "bellman_residual_reachable",
    "boundary_f_score",
    "descent_direction_agreement",
    "field_ssi_mae",
    "local_ordinal_concordance",
    "mask_connected_components_total",
    "mask_endpoints_in_same_component",
]
