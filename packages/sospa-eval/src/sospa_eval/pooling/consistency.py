"""C-mAP: the first predicted id to hit a true track owns it for the whole drive."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sospa_eval.pooling.precision import class_values
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings


def with_owners(rows: Rows, tokens: Sequence[str], drives: Mapping[str, str]) -> Rows:
    """Mark each hit by an id that does not own its track. `drives` has the frames in order."""
    assert rows.tracks is not None
    place = {token: index for index, token in enumerate(drives)}
    time = np.array([place[token] for token in tokens])[rows.scene]
    drive = np.unique([drives[token] for token in tokens], return_inverse=True)[1][rows.scene]
    match, predicted = rows.match.copy(), rows.tracks[:, 0]
    for column, true in enumerate(rows.tracks.T[1:]):
        hits = np.flatnonzero(match[:, column] >= 0)
        hits = hits[np.lexsort((time[hits], true[hits], rows.label[hits], drive[hits]))]
        track = np.column_stack([drive[hits], rows.label[hits], true[hits]])
        is_first = np.ones(len(hits), bool)
        is_first[1:] = (track[1:] != track[:-1]).any(axis=1)
        owners = predicted[hits[is_first]][np.cumsum(is_first) - 1]
        switched = hits[predicted[hits] != owners]
        match[switched, column] = -2 - match[switched, column]
    return replace(rows, match=match, tracks=None)


def upper_bound(rows: Rows, settings: Settings, _: list[float]) -> dict[str, float]:
    """The score if no id had ever switched."""
    forgiven = replace(rows, match=np.where(rows.switched, -2 - rows.match, rows.match))
    values = [each["AP"] for each in class_values(forgiven, settings)]
    return {f"{settings.mean_name}_upper_bound": float(np.mean(values))}
