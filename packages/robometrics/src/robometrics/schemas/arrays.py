"""Turning users' lists, arrays and tensors into checked float64 arrays."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import InputError

Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Data: TypeAlias = Any
"""Nested lists, an array, a tensor with `.detach().cpu().numpy()`, or a `Trajectory`."""


def unwrap(value: Data) -> Data:
    """A tensor's numbers, on the host; anything else as it is."""
    return value.detach().cpu().numpy() if hasattr(value, "detach") else value


def to_floats(value: Data, name: str) -> Floats:
    """Convert to float64 without checking shape or values. Masked entries become NaN."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    value = unwrap(value)
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        value = [unwrap(item) for item in value]
    try:
        if isinstance(value, np.ma.MaskedArray):
            return np.where(np.ma.getmaskarray(value), np.nan, to_floats(value.data, name))
        array = np.asarray(value)
        if array.dtype.kind in "cmM":  # these would convert, to the wrong numbers
            raise TypeError(f"got {array.dtype}")
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a regular array of real numbers ({error})") from error


def check_finite(array: Floats, name: str) -> Floats:
    """Return `array`, or say where it first holds NaN or infinity."""
    finite = np.isfinite(array)
    if not finite.all():
        index = np.argwhere(~finite)[0].tolist()
        where = f" at index {index}" if index else ""
        raise InputError(f"{name} must be finite; got {array[tuple(index)]}{where}")
    return array


def as_floats(value: Data, name: str) -> Floats:
    """Finite numbers of any shape, at least one of them."""
    array = to_floats(value, name)
    if not array.size:
        raise InputError(f"{name} is empty")
    return check_finite(array, name)


def as_path(value: Data, name: str) -> Floats:
    """Points of shape (N, 2) or (N, 3)."""
    return _points(as_floats(value, name), name, 2, "(N, 2) or (N, 3)")


def as_modes(value: Data, name: str) -> Floats:
    """Alternative futures of shape (K, T, 2) or (K, T, 3)."""
    return _points(as_floats(value, name), name, 3, "(K, T, 2) or (K, T, 3)")


def _points(array: Floats, name: str, ndim: int, expected: str) -> Floats:
    if array.ndim != ndim or array.shape[-1] not in (2, 3):
        transposed = array.ndim == ndim and array.shape[-2] in (2, 3)
        fix = "; swap the last two axes if each row is a coordinate" if transposed else ""
        raise InputError(f"{name} must have shape {expected}; got {array.shape}{fix}")
    return array


def as_shaped(value: Data, name: str, expected: str, *ndims: int) -> Floats:
    """Finite numbers with one of the given numbers of axes, which `expected` describes."""
    array = as_floats(value, name)
    if array.ndim not in ndims:
        raise InputError(f"{name} must have shape {expected}; got {array.shape}")
    return array


def as_mask(value: Data, name: str, *, allow_empty: bool = False) -> Mask:
    """Booleans, or numbers that are all exactly 0 or 1."""
    array = to_floats(value, name)
    if not (array.size or allow_empty):
        raise InputError(f"{name} is empty")
    mask: Mask = array == 1
    if not (mask | (array == 0)).all():
        raise InputError(f"{name} must hold only booleans, or 0 and 1")
    return mask


def check_same_shape(**arrays: NDArray[Any]) -> None:
    """Refuse paired inputs that NumPy would broadcast."""
    (first_name, first), (second_name, second) = arrays.items()
    if first.shape != second.shape:
        raise InputError(
            f"{first_name} and {second_name} must have the same shape; "
            f"got {first.shape} and {second.shape}"
        )


def as_number(value: Data, name: str) -> float:
    """One finite number."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be a number; got {value!r}") from error
    if not math.isfinite(number):
        raise InputError(f"{name} must be finite; got {number}")
    return number


def positive(value: Data, name: str) -> float:
    """One finite number above zero."""
    number = as_number(value, name)
    if number <= 0:
        raise InputError(f"{name} must be positive; got {number}")
    return number


def non_negative(value: Data, name: str) -> float:
    """One finite number that is at least zero."""
    number = as_number(value, name)
    if number < 0:
        raise InputError(f"{name} must not be negative; got {number}")
    return number


def positive_count(value: Data, name: str) -> int:
    """A whole number that is at least one."""
    number = as_number(value, name)
    if number < 1 or not number.is_integer():
        raise InputError(f"{name} must be a whole number of at least 1; got {value!r}")
    return int(number)


def as_increasing(value: Data, name: str, count: int) -> Floats:
    """`count` strictly increasing times."""
    times = as_floats(value, name)
    if times.shape != (count,):
        raise InputError(f"{name} must have shape ({count},); got {times.shape}")
    if (np.diff(times) <= 0).any():
        raise InputError(f"{name} must be strictly increasing")
    return times
