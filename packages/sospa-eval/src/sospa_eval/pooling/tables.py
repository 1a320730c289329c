"""Joining the per-scene tables that the two `instance_match` functions return."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sospa_eval._arrays import Floats
from sospa_eval.errors import InputError

SceneTables = Sequence[Mapping[float, Any]]


def stack_scenes(scenes: SceneTables, threshold: float, columns: int) -> Floats:
    """All scenes' rows at one threshold."""
    tables = [np.empty((0, columns))]
    for index, scene in enumerate(scenes):
        if threshold not in scene:
            raise InputError(f"scene {index}: it was not matched at the threshold {threshold}")
        table = np.asarray(scene[threshold], dtype=np.float64)
        if not table.size:
            continue
        if table.shape[1:] != (columns,) or not np.isfinite(table).all():
            raise InputError(f"scene {index}: expected rows of {columns} finite numbers")
        tables.append(table)
    return np.concatenate(tables)
