"""The arithmetic that the metric families share, and `@metric`. No files, printing or state."""
