"""Checking a dataset's paths and stacking those of one shape."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robometrics.errors import EvaluationInputError
from robometrics.limits import MAX_COORDINATE
from robometrics.results import Samples
from robometrics.schemas.arrays import (
    Data,
    Floats,
    Mask,
    as_mask,
    as_modes,
    as_path,
    to_floats,
    unwrap,
)
from robometrics.scoring.distances import BLOCK_CELLS

Positions = NDArray[np.intp]
Column = Floats | list[Floats | None]
"""One array per sample, already stacked or not."""


@dataclass(frozen=True)
class Stack:
    """Samples of one shape, along a first axis and without their invalid steps.

    Attributes:
        positions: Where each row stands in the dataset, in rising order.
        has_gaps: Whether steps were removed from anywhere but the end.
    """

    positions: Positions
    predictions: Floats | None
    truths: Floats | None
    has_gaps: bool = False

    @classmethod
    def of_one(cls, prediction: Floats | None, truth: Floats | None) -> "Stack":
        predictions, truths = (None if path is None else path[None] for path in (prediction, truth))
        return cls(np.arange(1), predictions, truths)

    def at(self, rows: int | slice | Positions) -> tuple[Floats | None, Floats | None]:
        return (
            None if self.predictions is None else self.predictions[rows],
            None if self.truths is None else self.truths[rows],
        )


def checked_sample(prediction: Data, truth: Data) -> tuple[Floats | None, Floats | None]:
    """One sample's prediction (a path or modes) and truth (a path), either of which may be None."""
    try:
        if prediction is not None:
            prediction = to_floats(prediction, "prediction")
            prediction = (as_modes if prediction.ndim > 2 else as_path)(prediction, "prediction")
        if truth is not None:
            truth = as_path(truth, "ground_truth")
    except ValueError as error:
        raise EvaluationInputError(str(error)) from error
    for name, points in (("prediction", prediction), ("ground_truth", truth)):
        if points is not None and not _in_range(points):
            raise EvaluationInputError(f"{name} has a coordinate beyond ±{MAX_COORDINATE:g}")
    return prediction, truth


def _in_range(points: Floats) -> bool:
    return bool(points.min() >= -MAX_COORDINATE and points.max() <= MAX_COORDINATE)  # not if NaN


def count_samples(**columns: Data) -> int:
    """The common length of arguments that hold one entry per sample."""
    lengths = {name: _length(column, name) for name, column in columns.items()}
    count = next(iter(lengths.values()))
    if any(length != count for length in lengths.values()):
        found = ", ".join(f"{name} has {length}" for name, length in lengths.items())
        raise EvaluationInputError(f"need one entry per sample, but {found}")
    if not count:
        raise EvaluationInputError("the dataset has no samples")
    return count


def _length(column: Data, name: str) -> int:
    if isinstance(column, str | dict | set) or not isinstance(column, Sized):
        raise EvaluationInputError(f"{name} must be a sequence with one entry per sample")
    return len(column)


def stack_dataset(predictions: Data, truths: Data, valid: Data, samples: Samples) -> list[Stack]:
    """Group the samples by shape. A sample without any valid step is in no stack."""
    predicted = _as_column(predictions, "prediction", samples)
    true = _as_column(truths, "ground_truth", samples)
    stacks = [
        Stack(positions, _gather(predicted, positions), _gather(true, positions))
        for positions in _same_shapes(predicted, true)
    ]
    if valid is not None:
        masks = _as_column(valid, "valid", samples)
        stacks = [part for stack in stacks for part in _valid_parts(stack, masks, samples)]
        if not stacks:
            raise EvaluationInputError("no sample has a valid step")
    for stack in stacks:
        _check(stack, samples)
    return stacks


