"""Reading many trajectories at once."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from robometrics.errors import InputError, TrajectoryIOError
from robometrics.io.files import PathLike, read_json
from robometrics.io.trajectories import (
    finite_number,
    load_csv_with_height,
    load_trajectory,
    load_trajectory_json,
    path_from_records,
)
from robometrics.schemas.arrays import Floats

__all__ = ["load_nuscenes_trajectories", "load_trajectory_batch", "trajectories_to_dataset"]

_READERS: dict[str, Callable[[PathLike], Floats]] = {
    "auto": load_trajectory,
    "csv": load_csv_with_height,
    "json": load_trajectory_json,
}

Annotation = Mapping[str, Any]


def load_trajectory_batch(paths: Sequence[PathLike], *, format: str = "auto") -> list[Floats]:
    """Read each file as `csv`, as `json`, or by its suffix (`auto`).

    Any file that fails to load raises `TrajectoryIOError`.
    """
    if format not in _READERS:
        raise InputError(f"unknown format {format!r}; use auto, csv or json")
    try:
        return [_READERS[format](path) for path in paths]
    except InputError as error:
        raise TrajectoryIOError(str(error)) from error


def trajectories_to_dataset(
    ego_paths: Sequence[PathLike], gt_paths: Sequence[PathLike], *, format: str = "auto"
) -> tuple[list[Floats], list[Floats]]:
    """Read the predictions and ground truths that `Evaluator.evaluate_dataset` takes."""
    if len(ego_paths) != len(gt_paths):
        raise InputError(f"got {len(ego_paths)} ego paths for {len(gt_paths)} ground truths")
    return (
        load_trajectory_batch(ego_paths, format=format),
        load_trajectory_batch(gt_paths, format=format),
    )


def load_nuscenes_trajectories(
    sample_annotation_path: PathLike,
    instance_token: str | None = None,
    *,
    follow_links: bool = False,
) -> dict[str, Floats]:
    """Each instance's N×3 translations from a nuScenes `sample_annotation.json`.

    Annotations are ordered by `timestamp` if all of an instance's have one, else as in the file.
    With `follow_links`, they are ordered by their `prev` and `next` tokens instead.
    """
    annotations = read_json(sample_annotation_path)
    if not isinstance(annotations, list):
        raise InputError(f"{sample_annotation_path}: expected a list of annotations")
    instances: dict[str, list[Annotation]] = defaultdict(list)
    for index, annotation in enumerate(annotations):
        if not (isinstance(annotation, Mapping) and "instance_token" in annotation):
            raise InputError(f"{sample_annotation_path}: annotation {index}: no instance_token")
        if instance_token in (None, annotation["instance_token"]):
            if (time := annotation.get("timestamp")) is not None and finite_number(time) is None:
                raise InputError(
                    f"{sample_annotation_path}: annotation {index}: "
                    f"timestamp must be a finite number, found {time!r:.40}"
                )
            instances[str(annotation["instance_token"])].append(annotation)

    trajectories = {}
    for token, own in instances.items():
        source = f"{sample_annotation_path}: instance {token}"
        ordered = _by_links(source, own) if follow_links else _by_time(own)
        trajectories[token] = path_from_records(source, [a.get("translation") for a in ordered])
    return trajectories


def _by_time(annotations: list[Annotation]) -> list[Annotation]:
    times = [finite_number(annotation.get("timestamp")) for annotation in annotations]
    if None in times:
        return annotations
    return sorted(annotations, key=lambda annotation: float(annotation["timestamp"]))


def _by_links(source: str, annotations: list[Annotation]) -> list[Annotation]:
    unvisited = {str(annotation.get("token")): annotation for annotation in annotations}
    token = next((key for key, annotation in unvisited.items() if not annotation.get("prev")), None)
    chain = []
    while token in unvisited:
        chain.append(unvisited.pop(token))
        token = str(chain[-1].get("next"))
    if len(chain) != len(annotations):
        raise InputError(f"{source}: its links join {len(chain)} of {len(annotations)} annotations")
    return chain
