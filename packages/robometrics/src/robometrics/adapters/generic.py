"""Adapters for plain CSV and JSON trajectories."""

from robometrics.adapters.base import Adapter
from robometrics.io.files import PathLike
from robometrics.io.trajectories import load_csv_with_height, load_trajectory_json
from robometrics.schemas import Trajectory
from robometrics.validation import DatasetValidationResult, validate_dataset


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
