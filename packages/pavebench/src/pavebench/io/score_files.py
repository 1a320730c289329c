"""Score files, in this package's format or the original's."""

from pathlib import Path
from typing import Any

from evalcore.schemas import FormatError, Provenance
from evalcore.storage import to_jsonable, write_json
from pavebench.errors import InputError, located
from pavebench.io.text import PathLike, Record, convert, read_record
from pavebench.limits import MAX_FILE_BYTES
from pavebench.records.results import Scores

SCORES_FORMAT = "pavebench/scores"
SCORES_VERSION = 2


def load_scores(path: PathLike) -> Scores:
    """Read a score file. One that the original PaveBench wrote has no `provenance`."""
    record = read_record(Path(path), MAX_FILE_BYTES)
    with located(path):
        if "provenance" in record:
            try:
                Provenance.read(record["provenance"], format=SCORES_FORMAT, newest=SCORES_VERSION)
            except FormatError as error:
                raise InputError(str(error)) from error
        return convert(record, Scores, "not a score file")


def save_scores(scores: Scores, path: PathLike) -> None:
    """Write a score file, whole or not at all."""
    write_json(path, scores_record(scores))


def scores_record(scores: Scores) -> Record:
    """The JSON layout, which leaves out the stall keys if unused, and groups within groups."""
    record: Record = to_jsonable(scores)
    if not scores.stall_results:
        del record["stallSummary"], record["stallResults"]
    if scores.provenance is None:
        del record["provenance"]
    for summary in (record["summary"], record.get("stallSummary") or {}):
        for key in _group_keys(summary):
            for group in summary[key].values():
                for nested in _group_keys(group):
                    del group[nested]
    return record


def _group_keys(summary: dict[str, Any]) -> list[str]:
    return [key for key in summary if key.startswith("by")]
