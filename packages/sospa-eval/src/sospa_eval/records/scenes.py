"""The lines of several scenes in flat arrays, and the rows that scoring keeps of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sospa_eval._arrays import Flags, Floats, Ints, offsets_of, spans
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
        track: For C-mAP, each line's id over time.
        links: For OpenLane-V2, each scene's two matrices: lanes to lanes, and lanes to boxes.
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
    track: Ints | None = None
    links: Sequence[tuple[Floats, Floats]] = ()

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
            track=None if self.track is None else self.track[lines],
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


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    """One row per prediction, in scene order and then input order.

    Attributes:
        truth_counts: `(scenes, classes)` true lines.
        pred_counts: `(scenes,)` rows.
        match: `(rows, thresholds)` the matched line's place in its scene's truth, or −1.
            For C-mAP, a hit on the line at place p by the wrong id is −2 − p.
        cost: `(rows, thresholds)` the match's normalised SOSPA cost; otherwise 0.
        loc: `(rows, thresholds)` the part of `cost` from distances of paired points.
        tracks: For C-mAP until all frames are in, `(rows, 1 + thresholds)`: the prediction's id,
            then that of each matched line.
        topology: For OpenLane-V2, `(scenes, 2, 2)`: for each matrix, the sum of the scores of its
            rows and columns, and their number.
    """

    truth_counts: Ints
    pred_counts: Ints
    label: Ints
    score: Floats
    match: Ints
    cost: Floats
    loc: Floats
    tracks: Ints | None = None
    topology: Floats | None = None

    @property
    def scene(self) -> Ints:
        return np.repeat(np.arange(len(self.pred_counts)), self.pred_counts)

    @property
    def matched(self) -> Flags:
        return self.match >= 0

    @property
    def switched(self) -> Flags:
        return self.match < -1

    @staticmethod
    def join(parts: Sequence["Rows"]) -> "Rows":
        columns = [key for key, column in vars(parts[0]).items() if column is not None]
        return Rows(**{key: np.concatenate([vars(part)[key] for part in parts]) for key in columns})

    def take_scenes(self, scenes: Ints) -> "Rows":
        rows = spans(offsets_of(self.pred_counts)[scenes], self.pred_counts[scenes])
        return Rows(
            truth_counts=self.truth_counts[scenes],
            pred_counts=self.pred_counts[scenes],
            label=self.label[rows],
            score=self.score[rows],
            match=self.match[rows],
            cost=self.cost[rows],
            loc=self.loc[rows],
            tracks=None if self.tracks is None else self.tracks[rows],
            topology=None if self.topology is None else self.topology[scenes],
        )
