"""Reading a submission: who each line is for, and what it cost."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import msgspec

from pavebench.errors import counted, located, some_of, warn
from pavebench.io.text import Line, PathLike, Record, beside, convert, read_lines
from pavebench.limits import MAX_COORDINATE
from pavebench.records.predictions import Memo, Prediction
from pavebench.records.settings import Track


class _Address(msgspec.Struct, rename="camel"):
    case_id: str | int
    task: str


def read_predictions(path: PathLike) -> list[Prediction]:
    """Every line of a submission. Only a line that belongs to no row stops the reading."""
    file = Path(path)
    predictions, memo = [], Memo()
    unusable: defaultdict[str, list[int]] = defaultdict(list)
    for line in read_lines(file):
        with located(f"{file}: line {line.number}"):
            predictions.append(_prediction(line, file, memo))
        for key in ("latencyMs", "costUsd"):
            if line.record.get(key) is not None and _amount(line.record[key]) is None:
                unusable[key].append(line.number)
    for key, numbers in unusable.items():
        warn(
            f"{file}: line {numbers[0]}: {key} is not a number from 0 to {MAX_COORDINATE:g}, "
            f"so it counts as unknown ({counted(len(numbers), 'line')} in all)"
        )
    if odd := [each.track for each in predictions if each.track and each.track not in [*Track]]:
        warn(f"{file}: unknown track on {counted(len(odd), 'line')}: {some_of(odd)}")
    return predictions


def _prediction(line: Line, path: Path, memo: Memo) -> Prediction:
    record = line.record
    address = convert(record, _Address)
    metadata = record["metadata"] if isinstance(record.get("metadata"), dict) else {}
    track, app_valid = record.get("track"), metadata.get("appValid")
    latency = _amount(record.get("latencyMs"))
    source = "measured" if record.get("latencySource") == "measured" else "declared"
    return Prediction(
        case_id=str(address.case_id),
        task=address.task,
        track=track if isinstance(track, str) and track else None,
        latency_ms=latency,
        cost_usd=_amount(record.get("costUsd")),
        uses_gold_geometry=bool(metadata.get("usesGoldGeometry")),
        app_valid=app_valid if isinstance(app_valid, bool) else None,
        path=path,
        line=line.number,
        text=line.text,
        answer_file=_answer_file(record, path),
        latency_source=None if latency is None else source,
        site_wide=False,
        memo=memo,
    )


def _answer_file(record: Record, path: Path) -> Path | None:
    """The mask or GeoJSON file that a line names. A bad name is left to fail its own row."""
    name = record.get("maskPath") or record.get("geometryPath")
    return beside(path, name) if isinstance(name, str) and "\0" not in name else None


def _amount(value: Any) -> float | None:
    usable = type(value) in (int, float) and 0 <= value <= MAX_COORDINATE
    return float(value) if usable else None
