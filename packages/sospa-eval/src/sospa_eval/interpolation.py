"""Resampling lines, as the evaluator does before it matches them."""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from sospa_eval import limits
from sospa_eval.errors import InputError, InputWarning
from sospa_eval.io.geometry import read_lines
from sospa_eval.scoring.resampling import Sampling, resample

__all__ = ["interp_fixed_dist", "interp_fixed_num", "interpolate_polylines"]

# The list may be longer than any scene, so it goes in pieces that no scene limit can refuse.
_LINES_AT_ONCE = limits.MAX_POINTS_PER_SCENE // limits.MAX_POINTS_PER_LINE


def interpolate_polylines(
    vectors: Sequence[Any], num_pts: int | None = None, sample_dist: float | None = 0.5
) -> Sequence[Any]:
    """Resample each line to a float64 `(K, 2)` or `(K, 3)` array, by its length on the ground.

    Args:
        vectors: Lines of at least two points.
        num_pts: This many evenly spaced points. It counts only if `sample_dist` is None.
        sample_dist: A point every so many metres, and one at the end. If this and `num_pts` are
            both None, `vectors` is returned as it is.

    >>> interpolate_polylines([[[0, 0], [1.2, 0]]])[0][:, 0].tolist()
    [0.0, 0.5, 1.0, 1.2]
    """
    if sample_dist is not None:
        if not 0 < sample_dist < float("inf"):
            raise InputError(f"sample_dist must be a positive distance; got {sample_dist}")
        if num_pts is not None:
            message = "num_pts is ignored unless sample_dist=None is passed too"
            warnings.warn(message, InputWarning, stacklevel=2)
        sampling = Sampling(spacing=sample_dist)
    elif num_pts is None:
        return vectors
    elif isinstance(num_pts, Integral) and num_pts >= 2:
        sampling = Sampling(points=num_pts)
    else:
        raise InputError(f"num_pts must be a whole number, at least 2; got {num_pts}")

    lines = []
    for start in range(0, len(vectors), _LINES_AT_ONCE):
        scenes, widths = read_lines(vectors[start : start + _LINES_AT_ONCE], "vectors", start)
        placed = resample(scenes, sampling)
        lines += [placed.line(index)[:, :width].copy() for index, width in enumerate(widths)]
    return lines


def interp_fixed_num(vector: Any, num_pts: int) -> Any:
    """Resample one line to so many evenly spaced points."""
    return interpolate_polylines([vector], num_pts, None)[0]


def interp_fixed_dist(vector: Any, sample_dist: float) -> Any:
    """Resample one line to a point every so many metres, and one at its end."""
    return interpolate_polylines([vector], None, sample_dist)[0]
