"""Ranking systems: entries, the badge, standings and frontiers."""
