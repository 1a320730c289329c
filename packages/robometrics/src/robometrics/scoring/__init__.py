"""Pure functions from arrays to scores: no files, printing or state."""
