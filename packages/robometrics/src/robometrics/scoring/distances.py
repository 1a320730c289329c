"""Euclidean lengths over the last axis, for any leading axes."""

import numpy as np

from robometrics.schemas.arrays import Data, Floats, as_modes, as_path, check_same_shape

BLOCK_CELLS = 1 << 17
"""How many numbers a temporary array should hold if it is to stay in the processor's cache."""


def squared_norms(vectors: Floats) -> Floats:
    return _sum_coordinates(vectors * vectors)


def norms(vectors: Floats) -> Floats:
    return np.sqrt(squared_norms(vectors))


def squared_distances(a: Floats, b: Floats) -> Floats:
    gaps = a - b
    return _sum_coordinates(np.square(gaps, out=gaps))


def distances(a: Floats, b: Floats) -> Floats:
    return np.sqrt(squared_distances(a, b))


def dot(a: Floats, b: Floats) -> Floats:
    return _sum_coordinates(a * b)


def cross(a: Floats, b: Floats) -> Floats:
    """The z component of a × b."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def _sum_coordinates(terms: Floats) -> Floats:
    # Adding columns is several times faster than reducing along an axis of two or three.
    if terms.shape[-1] == 2:
        return terms[..., 0] + terms[..., 1]
    if terms.shape[-1] == 3:
        return terms[..., 0] + terms[..., 1] + terms[..., 2]
    return np.asarray(terms.sum(axis=-1))


def step_errors(predictions: Floats, gt: Floats) -> Floats:
    """Each mode's distance from the truth at each step, (..., K, T)."""
    return distances(predictions, gt[..., None, :, :])


def average_errors(predictions: Floats, gt: Floats) -> Floats:
    """Each mode's ADE, (..., K)."""
    return np.asarray(step_errors(predictions, gt).mean(axis=-1))


def final_errors(predictions: Floats, gt: Floats) -> Floats:
    """Each mode's FDE, (..., K)."""
    return distances(predictions[..., -1, :], gt[..., None, -1, :])


def checked_paths(**paths: Data) -> tuple[Floats, Floats]:
    """Two paths of one shape, named as the caller's parameters are."""
    arrays = {name: as_path(value, name) for name, value in paths.items()}
    check_same_shape(**arrays)
    first, second = arrays.values()
    return first, second


def checked_modes(predictions: Data, gt: Data) -> tuple[Floats, Floats]:
    """Modes, and a true path of their length."""
    modes, truth = as_modes(predictions, "predictions"), as_path(gt, "gt")
    if modes.shape[1:] != truth.shape:
        raise ValueError(
            f"each mode must have the shape of gt; got {modes.shape} and {truth.shape}"
        )
    return modes, truth


def check_one_per_mode(weights: Floats, predictions: Floats, name: str) -> None:
    """Refuse weights whose last axis is not the modes'."""
    count = predictions.shape[-3]
    if weights.ndim != predictions.ndim - 2 or weights.shape[-1] != count:
        raise ValueError(f"{name} must hold one number for each of the {count} modes")
