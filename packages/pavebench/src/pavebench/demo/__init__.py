"""A small generated dataset with invented systems, for trying every command offline."""
