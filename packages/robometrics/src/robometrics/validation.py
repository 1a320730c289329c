"""Listing everything that is wrong with a trajectory file, without raising."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from evalcore.tables import printable
from robometrics.errors import InputError
from robometrics.io.csv_files import MissingHeaderError, read_csv
from robometrics.io.files import PathLike, read_json
from robometrics.io.trajectories import JSON_CONTAINERS, finite_number

__all__ = ["DatasetValidationResult", "ValidationIssue", "validate_dataset"]

_TIME_FIELDS = ("timestamp", "time", "t")


@dataclass(frozen=True)
class ValidationIssue:
    """One fault: a stable `code`, a `message`, and where known its `field` and 0-based row."""

    code: str
    message: str
    field: str | None = None
    index: int | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields that are set."""
        return {key: value for key, value in asdict(self).items() if value is not None}


@dataclass
class DatasetValidationResult:
    """What a file holds, and its issues."""

    path: str
    format: str
    row_count: int = 0
    dimensions: int | None = None
    has_timestamps: bool = False
    issues: list[ValidationIssue] = field(default_factory=list)
    metadata: dict[str, Any] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        """Whether there is no issue."""
        return not self.issues

    def to_dict(self) -> dict[str, Any]:
        """The fields and `passed`, as JSON values."""
        issues = [issue.to_dict() for issue in self.issues]
        return asdict(self) | {"issues": issues, "passed": self.passed}

    def to_json(self) -> str:
        """`to_dict` as one line, with sorted keys."""
        return json.dumps(self.to_dict(), sort_keys=True)

    def to_text(self) -> str:
        """The lines that `robometrics validate` prints."""
        lines = [
            f"{'PASS' if self.passed else 'FAIL'}: {self.path}",
            f"format: {self.format}",
            f"rows: {self.row_count}",
            f"dimensions: {self.dimensions or '-'}",
            f"timestamps: {self.has_timestamps}",
            "issues: none" if self.passed else "issues:",
            *map(_issue_line, self.issues),
        ]
        return "\n".join(map(printable, lines))

    def _add(
        self, code: str, message: str, field: str | None = None, index: int | None = None
    ) -> None:
        self.issues.append(ValidationIssue(code, message, field, index))


def _issue_line(issue: ValidationIssue) -> str:
    row = None if issue.index is None else f"row {issue.index}"
    place = ", ".join(filter(None, [row, issue.field]))
    return f"  - {issue.code}{f' ({place})' if place else ''}: {issue.message}"


def validate_dataset(path: PathLike) -> DatasetValidationResult:
    """Check a CSV or JSON trajectory. Every fault, a missing file included, becomes an issue."""
    file = Path(path)
    result = DatasetValidationResult(str(path), file.suffix.lower().lstrip(".") or "unknown")
    try:
        if not file.exists():
            result._add("missing_file", f"{path} does not exist")
        elif not file.is_file():
            result._add("not_a_file", f"{path} is not a file")
        elif result.format == "csv":
            _check_csv(file, result)
        elif result.format == "json":
            _check_json(file, result)
        else:
            result._add("unsupported_format", "only .csv and .json files can be validated")
    except MissingHeaderError as error:
        for name in error.missing:
            result._add("missing_required_field", str(error), name)
    except (InputError, OSError) as error:
        unreadable = isinstance(error.__cause__ or error, OSError)
        result._add("read_error" if unreadable else "parse_error", str(error))
    return result


def _check_csv(path: Path, result: DatasetValidationResult) -> None:
    table = read_csv(path, ("x", "y"))
    result.metadata["columns"] = list(table.names)
    found = {name: table.find(name) for name in ("x", "y", "z", *_TIME_FIELDS)}
    columns = {name: table.number_texts(own) for name, own in found.items() if own}
    if not any(columns.get("z", ())):
        columns.pop("z", None)
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    _check_records(rows, result)
    result.dimensions = 3 if "z" in columns else 2
    for index, height in enumerate(columns.get("z", ())):
        if not height:
            result._add("inconsistent_dimensions", "other rows have a z", "z", index)
    result.issues.sort(key=lambda issue: issue.code == "non_monotonic_timestamps")


def _check_json(path: Path, result: DatasetValidationResult) -> None:
    records, container = read_json(path), "list"
    if isinstance(records, Mapping):
        container = next((key for key in JSON_CONTAINERS if key in records), "")
        records = records.get(container)
    if not isinstance(records, list):
        message = "expected a list of points, or one under trajectory or points"
        result._add("missing_required_field", message, container or "trajectory")
        return
    result.metadata["container"] = container
    dimensions = _check_records(records, result)
    if len(dimensions) > 1:
        result._add("inconsistent_dimensions", "some points have 2 coordinates and others 3")
    elif dimensions:
        result.dimensions = dimensions.pop()


def _check_records(records: Sequence[object], result: DatasetValidationResult) -> set[int]:
    """Add the records' issues to `result`, and return the numbers of coordinates seen."""
    result.row_count = len(records)
    if not records:
        result._add("empty_trajectory", "there is no point")
    dimensions = set()
    latest = None
    for index, record in enumerate(records):
        if isinstance(record, list) and len(record) in (2, 3):
            record = dict(zip("xyz", record, strict=False))
        if not isinstance(record, Mapping):
            result._add("invalid_record", "expected {x, y[, z]} or 2 or 3 numbers", index=index)
            continue
        axes = "xy" if record.get("z") in (None, "") else "xyz"
        dimensions.add(len(axes))
        for axis in axes:
            _number(record, axis, index, result)
        clock = next((name for name in _TIME_FIELDS if name in record), None)
        if clock is None:
            continue
        result.has_timestamps = True
        time = _number(record, clock, index, result)
        if time is not None and latest is not None and time <= latest:
            message = f"{time:.10g} does not come after {latest:.10g}"
            result._add("non_monotonic_timestamps", message, "timestamp", index)
        latest = latest if time is None else time
    return dimensions


def _number(
    record: Mapping[str, object], name: str, index: int, result: DatasetValidationResult
) -> float | None:
    number = finite_number(record.get(name))
    if name not in record:
        result._add("missing_required_field", f"the point has no {name}", name, index)
    elif number is None:
        message = f"{name} must be a finite number, found {str(record[name])[:40]!r}"
        result._add("invalid_numeric_value", message, name, index)
    return number
