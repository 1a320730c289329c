"""Validated lines of several scenes, in flat arrays."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from sospa_eval._arrays import Flags, Floats, Ints
from sospa_eval.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Scenes:
    """One side, truth or predictions, of a batch. Lines are in scene order.

    Attributes:
        count: The number of scenes, those without lines included.
        points: `(N, 3)` metres, z being 0 in 2-D. Line i is `points[starts[i]:ends[i]]`.
        scene: Each line's scene, counted within the batch.
        label: Each line's class, as a position in the categories.
        position: Each line's place in its scene's input.
        locate: Names a `(scene, position)` for messages.
    """

    count: int
    points: Floats
    starts: Ints
    ends: Ints
    scene: Ints
    label: Ints
    score: Floats
    position: Ints
    locate: Callable[[int, int], str]

    def take(self, lines: Ints | Flags) -> "Scenes":
        """A selection of the lines, sharing the points."""
        return replace(
            self,
            starts=self.starts[lines],
            ends=self.ends[lines],
            scene=self.scene[lines],
            label=self.label[lines],
            score=self.score[lines],
            position=self.position[lines],
        )

    def line(self, index: int) -> Floats:
        return self.points[self.starts[index] : self.ends[index]]

    def per_scene(self, values: Floats | Flags) -> Ints:
        """Sum whole per-line values within each scene."""
        return np.bincount(self.scene, values, self.count).astype(np.int64)

    def refuse(self, faulty: Flags, cause: Callable[[int], str]) -> None:
        """Raise for the first faulty line, if there is one."""
        if faulty.any():
            line = int(faulty.argmax())
            where = self.locate(int(self.scene[line]), int(self.position[line]))
            raise InputError(f"{where}: {cause(line)}")
