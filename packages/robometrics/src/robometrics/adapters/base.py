"""What all adapters share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

from robometrics.arrays import Floats
from robometrics.io.files import PathLike
from robometrics.schemas import Trajectory
from robometrics.validation import DatasetValidationResult, ValidationIssue


@runtime_checkable
class TrajectoryAdapter(Protocol):
    """A reader of one layout of trajectory file."""

    def load(self, path: PathLike) -> Trajectory:
        """Read the trajectory, raising `ValueError` if the file does not hold one."""

    def validate(self, path: PathLike) -> DatasetValidationResult:
        """Report what the file holds, without raising."""

    def metadata(self, path: PathLike) -> dict[str, Any]:
        """At least the `adapter`, `format` and `path`."""


class Adapter(ABC):
    """An adapter that checks a file by loading it."""

    format_name: ClassVar[str]
    _requires: ClassVar[Mapping[str, object]] = {}

    @abstractmethod
    def load(self, path: PathLike) -> Trajectory:
        """Read the trajectory, raising `ValueError` if the file does not hold one."""

    def validate(self, path: PathLike) -> DatasetValidationResult:
        """Report what the file holds; a failure to load it is the issue `adapter_error`."""
        result = DatasetValidationResult(str(path), self.format_name, metadata=self.metadata(path))
        try:
            trajectory = self.load(path)
        except (ValueError, ImportError) as error:
            result.issues.append(ValidationIssue("adapter_error", str(error)))
        else:
            result.row_count, result.dimensions = trajectory.array().shape
            result.has_timestamps = trajectory.timestamps is not None
        return result

    def metadata(self, path: PathLike) -> dict[str, Any]:
        """The `adapter`, `format` and `path`, whether that `exists`, and what reading it needs."""
        return {
            "adapter": type(self).__name__,
            "format": self.format_name,
            "path": str(path),
            "exists": Path(path).exists(),
            **self._requires,
        }

    def _trajectory(self, path: PathLike, points: Floats) -> Trajectory:
        return Trajectory(points.tolist(), metadata=self.metadata(path))
