"""The `*_infos_val.pkl` file of mmdet3d code bases: one record per frame."""

from collections.abc import Iterable, Mapping
from typing import Any

from sospa_eval.errors import InputError
from sospa_eval.io.tokens import by_token

DRIVE_KEYS = ("scene_name", "scene_token", "log_id")
PLACE_KEYS = ("location", "map_location")


def infos_records(name: str, content: Any) -> dict[str, Mapping[str, Any]]:
    """The records by token, in the file's order."""
    records = first_of(content, ("samples", "infos")) if isinstance(content, Mapping) else content
    if not isinstance(records, list | tuple):
        raise InputError(
            f"{name}: expected an infos file, which is a list of records, by itself or under "
            '"samples" or "infos"'
        )
    for index, record in enumerate(records):
        if not isinstance(record, Mapping) or "token" not in record:
            raise InputError(f"{name}: record {index} has no token, so this is not an infos file")
    return dict(by_token(name, ((record["token"], record) for record in records)))


def first_of(record: Mapping[Any, Any], keys: Iterable[str]) -> Any:
    """The value of the first of these keys that the record has, or None."""
    return next((record[key] for key in keys if record.get(key) is not None), None)
