"""Checks and batching that the statistics share."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

MAX_RESAMPLES = 1_000_000
_BATCH_CELLS = 1 << 20
_BATCH_ROWS = 256


def batch_sizes(draws: int, n_units: int) -> Iterator[int]:
    """Split the draws so that no weight matrix passes 256 rows or, if it can, 8 MB."""
    rows = min(_BATCH_ROWS, max(1, _BATCH_CELLS // n_units))
    return (min(rows, draws - start) for start in range(0, draws, rows))


def check_resamples(resamples: int) -> None:
    if not 1 <= resamples <= MAX_RESAMPLES:
        raise ValueError(f"resamples must be from 1 to {MAX_RESAMPLES:,}; got {resamples}")


def tail_probability(confidence: float) -> float:
    """The share that a two-sided interval leaves on each side."""
    if not 0 < confidence < 1:
        raise ValueError(f"confidence must lie strictly between 0 and 1; got {confidence}")
    return (1 - confidence) / 2


def finite_vector(values: ArrayLike) -> Floats:
    vector = np.asarray(values, dtype=np.float64)
    if vector.ndim != 1:
        raise ValueError(f"values must be one-dimensional; got shape {vector.shape}")
    if not np.isfinite(vector).all():
        raise ValueError("values must be finite")
    return vector


def defined(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
