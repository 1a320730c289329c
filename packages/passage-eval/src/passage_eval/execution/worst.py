"""Keeping the worst routes of a series as it streams past."""

import numpy as np

from passage_eval.contracts import Floats, Scene
from passage_eval.runs.records import RequestRecord
from passage_eval.runs.scores import THUMBNAIL_SIDE, WORST_KEPT, Thumbnail, WorstRoute
from passage_eval.scoring import RouteScore

_DRAWN_CELLS = 20_000


class WorstKeeper:
    """The first failures and the costliest legal routes; failures alone would crowd those out."""

    def __init__(self, seed: int | None) -> None:
        self._seed = seed
        self._failed: list[WorstRoute] = []
        self._costly: list[WorstRoute] = []

    def offer(self, scene: Scene, record: RequestRecord, route: Floats, score: RouteScore) -> None:
        kept = self._costly if score.valid else self._failed
        if score.regret <= (kept[-1].regret if len(kept) == WORST_KEPT else 0):
            return
        drawable = route[np.isfinite(route).all(axis=1)][:_DRAWN_CELLS]
        kept.append(
            WorstRoute(
                sample_id=scene.sample_id,
                seed=self._seed,
                status=record.status,
                reason=record.reason,
                regret=score.regret,
                route=drawable.tolist(),
                reference=scene.oracle_path.tolist(),
                terrain=_thumbnail(scene),
            )
        )
        kept.sort(key=lambda each: -each.regret)
        del kept[WORST_KEPT:]

    def routes(self) -> list[WorstRoute]:
        return self._failed + self._costly


def _thumbnail(scene: Scene) -> Thumbnail:
    stride = -(-max(scene.elevation.shape) // THUMBNAIL_SIDE)
    heights = scene.elevation[::stride, ::stride]
    relief = float(np.ptp(heights))
    levels = (heights - heights.min()) * (65535 / relief if relief else 0)
    return Thumbnail(
        rows=heights.shape[0],
        cols=heights.shape[1],
        stride=stride,
        cell_size_m=scene.pixel_size_m,
        relief_m=relief,
        heights=levels.round().astype("<u2").tobytes(),
        obstacles=np.packbits(scene.obstacles[::stride, ::stride]).tobytes(),
    )
