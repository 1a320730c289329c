"""A user's planner in a process of its own: starting it, asking it, and ending it."""
