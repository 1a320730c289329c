"""How much behaviours or predicted modes differ from each other."""

from robometrics.scoring.metrics.distributions import behavioral_diversity, trajectory_diversity

__all__ = ["behavioral_diversity", "trajectory_diversity"]
