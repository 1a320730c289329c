"""The pose of one frame in another, composed from the links that a bag's `/tf` publishes."""

import warnings
from collections.abc import Collection, Mapping
from itertools import pairwise

import numpy as np

from robometrics.errors import InputError, InputWarning
from robometrics.io.poses import Poses, interpolated, timed_poses

Link = tuple[str, str]
"""A parent frame and its child."""

Links = Mapping[Link, list[list[float]]]
"""Each link's rows of time, position and quaternion."""


def chained(name: str, frames: str, moving: Links, static: Links) -> Poses:
    """The poses of `a.b`, at the stamps of the moving link that is nearest to b."""
    links = {**{link: rows[-1:] for link, rows in static.items()}, **moving}
    steps = _route(frames, links)
    if not steps:
        found = ", ".join(sorted(".".join(link) for link in links))
        raise InputError(
            f"{name}: name one transform, as in /tf:parent.child, "
            f"whose frames are joined by links; found {found}"
        )
    keys = [step if step in links else (step[1], step[0]) for step in steps]
    tables = {key: np.array(links[key]) for key in keys}
    poses = {key: timed_poses(name, t[:, 0], t[:, 1:4], t[:, 4:]) for key, t in tables.items()}
    stamps = {
        key: own.times for key, own in poses.items() if key in moving and own.times is not None
    }
    if not stamps:
        raise InputError(f"{name}: these frames never move relative to each other")
    clock = list(stamps)[-1]
    if steps == [clock]:
        return poses[clock]

    times = stamps[clock]
    inside = np.all([(own[0] <= times) & (times <= own[-1]) for own in stamps.values()], axis=0)
    if not inside.any():
        raise InputError(f"{name}: its links were never published at the same time")
    if not inside.all():
        message = f"{name}: dropped {(~inside).sum()} stamps outside the span of another link"
        warnings.warn(message, InputWarning, stacklevel=4)
    times, pose = times[inside], np.eye(4)
    for step, key in zip(steps, keys, strict=True):
        own = poses[key].take(inside) if key == clock else poses[key]
        own = interpolated(own, times) if key in moving and key != clock else own
        pose = pose @ (_matrices(own) if step == key else np.linalg.inv(_matrices(own)))
    return Poses(pose[:, :3, 3], pose[:, :3, :3], times, name, skipped=poses[clock].skipped)


def _matrices(poses: Poses) -> np.ndarray:
    if poses.rotations is None:
        raise InputError(f"{poses.name}: a link of the chain has no orientations")
    matrices = np.tile(np.eye(4), (len(poses), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = poses.rotations, poses.positions
    return matrices


def _route(frames: str, links: Collection[Link]) -> list[Link]:
    """The fewest steps from a to b, along or against the links. A frame's name may hold dots."""
    routes: dict[str, list[str]]
    for start in sorted({frame for link in links for frame in link}):
        if not frames.lstrip("/").startswith(f"{start}."):
            continue
        end, routes, reached = (
            frames.lstrip("/")[len(start) + 1 :].lstrip("/"),
            {start: [start]},
            [start],
        )
        for frame in reached:
            for near, far in (step for link in links for step in (link, link[::-1])):
                if near == frame and far not in routes:
                    routes[far] = [*routes[frame], far]
                    reached.append(far)
        if end in routes:
            return list(pairwise(routes[end]))
    return []
