"""From per-task values to totals."""