def _as_column(given: Data, name: str, samples: Samples) -> Column:
    given = unwrap(given)
    if isinstance(given, np.ndarray) and given.dtype.kind in "biuf":
        return to_floats(given, name)
    items = list(given)
    if set(map(type, items)) == {np.ndarray}:
        with suppress(ValueError):  # ragged, or for the loop below to report
            return to_floats(items, name)
    column: list[Floats | None] = []
    for position, item in enumerate(items):
        try:
            column.append(None if item is None else to_floats(item, name))
        except ValueError as error:
            raise EvaluationInputError(f"sample {samples.name(position)}: {error}") from error
    return column


def _same_shapes(predictions: Column, truths: Column) -> list[Positions]:
    shapes = [
        [None if item is None else item.shape for item in column]
        for column in (predictions, truths)
        if isinstance(column, list)
    ]
    if all(listed.count(listed[0]) == len(listed) for listed in shapes):
        return [np.arange(len(predictions))]
    return partition(zip(*shapes, strict=True))


def partition(keys: Iterable[Hashable]) -> list[Positions]:
    """The positions of equal keys."""
    members = defaultdict(list)
    for position, key in enumerate(keys):
        members[key].append(position)
    return [np.array(positions) for positions in members.values()]


def _gather(column: Column, positions: Positions) -> Floats | None:
    whole = len(positions) == len(column)
    if isinstance(column, np.ndarray):
        return column if whole else column[positions]
    items = column if whole else [column[position] for position in positions.tolist()]
    return None if items[0] is None else np.array(items, dtype=np.float64)


def _valid_parts(stack: Stack, masks: Column, samples: Samples) -> Iterator[Stack]:
    flags = _stack_masks(stack, masks, samples)
    counts = flags.sum(axis=1)
    gaps = np.asarray((flags[:, 1:] & ~flags[:, :-1]).any(axis=1))
    for rows in partition(zip(counts.tolist(), gaps.tolist(), strict=True)):
        if counts[rows[0]]:
            steps = np.nonzero(flags[rows])[1].reshape(len(rows), -1)
            predictions, truths = (_take_steps(points, steps) for points in stack.at(rows))
            yield Stack(stack.positions[rows], predictions, truths, bool(gaps[rows[0]]))


def _stack_masks(stack: Stack, masks: Column, samples: Samples) -> Mask:
    shapes = [points.shape for points in stack.at(0) if points is not None]
    own = [masks[position] for position in stack.positions.tolist()]
    for position, mask in zip(stack.positions.tolist(), own, strict=True):
        if np.ndim(mask) != 1 or any(shape[-2:-1] != np.shape(mask) for shape in shapes):
            raise EvaluationInputError(
                f"sample {samples.name(position)}: valid must hold one flag per step; "
                f"got {np.shape(mask)} for paths of shape {' and '.join(map(str, shapes))}"
            )
    try:
        return as_mask(own, "valid")
    except ValueError as error:
        raise EvaluationInputError(str(error)) from error


def _take_steps(points: Floats | None, steps: Positions) -> Floats | None:
    if points is None:
        return None
    index = steps.reshape(len(steps), *[1] * (points.ndim - 3), -1, 1)
    return np.take_along_axis(points, index, axis=-2)


def _check(stack: Stack, samples: Samples) -> None:
    """Check the first row's shapes, then all values; a fault is reported by its sample."""
    _check_rows(stack, [0], samples)
    for points in (stack.predictions, stack.truths):
        if points is not None:
            size = max(1, BLOCK_CELLS // points[0].size)
            for start in range(0, len(points), size):
                if not _in_range(points[start : start + size]):
                    _check_rows(stack, range(start, len(points)), samples)


def _check_rows(stack: Stack, rows: Iterable[int], samples: Samples) -> None:
    for row in rows:
        try:
            checked_sample(*stack.at(row))
        except EvaluationInputError as error:
            padded = any(points is not None and np.isnan(points).any() for points in stack.at(row))
            fix = "; if that is padding, give a validity mask" if padded else ""
            name = samples.name(stack.positions[row])
            raise EvaluationInputError(f"sample {name}: {error}{fix}") from error
