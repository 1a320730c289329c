"""What all adapters share, and those for plain CSV and JSON trajectories."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Protocol, runtime_checkable

from robometrics.io.files import PathLike
from robometrics.io.trajectories import load_csv_with_height, load_trajectory_json
from robometrics.schemas import Trajectory
from robometrics.schemas.arrays import Floats
from robometrics.validation import DatasetValidationResult, ValidationIssue, validate_dataset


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


class GenericCSVAdapter(Adapter):
    """CSV with the columns `x`, `y` and optionally `z`."""

    format_name = "csv"

    def load(self, path: PathLike) -> Trajectory:
        """Read the file's points."""
        return self._trajectory(path, load_csv_with_height(path))

    def validate(self, path: PathLike) -> DatasetValidationResult:
        """List the issues row by row, as `validate_dataset` does."""
        return validate_dataset(path)


class GenericJSONAdapter(Adapter):
    """A JSON list of points, bare or under `trajectory` or `points`."""

    format_name = "json"

    def load(self, path: PathLike) -> Trajectory:
        """Read the file's points."""
        return self._trajectory(path, load_trajectory_json(path))

    def validate(self, path: PathLike) -> DatasetValidationResult:
        """List the issues point by point, as `validate_dataset` does."""
        return validate_dataset(path)
