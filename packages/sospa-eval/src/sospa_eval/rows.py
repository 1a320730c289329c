"""What scoring keeps of each prediction, so that nothing later has to match again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sospa_eval._arrays import Flags, Floats, Ints, offsets_of, spans


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    """One row a prediction, in scene order and then input order.

    Attributes:
        truth_counts: `(scenes, classes)` true lines.
        pred_counts: `(scenes,)` rows.
        match: `(rows, thresholds)` the matched line's place in its scene's truth, or −1.
        cost: `(rows, thresholds)` the match's normalised SOSPA cost; otherwise 0.
        loc: `(rows, thresholds)` the part of `cost` from distances of paired points.
    """

    truth_counts: Ints
    pred_counts: Ints
    label: Ints
    score: Floats
    match: Ints
    cost: Floats
    loc: Floats

    @property
    def scene(self) -> Ints:
        return np.repeat(np.arange(len(self.pred_counts)), self.pred_counts)

    @property
    def matched(self) -> Flags:
        return self.match >= 0

    @staticmethod
    def join(parts: Sequence["Rows"]) -> "Rows":
        columns = vars(parts[0])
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
        )
