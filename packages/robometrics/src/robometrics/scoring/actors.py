"""Other road users as one padded array, whatever their number and the length of their paths."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from robometrics.schemas.arrays import (
    Data,
    Floats,
    Mask,
    as_mask,
    as_path,
    check_finite,
    to_floats,
    unwrap,
)
from robometrics.scoring.distances import squared_distances


@dataclass(frozen=True)
class Actors:
    """Positions (..., M, T, D), which count only at the steps marked `present` (..., M, T).

    Attributes:
        shortest: The length of the shortest path as it was given.
    """

    points: Floats
    present: Mask
    shortest: int = 0

    def beside(self, ego: Floats) -> "Actors":
        """These actors on the steps of `ego` (..., T, D): cut if longer, absent after their end."""
        steps, dimensions = ego.shape[-2:]
        if self.points.size and self.points.shape[-1] != dimensions:
            raise ValueError(
                f"ego_traj has {dimensions} coordinates and actor_trajs {self.points.shape[-1]}"
            )
        if self.points.size and self.present.shape[-1] >= steps:
            return Actors(self.points[..., :steps, :], self.present[..., :steps], self.shortest)
        padded = _absent((*self.present.shape[:-1], steps), dimensions, self.shortest)
        if self.points.size:
            known = self.present.shape[-1]
            padded.points[..., :known, :], padded.present[..., :known] = self.points, self.present
        return padded

    def velocities(self, dt: float) -> Floats:
        """The rule of `kinematics.derivative`, within each unbroken run of present steps."""
        linked = self.present[..., 1:] & self.present[..., :-1]
        steps = np.diff(self.points, axis=-2) / dt
        count, ends = self.present.shape[-1], [(0, 0)] * (linked.ndim - 1) + [(2, 2)]
        steps, linked = np.pad(steps, [*ends, (0, 0)]), np.pad(linked, ends)[..., None]
        earlier, before, after, later = (steps[..., at : at + count, :] for at in range(4))
        has_earlier, has_before, has_after, has_later = (
            linked[..., at : at + count, :] for at in range(4)
        )
        rules = [
            (has_before & has_after, (before + after) / 2),
            (has_after & has_later, 1.5 * after - 0.5 * later),
            (has_before & has_earlier, 1.5 * before - 0.5 * earlier),
            (has_after, after),
            (has_before, before),
        ]
        return np.select([applies for applies, _ in rules], [velocity for _, velocity in rules])


def as_actors(actor_trajs: Data, actor_valid: Data = None) -> Actors:
    """Read one path, an (M, T, D) array or a ragged list, with an optional mask of known steps."""
    paths = actor_paths(actor_trajs)
    if isinstance(paths, np.ndarray) and paths.size and paths.shape[-1] in (2, 3):
        actors = Actors(paths, np.ones(paths.shape[:-1], dtype=bool), paths.shape[1])
    else:
        actors = _padded(list(paths))
    if actor_valid is not None:
        present = actors.present & _padded_mask(actor_valid, paths, actors.present.shape)
        actors = Actors(np.where(present[..., None], actors.points, 0.0), present, actors.shortest)
    check_finite(actors.points, "actor_trajs")
    return actors


def actor_paths(actor_trajs: Data) -> Floats | list[Floats]:
    """One unchecked array an actor."""
    given = unwrap(actor_trajs)
    if isinstance(given, Iterable) and not hasattr(given, "__len__"):
        given = list(given)
    try:
        array = to_floats(given, "actor_trajs")
    except ValueError:
        if not isinstance(given, Iterable):
            raise
        return [to_floats(path, f"actor_trajs[{index}]") for index, path in enumerate(given)]
    if not array.size:
        return list(array)
    if array.ndim not in (2, 3):
        raise ValueError(f"actor_trajs must be a path or a sequence of paths; got {array.shape}")
    return array if array.ndim == 3 else array[None]


def _padded(paths: list[Floats]) -> Actors:
    known = {index: path for index, path in enumerate(paths) if path.size}
    for index, path in known.items():
        as_path(np.zeros_like(path), f"actor_trajs[{index}]")  # values are checked after masking
    dimensions = {path.shape[1] for path in known.values()}
    if len(dimensions) > 1:
        raise ValueError("actor_trajs mixes paths of 2 and of 3 coordinates")
    lengths = [len(path) for path in known.values()]
    shape = (len(paths), max(lengths, default=0))
    actors = _absent(shape, max(dimensions, default=2), min(lengths, default=0))
    for index, path in known.items():
        actors.points[index, : len(path)], actors.present[index, : len(path)] = path, True
    return actors


def _padded_mask(actor_valid: Data, paths: Floats | list[Floats], shape: tuple[int, ...]) -> Mask:
    masks = [as_mask(row, "actor_valid", allow_empty=True) for row in unwrap(actor_valid)]
    if [mask.shape for mask in masks] != [path.shape[:1] for path in paths]:
        raise ValueError("actor_valid must hold one row per actor, with one flag per step")
    padded = np.zeros(shape, dtype=bool)
    for row, mask in zip(padded, masks, strict=True):
        row[: len(mask)] = mask
    return padded


def stack_actors(scenes: Sequence[Actors]) -> Actors:
    """The actors of several samples along a new first axis."""
    filled = {index: scene for index, scene in enumerate(scenes) if scene.points.size}
    dimensions = {scene.points.shape[-1] for scene in filled.values()}
    if len(dimensions) > 1:
        raise ValueError("actor_trajs mixes paths of 2 and of 3 coordinates")
    most = np.max([scene.present.shape for scene in scenes], axis=0)
    shortest = min((scene.shortest for scene in filled.values()), default=0)
    stacked = _absent((len(scenes), *most), max(dimensions, default=2), shortest)
    for index, scene in filled.items():
        count, steps = scene.present.shape
        stacked.points[index, :count, :steps] = scene.points
        stacked.present[index, :count, :steps] = scene.present
    return stacked


def _absent(shape: tuple[int, ...], dimensions: int, shortest: int) -> Actors:
    return Actors(np.zeros((*shape, dimensions)), np.zeros(shape, dtype=bool), shortest)


def least_present(values: Floats, present: Mask) -> Floats:
    """The least value over the actors present at each step, (..., T); inf where there is none."""
    known = values if present.all() else np.where(present, values, np.inf)
    return np.asarray(known.min(axis=-2, initial=np.inf))


def clearances(ego: Floats, actors: Actors) -> Floats:
    """The distance to the nearest actor at each step, (..., T); inf where there is none."""
    actors = actors.beside(ego)
    squares = squared_distances(actors.points, ego[..., None, :, :])
    return np.sqrt(least_present(squares, actors.present))


def share_within(gaps: Floats, reach: float) -> Floats:
    """Among the steps that have an actor, the share whose gap is at most `reach`."""
    return np.asarray((gaps <= reach).sum(axis=-1) / np.maximum((gaps < np.inf).sum(axis=-1), 1))
