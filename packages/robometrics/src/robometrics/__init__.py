"""Robot trajectory metrics, policy comparison and CI gates."""

__version__ = "1.0.0"
