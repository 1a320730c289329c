"""Lines in JSON text, straight to flat arrays.

Nearly all of a submission is coordinates, and making a Python object of each would cost more than
scoring them. The text has already passed a JSON parser, so only its nesting is checked here.
"""

import math
from typing import NamedTuple

import numpy as np

from sospa_eval._arrays import Bytes, Floats, Ints
from sospa_eval._jit import kernel

_OPEN, _CLOSE, _COMMA, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _NINE, _E = b"[], +-.09e"
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])
_MOST_DIGITS = 18


class FlatLines(NamedTuple):
    """`(N, 3)` points; each line's points and coordinates a point; each scene's lines."""

    points: Floats
    sizes: Ints
    widths: Ints
    line_counts: Ints


def parse_lines(text: bytes, scenes: int, lines: int) -> FlatLines | None:
    """Read `scenes` JSON lists, back to back, that hold `lines` lines of 2-D or 3-D points.

    Returns None if the text is anything else. Every number equals Python's `float` of it.

    >>> parse_lines(b"[[[0, 1.5], [2e1, -3]]]", 1, 1).points.tolist()
    [[0.0, 1.5, 0.0], [20.0, -3.0, 0.0]]
    """
    points = np.empty((len(text) // len("[0,0]") + 1, 3))
    sizes, widths = np.zeros((2, lines), np.int64)
    line_counts = np.zeros(scenes, np.int64)
    total, hard = _scan(np.frombuffer(text, np.uint8), points, sizes, widths, line_counts)
    if total < 0:
        return None
    for point, axis, start, end in hard:
        points[point, axis] = float(text[start:end])
    return FlatLines(points[:total], sizes, widths, line_counts)


@kernel
def _scan(
    text: Bytes, points: Floats, sizes: Ints, widths: Ints, line_counts: Ints
) -> tuple[int, list[tuple[int, int, int, int]]]:
    """Fill the arrays; return the number of points (−1 if unfit) and numbers left unread."""
    hard = [(0, 0, 0, 0) for _ in range(0)]
    at = depth = axis = point = line = scene = 0
    while at < len(text):
        char = text[at]
        if char == _OPEN:
            depth += 1
            axis = 0
            if depth > 3 or scene == len(line_counts) or (depth == 2 and line == len(sizes)):
                return -1, hard
        elif char == _CLOSE:
            if depth == 3:
                if axis < 2 or (sizes[line] and widths[line] != axis):
                    return -1, hard
                if axis == 2:
                    points[point, 2] = 0.0
                widths[line] = axis
                sizes[line] += 1
                point += 1
            elif depth == 2:
                line_counts[scene] += 1
                line += 1
            else:
                scene += 1
            depth -= 1
        elif char != _COMMA and char > _SPACE:
            if depth != 3 or axis == 3 or not (char == _MINUS or _ZERO <= char <= _NINE):
                return -1, hard
            value, end = _number(text, at)
            if math.isnan(value):
                hard.append((point, axis, at, end))
            points[point, axis] = value
            axis += 1
            at = end - 1
        at += 1
    return (point if line == len(sizes) else -1), hard


@kernel
def _number(text: Bytes, at: int) -> tuple[float, int]:
    """The number that starts here, or NaN if it cannot be rounded safely, and where it ends."""
    negative = text[at] == _MINUS
    at += negative
    mantissa = digits = power = 0
    while _ZERO <= text[at] <= _NINE:
        mantissa = mantissa * 10 + (text[at] - _ZERO)
        digits += mantissa != 0
        at += 1
    if text[at] == _POINT:
        at += 1
        while _ZERO <= text[at] <= _NINE:
            mantissa = mantissa * 10 + (text[at] - _ZERO)
            digits += mantissa != 0
            power += 1
            at += 1
    if text[at] | 32 == _E:
        sign = 1 if text[at + 1] == _MINUS else -1
        at += 2 if text[at + 1] == _MINUS or text[at + 1] == _PLUS else 1
        exponent = 0
        while _ZERO <= text[at] <= _NINE:
            exponent = min(exponent * 10 + (text[at] - _ZERO), 1 << 40)
            at += 1
        power += sign * exponent
    if digits > _MOST_DIGITS or not 0 <= power < len(_POWERS_OF_TEN):
        return math.nan, at
    value = _quotient(mantissa, _POWERS_OF_TEN[power])
    return (-value if negative else value), at


@kernel
def _quotient(mantissa: int, scale: float) -> float:
    """`mantissa / scale` correctly rounded, or NaN if it lies too near a rounding boundary."""
    rounded = float(mantissa)
    quotient = rounded / scale
    if mantissa <= 1 << 53:  # both operands are exact, so one division rounds once
        return quotient
    # Dekker's product gives the division's exact remainder, which corrects the last bit.
    q_high, q_low = _halves(quotient)
    s_high, s_low = _halves(scale)
    product = quotient * scale
    lost = ((q_high * s_high - product) + q_high * s_low + q_low * s_high) + q_low * s_low
    correction = ((rounded - product) - lost + (mantissa - int(rounded))) / scale
    margin = quotient * 1e-24
    value = quotient + (correction - margin)
    return value if value == quotient + (correction + margin) else math.nan


@kernel
def _halves(value: float) -> tuple[float, float]:
    spread = value * (2.0**27 + 1)
    high = spread - (spread - value)
    return high, value - high
