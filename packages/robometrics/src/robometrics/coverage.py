"""How much of a space a set of samples visits."""

from robometrics.scoring.metrics.distributions import coverage_score, workspace_coverage

__all__ = ["coverage_score", "workspace_coverage"]
