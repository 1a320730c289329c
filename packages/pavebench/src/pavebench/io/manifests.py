"""Manifests: the list of a dataset's cases."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec

from evalcore.storage import to_json
from pavebench.errors import InputError, located, some_of, warn
from pavebench.io.cases import case_from_record, refuse_guide
from pavebench.io.text import (
    FORMAT_VERSION,
    PathLike,
    Record,
    beside,
    convert,
    read_case_record,
    read_lines,
    relative_to,
    without_nulls,
)
from pavebench.records.cases import Case, target_of
from pavebench.records.settings import Task


class _Row(msgspec.Struct, rename="camel"):
    metadata_path: str
    case_id: str | int | None = None
    tasks: list[str] = []
    split: str | None = None
    image_path: str | None = None


def load_manifest(path: PathLike, *, allow_guide: bool = False) -> list[Case]:
    """Read a manifest and all its cases, in order.

    Raises:
        InputError: If a file is damaged, an id repeats, or a case is a guide and `allow_guide`
            is not set.
    """
    manifest = Path(path)
    cases: list[Case] = []
    first_lines: dict[str, int] = {}
    for number, _, record in read_lines(manifest):
        with located(f"{manifest}: line {number}"):
            case = _listed_case(convert(without_nulls(record), _Row), manifest)
            if (first := first_lines.setdefault(case.case_id, number)) != number:
                raise InputError(f"case {case.case_id} is already listed on line {first}")
            if not allow_guide:
                refuse_guide(case)
        cases.append(case)
    if unknown := {task for case in cases for task in case.tasks} - set(Task):
        warn(f"{manifest}: unknown tasks are scored like semantic_mask: {some_of(unknown)}")
    return cases


def manifest_with(manifest: Path, case_id: str, metadata: Path, tasks: Sequence[str]) -> str:
    """The text of a manifest, new or not, with a case added or its row brought up to date."""
    path = relative_to(manifest, metadata)
    row: Record = {"caseId": case_id, "tasks": list(tasks), "metadataPath": path}
    lines, listed = [], False
    for line in read_lines(manifest) if manifest.exists() and manifest.stat().st_size else ():
        same_file = line.record.get("metadataPath") == path
        if line.record.get("caseId") == case_id and not same_file:
            raise InputError(f"{manifest}: line {line.number}: another case is named {case_id}")
        lines.append(to_json(line.record | row, indent=None) if same_file else line.text)
        listed |= same_file
    if not listed:
        lines.append(to_json(row | {"formatVersion": FORMAT_VERSION}, indent=None))
    return "\n".join(lines) + "\n"


def _listed_case(row: _Row, manifest: Path) -> Case:
    path = beside(manifest, row.metadata_path)
    case = case_from_record(read_case_record(path), path, split=row.split)
    if row.case_id is not None and str(row.case_id) != case.case_id:
        raise InputError(f"caseId is {row.case_id}, but {path} says {case.case_id}")
    case = replace(
        case,
        tasks=tuple(dict.fromkeys(row.tasks)) or case.tasks,
        image_path=beside(manifest, row.image_path) if row.image_path else case.image_path,
    )
    for task in case.tasks:
        target_of(case, task)
    return case
