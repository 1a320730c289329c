"""From rows of all scenes to scores: counts and sums are pooled first, then divided."""
