"""OpenLane-V2's score and its four parts. Class 0 is the lanes, and the others are attributes."""

import numpy as np

from evalcore.stats import Statistic, Units
from sospa_eval._arrays import Flags, Floats
from sospa_eval.pooling.precision import (
    NOTABLE_TIE_EFFECT,
    ap_scores,
    precision_envelope,
    rank_class,
    tie_effect,
    tie_warning,
)
from sospa_eval.pooling.reweighting import LEVELS, class_ap, unit_sums
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings

PARTS = {
    "DET_l": "lanes found (DET_l)",
    "DET_t": "traffic elements found (DET_t)",
    "TOP_ll": "lane to lane links (TOP_ll)",
    "TOP_lt": "lane to element links (TOP_lt)",
}


def eleven_point_ap(hits: Flags, truth: int) -> float:
    """The mean of the best precision at a recall of at least 0, 0.1, ... 1.

    >>> round(11 * eleven_point_ap(np.array([True, False, False, True]), truth=2), 6)
    8.5
    """
    if not truth:
        return float(not len(hits))
    envelope = np.append(precision_envelope(hits), 0)
    needed = -(-np.arange(LEVELS + 1) * truth // LEVELS)  # whole numbers, so that 0.7 is reached
    return float(envelope[np.clip(needed - 1, 0, len(envelope) - 1)].mean())


def class_values(rows: Rows, settings: Settings) -> list[dict[str, float]]:
    """Boxes have one threshold of their own, so their columns of `match` are all the same."""
    lanes, *boxes = (rank_class(rows, label) for label in range(len(settings.class_ids)))
    of_lanes = [eleven_point_ap(hits, lanes.truth) for hits in lanes.hits]
    of_boxes = [{"AP": eleven_point_ap(each.hits[0], each.truth)} for each in boxes]
    return [ap_scores(of_lanes, settings.used_thresholds), *of_boxes]


def totals(rows: Rows, settings: Settings, of_classes: list[float]) -> dict[str, float]:
    assert rows.topology is not None
    (values,) = _scores(np.array([of_classes]), np.sort(rows.topology, axis=0).sum(axis=0)[None])
    return dict(zip([settings.mean_name, *PARTS], values.tolist(), strict=True))


def statistic(rows: Rows, settings: Settings, units: Units) -> Statistic:
    assert rows.topology is not None
    labels = range(len(settings.class_ids))
    classes = [class_ap(rows, units, label, at_levels=True) for label in labels]
    by_unit = unit_sums(rows.topology, units)
    return lambda weights: _scores(
        np.column_stack([each(weights) for each in classes]),
        np.einsum("du,u...->d...", weights, by_unit),
    )


def row_warnings(rows: Rows, settings: Settings, place: str) -> list[str]:
    rankings = {name: rank_class(rows, label) for label, name in enumerate(settings.class_ids)}
    warnings = []
    if empty := [name for name, each in rankings.items() if not each.truth and not len(each.rows)]:
        warnings.append(
            f"there are no true and no predicted items of {', '.join(empty)}{place}; the protocol "
            "gives each of these a perfect AP of 1"
        )
    effect = 0.0 if place else max(tie_effect(each, eleven_point_ap) for each in rankings.values())
    return warnings + [tie_warning(effect)] * (effect > NOTABLE_TIE_EFFECT)


def _scores(of_classes: Floats, topology: Floats) -> Floats:
    """`(draws, 5)`: OLS and its parts."""
    lanes, boxes = of_classes[:, 0], of_classes[:, 1:].mean(axis=1)
    links = topology[..., 0] / np.maximum(topology[..., 1], 1)
    return np.column_stack([(lanes + boxes + np.sqrt(links).sum(axis=1)) / 4, lanes, boxes, links])
