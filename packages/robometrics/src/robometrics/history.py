"""Results over the checkpoints of a training run."""

import math
import os
import re
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from evalcore.schemas import FormatError, check_format_version
from evalcore.tables import Table
from robometrics.errors import InputError
from robometrics.results import EvaluationResult
from robometrics.results.encoding import dump, expect_list, expect_object, number, parse

__all__ = ["CheckpointEntry", "EvaluationHistory"]

_FORMAT_VERSION = 1
_RESULT_SUFFIXES = ("_eval.json", ".eval.json")


@dataclass
class CheckpointEntry:
    """The result at one training step."""

    step: int
    result: EvaluationResult
    label: str | None = None


class EvaluationHistory:
    """Results by training step."""

    def __init__(self) -> None:
        self._entries: dict[int, CheckpointEntry] = {}

    def record(self, step: int, result: EvaluationResult, label: str | None = None) -> None:
        """Add a checkpoint. A step that is already there is a `ValueError`."""
        step = int(step)
        if step in self._entries:
            raise InputError(f"step {step} is already recorded")
        self._entries[step] = CheckpointEntry(step, result, label)

    def steps(self) -> list[int]:
        """The recorded steps, in rising order."""
        return sorted(self._entries)

    def get(self, step: int) -> EvaluationResult:
        """The result at a step. Raises `KeyError` if there is none."""
        return self._entries[step].result

    def metric_values(self, metric_name: str) -> dict[int, float]:
        """A metric's value by step; NaN where it is absent or in error, even on one sample."""
        metrics = {step: self.get(step).get(metric_name) for step in self.steps()}
        return {
            step: math.nan if metric is None or metric.error is not None else metric.value
            for step, metric in metrics.items()
        }

    def trend(self, metric_name: str) -> float:
        """The least-squares slope of a metric against the step; NaN with fewer than 2 values."""
        values = self._finite_values(metric_name)
        if len(values) < 2:
            return math.nan
        return statistics.linear_regression(list(values), list(values.values())).slope

    def best_step(self, metric_name: str, *, higher_is_better: bool = False) -> int:
        """The earliest step with the best finite value. Raises `ValueError` if there is none."""
        values = self._finite_values(metric_name)
        if not values:
            raise InputError(f"no checkpoint has a finite value of {metric_name}")
        return (max if higher_is_better else min)(values, key=values.__getitem__)

    def _finite_values(self, name: str) -> dict[int, float]:
        values = self.metric_values(name)
        return {step: value for step, value in values.items() if math.isfinite(value)}

    def to_markdown(self, metrics: Iterable[str] | None = None) -> str:
        """One row per step, for these metrics or for all."""
        seen = (metric.name for step in self.steps() for metric in self.get(step).results)
        names = list(dict.fromkeys(seen if metrics is None else metrics))
        columns = [self._finite_values(name) for name in names]
        rows = [
            [
                str(step),
                self._entries[step].label or "-",
                *(number(column.get(step)) or "-" for column in columns),
            ]
            for step in self.steps()
        ]
        return Table(["Step", "Label", *names], rows).markdown()

    def to_dict(self) -> dict[str, Any]:
        """`format_version` and `checkpoints`, each with its `step`, `label` and `result`."""
        checkpoints = [
            {"step": step, "label": self._entries[step].label, "result": self.get(step).to_dict()}
            for step in self.steps()
        ]
        return {"format_version": _FORMAT_VERSION, "checkpoints": checkpoints}

    def to_json(self) -> str:
        """`to_dict()` as one line of JSON."""
        return dump(self.to_dict())

    @classmethod
    def from_json(cls, payload: str) -> Self:
        """The inverse of `to_json`."""
        document = expect_object(parse(payload), "a history")
        try:
            version = document.get("format_version", 1)
            check_format_version("robometrics/history", version, _FORMAT_VERSION)
        except FormatError as error:
            raise InputError(str(error)) from error
        history = cls()
        for index, entry in enumerate(expect_list(document.get("checkpoints"), "checkpoints")):
            step = expect_object(entry, f"checkpoint {index}").get("step")
            if not isinstance(step, int):
                raise InputError(f"checkpoint {index}: step must be a whole number")
            label = None if entry.get("label") is None else str(entry["label"])
            history.record(step, EvaluationResult.from_dict(entry.get("result")), label)
        return history

    @classmethod
    def from_directory(cls, path: str | os.PathLike[str]) -> Self:
        """Read a folder's `*_eval.json` and `*.eval.json` files.

        A file's step is the last number in its name, or else its place in the sorted list.
        """
        folder = Path(path)
        if not folder.is_dir():
            raise InputError(f"{folder}: no such folder")
        history = cls()
        files = sorted(file for file in folder.iterdir() if file.name.endswith(_RESULT_SUFFIXES))
        for index, file in enumerate(files):
            step = int([index, *re.findall("[0-9]+", file.stem)][-1])
            if step in history._entries:
                earlier = history._entries[step].label
                raise InputError(f"{file}: step {step} is also that of {earlier}; rename one")
            history.record(step, EvaluationResult.load(file), file.stem)
        return history
