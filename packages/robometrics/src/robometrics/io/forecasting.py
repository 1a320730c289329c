"""The ETH/UCY and Argoverse 2 forecasting datasets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robometrics.errors import InputError
from robometrics.io.columns import column_roles
from robometrics.io.dataset import Dataset
from robometrics.io.files import PathLike, list_files, read_json, reading
from robometrics.io.number_rows import NumberRows, read_number_rows
from robometrics.io.tables import InputTable, checked_parquet, read_parquet
from robometrics.io.trajectories import path_from_records
from robometrics.schemas.arrays import Floats

SUBMISSION_LISTS = ["predicted_trajectory_x", "predicted_trajectory_y"]
_AV2_OBSERVED, _AV2_STEPS = 50, 110
_AV2_LEAST_CATEGORY = {"focal": 3, "scored": 2, "complete": 0}
_AV2_LABELS = {"scenario": "scenario_id", "object_type": "object_type", "city": "city"}
_AV2_COLUMNS = ("track_id", "object_category", "timestep", "position_x", "position_y")


def load_eth_ucy(
    path: PathLike, *, observed: int = 8, predicted: int = 12, frame_step: int = 10
) -> Dataset:
    """Cut every window of `observed + predicted` steps from a scene, or a folder of `.txt` scenes.

    Rows are frame, pedestrian, x, y. A window's id is `scene/pedestrian/first frame`, where the
    scene is the file's stem. One pedestrian's windows overlap, so they form a group. The labels
    are `scene`, `pedestrian` and `start`, which is shared by windows that run at the same time.
    """
    if min(observed, predicted, frame_step) < 1:
        raise InputError("observed, predicted and frame_step must be at least 1")
    files = list_files(path, [".txt"]) if Path(path).is_dir() else [Path(path)]
    length = observed + predicted
    scenes = [(file.stem, _windows(read_number_rows(file), length, frame_step)) for file in files]
    keys = [(scene, int(w[0, 1]), int(w[0, 0])) for scene, windows in scenes for w in windows]
    if not keys:
        raise InputError(
            f"{path}: no pedestrian has {length} successive rows {frame_step} frames apart"
        )
    points = np.concatenate([windows[:, :, 2:] for _, windows in scenes])
    return Dataset(
        name=str(path),
        trajectories=np.ascontiguousarray(points[:, observed:]),
        observed=np.ascontiguousarray(points[:, :observed]),
        ids=[f"{scene}/{walker}/{frame}" for scene, walker, frame in keys],
        labels={
            "scene": [scene for scene, _, _ in keys],
            "pedestrian": [f"{scene}/{walker}" for scene, walker, _ in keys],
            "start": [f"{scene}/{frame}" for scene, _, frame in keys],
        },
        group_by="pedestrian",
    )


def _windows(rows: NumberRows, length: int, frame_step: int) -> Floats:
    if rows.values.shape[1] != 4:
        raise rows.fault(0, f"{rows.values.shape[1]} columns, but ETH/UCY has frame, id, x, y")
    unfit = ((rows.values[:, :2] % 1 != 0) | (np.abs(rows.values[:, :2]) > 2**53)).any(axis=1)
    if unfit.any():
        raise rows.fault(int(unfit.argmax()), "frame and pedestrian must be whole numbers")
    order = np.lexsort((rows.values[:, 0], rows.values[:, 1]))
    values = rows.values[order]
    same_walker, frames_apart = np.diff(values[:, 1]) == 0, np.diff(values[:, 0])
    repeated = same_walker & (frames_apart == 0)
    if repeated.any():
        raise rows.fault(order[repeated.argmax() + 1], "this pedestrian is in this frame twice")
    breaks = np.concatenate([[0], np.cumsum(~same_walker | (frames_apart != frame_step))])
    starts = np.arange(max(len(values) - length + 1, 0))
    starts = starts[breaks[starts] == breaks[starts + length - 1]]
    return np.asarray(values[starts[:, None] + np.arange(length)])


def load_argoverse2(path: PathLike, *, tracks: str = "focal") -> Dataset:
    """Read a scenario's Parquet file, or all under a folder: 50 observed and 60 future steps.

    A track's id is `scenario id/track id`, and one scenario's tracks form a group. The labels
    are `scenario`, `object_type` and `city`.

    Args:
        tracks: `focal`, as in the single-agent benchmark; `scored`, as in the multi-agent one;
            or `complete`, for every track with all 110 steps.
    """
    if tracks not in _AV2_LEAST_CATEGORY:
        raise InputError(f"unknown tracks {tracks!r}; use focal, scored or complete")
    files = list_files(path, [".parquet"], "**/*") if Path(path).is_dir() else [Path(path)]
    found = [track for file in files for track in _scenario_tracks(file, tracks)]
    if not found:
        raise InputError(f"{path}: no {tracks} track")
    points = np.stack([points for _, _, points in found])
    return Dataset(
        name=str(path),
        trajectories=np.ascontiguousarray(points[:, _AV2_OBSERVED:]),
        observed=np.ascontiguousarray(points[:, :_AV2_OBSERVED]),
        ids=[f"{labels['scenario']}/{track}" for track, labels, _ in found],
        labels={name: [labels[name] for _, labels, _ in found] for name in _AV2_LABELS},
        group_by="scenario",
    )


def _scenario_tracks(path: Path, tracks: str) -> Sequence[tuple[str, dict[str, str], Floats]]:
    table = read_parquet(path, [*_AV2_COLUMNS, *_AV2_LABELS.values()])
    track_column, *number_columns = (table.require(name) for name in _AV2_COLUMNS)
    category, step, x, y = (table.numbers(name) for name in number_columns)
    labels = {name: table.labels(table.require(column)) for name, column in _AV2_LABELS.items()}
    track_ids = np.array(table.filled_labels(track_column))
    found = []
    for track in np.unique(track_ids[category >= _AV2_LEAST_CATEGORY[tracks]]):
        rows = np.flatnonzero(track_ids == track)
        rows = rows[np.argsort(step[rows])]
        if np.array_equal(step[rows], np.arange(_AV2_STEPS)):
            own = {name: column[rows[0]] for name, column in labels.items()}
            found.append((str(track), own, np.column_stack([x[rows], y[rows]])))
        elif category[rows[0]] >= _AV2_LEAST_CATEGORY["scored"]:
            raise InputError(
                f"{path}: track {track}: has {len(rows)} rows, not steps 0 to {_AV2_STEPS - 1}; "
                "the test split holds no future to score against"
            )
    return found


def submission_from_table(table: InputTable) -> Dataset:
    """An Argoverse 2 submission, given its flat columns: one row per mode, in any order."""
    path = table.source
    keys = [table.require(name) for name in ("scenario_id", "track_id")]
    names = [f"{s}/{t}" for s, t in zip(*map(table.filled_labels, keys), strict=True)]
    probability = table.require("probability")
    ids, track = np.unique(names, return_inverse=True)
    order, ends = np.argsort(track, kind="stable"), np.cumsum(np.bincount(track))[:-1]
    points = np.empty((len(table), _AV2_STEPS - _AV2_OBSERVED, 2))
    with reading(path, "an Argoverse 2 submission"), Path(path).open("rb") as file:
        lists = checked_parquet(path, file).read(SUBMISSION_LISTS)
        lists.validate(full=True)
        for axis, name in enumerate(SUBMISSION_LISTS):
            column = lists[name].combine_chunks()
            unfit = column.value_lengths().to_numpy(zero_copy_only=False) != points.shape[1]
            if unfit.any():
                raise table.fault(
                    int(unfit.argmax()), f"{name} must hold {points.shape[1]} numbers"
                )
            points[:, :, axis] = (
                column.flatten().to_numpy(zero_copy_only=False).reshape(len(table), -1)[order]
            )
    weights = np.split(table.numbers(probability)[order], ends)
    check_probabilities(path, ids.tolist(), weights)
    return Dataset(
        name=path,
        trajectories=np.split(points, ends),
        ids=ids.tolist(),
        inputs={"probabilities": weights},
        columns=column_roles(table.all_names, id=keys, values=[*SUBMISSION_LISTS, probability]),
    )


def check_probabilities(source: str, ids: Sequence[str] | None, weights: Sequence[Floats]) -> None:
    for row, own in enumerate(weights):
        if not abs((total := sum(own.tolist())) - 1) <= 1e-5:
            raise InputError(
                f"{source}: track {ids[row] if ids else row}: its probabilities sum to "
                f"{total:.6g}, but Argoverse 2 needs 1"
            )


def load_argoverse2_map(path: PathLike) -> list[Floats]:
    """The drivable areas of a scenario's map file, as the polygons that `offroad_rate` takes."""
    document = read_json(path)
    try:
        areas = {key: list(a["area_boundary"]) for key, a in document["drivable_areas"].items()}
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{path}: expected drivable_areas, each with an area_boundary") from None
    return [path_from_records(f"{path}: area {key}", ring)[:, :2] for key, ring in areas.items()]
