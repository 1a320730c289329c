"""The `*_infos_val.pkl` file of mmdet3d code bases: one record per frame."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sospa_eval import limits
from sospa_eval._arrays import Floats
from sospa_eval.errors import InputError
from sospa_eval.io.tokens import by_token
from sospa_eval.io.values import as_numbers

Records = dict[str, Mapping[str, Any]]

INFOS_KEYS = ("samples", "infos")
DRIVE_KEYS = ("scene_name", "scene_token", "log_id")
PLACE_KEYS = ("location", "map_location")
_ROUNDING = 0.01


def infos_records(name: str, content: Any) -> Records:
    """The records by token, in the file's order."""
    records = first_of(content, INFOS_KEYS) if isinstance(content, Mapping) else content
    if not isinstance(records, list | tuple):
        raise InputError(
            f"{name}: expected an infos file, which is a list of records, by itself or under "
            '"samples" or "infos"'
        )
    for index, record in enumerate(records):
        if not isinstance(record, Mapping) or "token" not in record:
            raise InputError(f"{name}: record {index} has no token, so this is not an infos file")
    return dict(by_token(name, ((record["token"], record) for record in records)))


def pose_of(record: Mapping[str, Any], where: str) -> tuple[Floats, Floats]:
    """The rotation matrix and the translation that take a frame's points to the world."""
    rotation, translation = (
        first_of(record, (f"e2g_{part}", f"ego2global_{part}"))
        for part in ("rotation", "translation")
    )
    if rotation is None or translation is None:
        raise InputError(
            f"{where}: no pose (ego2global_rotation and ego2global_translation), which tracking "
            "needs; give --groups an infos file, or give track ids for both sides"
        )
    rotation = as_numbers(rotation, f"{where}, rotation")
    if rotation.shape == (4,) and abs(np.hypot.reduce(rotation) - 1) < _ROUNDING:
        w, x, y, z = rotation / np.linalg.norm(rotation)
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        rotation = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    is_small = rotation.shape == (3, 3) and np.abs(rotation).max() < 2
    if not is_small or np.abs(rotation @ rotation.T - np.eye(3)).max() > _ROUNDING:
        raise InputError(f"{where}: the rotation is neither a 3x3 rotation nor a unit quaternion")
    translation = _vector(translation, f"{where}, translation")
    if (lidar := record.get("lidar2ego_translation")) is not None:
        translation[:2] += (rotation @ _vector(lidar, f"{where}, lidar2ego_translation"))[:2]
    return rotation, translation


def _vector(values: Any, where: str) -> Floats:
    vector = as_numbers(values, where)
    if vector.shape != (3,) or np.abs(vector).max() > limits.MAX_COORDINATE:
        raise InputError(f"{where}: expected x, y and z, within ±{limits.MAX_COORDINATE:g} m")
    return vector


def first_of(record: Mapping[Any, Any], keys: Iterable[str]) -> Any:
    """The value of the first of these keys that the record has, or None."""
    return next((record[key] for key in keys if record.get(key) is not None), None)
