"""Reading and validating truth, predictions and groups."""
