"""Adapters for JSON exports of robot-learning episodes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

from robometrics.adapters.base import Adapter
from robometrics.errors import InputError, TrajectoryIOError
from robometrics.io.files import PathLike, read_json
from robometrics.io.trajectories import first_list, path_from_records
from robometrics.schemas import Trajectory

_EPISODE_FILES = ("trajectory.json", "episode.json", "data.json")


class LeRobotStyleAdapter(Adapter):
    """A list under `trajectory`, `points`, `states` or `steps`, in a JSON file or a folder."""

    format_name = "lerobot-style-json"
    _requires: ClassVar[Mapping[str, object]] = {"requires_lerobot": False}

    def load(self, path: PathLike) -> Trajectory:
        """Read each step's position, or else the first three values of its state."""
        file = Path(path)
        if file.is_dir():
            files = [file / name for name in _EPISODE_FILES if (file / name).is_file()]
            if not files:
                raise TrajectoryIOError(
                    f"{path}: the folder holds none of the files {', '.join(_EPISODE_FILES)}"
                )
            file = files[0]
        points = _points(file, read_json(file), ("trajectory", "points", "states", "steps"))
        return self._trajectory(path, path_from_records(file, points))


class RLDSStyleAdapter(Adapter):
    """An episode's `steps` or `trajectory` as JSON; of several `episodes`, the first."""

    format_name = "rlds-style-json"
    _requires: ClassVar[Mapping[str, object]] = {"requires_tensorflow": False}

    def load(self, path: PathLike) -> Trajectory:
        """Read each observation's position, or else the first three values of its state."""
        episode = read_json(path)
        if isinstance(episode, Mapping) and (episodes := first_list(episode, ["episodes"])):
            episode = episodes[0]
        points = _points(path, episode, ("steps", "trajectory"))
        return self._trajectory(path, path_from_records(path, points))


def _points(path: PathLike, episode: object, containers: Sequence[str]) -> list[object]:
    steps = first_list(episode, containers)
    if steps is None:
        raise InputError(f"{path}: expected a list under {' or '.join(containers)}")
    return [_position(step) for step in steps]


def _position(step: object) -> object:
    if isinstance(step, Mapping) and "state" not in step:
        step = step.get("observation", step)
    for key in "state", "observation.state", "position", "ee_position":
        if isinstance(step, Mapping) and not {"x", "y"} <= step.keys():
            step = step.get(key, step)
    return step[:3] if isinstance(step, list) else step
