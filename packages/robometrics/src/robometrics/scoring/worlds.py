"""Argoverse 2's multi-agent scores. World k is mode k of every track of one scenario."""

import numpy as np

from robometrics.schemas.arrays import Floats
from robometrics.scoring.declaration import NOT_NEGATIVE, SHARE, Scale
from robometrics.scoring.distances import distances, step_errors

_MISS_METRES = 2.0
_COLLISION_METRES = 1.0

OF_SCENARIOS = {
    "av2_world_ade": Scale("average error of the best world", NOT_NEGATIVE),
    "av2_world_fde": Scale("final error of the best world", NOT_NEGATIVE),
    "av2_world_brier_fde": Scale("final error of the best world plus Brier penalty", NOT_NEGATIVE),
}
OF_TRACKS = {
    "av2_actor_miss_rate": Scale("share of tracks that miss by over 2 m", SHARE, is_rate=True),
    "av2_actor_collision_rate": Scale("share of tracks that collide", SHARE, is_rate=True),
}


def world_scores(modes: Floats, truths: Floats, probabilities: Floats) -> Floats:
    """One row per track, and one column for each of `OF_SCENARIOS` and then `OF_TRACKS`.

    `modes` is tracks x K x T x 2. The best world is the first with the lowest mean final error.
    """
    errors = step_errors(modes, truths)
    best = int(errors[:, :, -1].mean(axis=0).argmin())
    world, errors = modes[:, best], errors[:, best]
    gaps = distances(world[:, None], world[None]).min(axis=-1)
    np.fill_diagonal(gaps, np.inf)
    final = errors[:, -1].mean()
    of_scenario = errors.mean(), final, final + (1 - probabilities[best]) ** 2
    of_tracks = errors[:, -1] > _MISS_METRES, gaps.min(axis=1) < _COLLISION_METRES
    return np.column_stack(np.broadcast_arrays(*of_scenario, *of_tracks)).astype(np.float64)
