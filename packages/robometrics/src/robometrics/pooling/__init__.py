"""From per-sample values to means and their intervals."""
