"""Result schemas and statistics shared by the spatial-evals benchmarks."""

__version__ = "1.1.0"
