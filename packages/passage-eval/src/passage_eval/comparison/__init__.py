"""From scored runs to a verdict."""
