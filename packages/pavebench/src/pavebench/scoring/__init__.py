"""Scoring one answer against one case. No files, printing or shared state."""
