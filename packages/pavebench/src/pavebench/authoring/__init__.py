"""Making cases and submissions."""
