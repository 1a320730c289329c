"""Scores as functions of a weight for each scene or group, so that any can be left out."""

import numpy as np

from evalcore.stats import Statistic, Units
from sospa_eval._arrays import Flags, Floats, Ints
from sospa_eval._jit import kernel
from sospa_eval.pooling.pld import Sums, pool_pld, scene_sums
from sospa_eval.pooling.precision import rank_class
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings

LEVELS = 10  # the steps of recall in OpenLane-V2's AP
_DRAWS_AT_ONCE = 32  # enough to vectorise, few enough for the weights to stay in cache


def ap_statistic(rows: Rows, settings: Settings, units: Units) -> Statistic:
    classes = [class_ap(rows, units, label) for label in range(len(settings.class_ids))]
    return lambda weights: _with_mean(np.column_stack([each(weights) for each in classes]))


def pld_statistic(rows: Rows, settings: Settings, units: Units) -> Statistic:
    by_unit = unit_sums(scene_sums(rows).swapaxes(0, 1), units)

    def pld(weights: Floats) -> Floats:
        drawn = Sums(*np.einsum("du,uf...->fd...", weights, by_unit))
        return _with_mean(
            pool_pld(drawn, settings.norm, settings.used_thresholds).cost.mean(axis=2)
        )

    return pld


def unit_sums(of_scenes: Floats, units: Units) -> Floats:
    sums = np.zeros((units.count, *of_scenes.shape[1:]))
    np.add.at(sums, units.index, of_scenes)
    return sums


def _with_mean(classes: Floats) -> Floats:
    return np.column_stack([classes.mean(axis=1), classes])


def class_ap(rows: Rows, units: Units, label: int, at_levels: bool = False) -> Statistic:
    """One class's AP as a mean over thresholds: by area, or at eleven levels of recall."""
    ranking = rank_class(rows, label)
    # Misses below the last hit add no area.
    ranked = np.flatnonzero(ranking.hits.any(axis=0)).max(initial=-1) + 1
    unit = units.index[rows.scene[ranking.rows[:ranked]]].astype(np.int64)
    hits = np.ascontiguousarray(ranking.hits.T[:ranked])
    counts = np.array(
        [
            units.totals(rows.truth_counts[:, label]),
            np.bincount(units.index[rows.scene[ranking.rows]], minlength=units.count),
            np.bincount(unit, minlength=units.count),
            *(np.bincount(unit, each, units.count) for each in hits.T),
        ]
    )

    def some_draws(weights: Floats) -> Floats:
        by_unit = np.ascontiguousarray(weights.T)
        # Not `@`: BLAS would start threads that cost more than this small product.
        drawn = np.einsum("cu,ud->cd", counts, by_unit, order="C")
        truth, predicted, seen = drawn[:3]
        divisor = np.maximum(truth, 1)
        areas, best = np.zeros((2, *drawn[3:].shape))
        _add_areas(by_unit, unit, hits, seen, drawn[3:], divisor, at_levels, areas, best)
        if not at_levels:
            return np.asarray(areas.mean(axis=0) / divisor)
        return np.where(truth + predicted, (areas + best).mean(axis=0) / (LEVELS + 1), 1)

    def ap(weights: Floats) -> Floats:
        starts = range(0, len(weights), _DRAWS_AT_ONCE)
        return np.concatenate([some_draws(weights[at : at + _DRAWS_AT_ONCE]) for at in starts])

    return ap


@kernel
def _add_areas(
    weights: Floats,
    unit: Ints,
    hits: Flags,
    seen: Floats,
    found: Floats,
    truth: Floats,
    at_levels: bool,
    areas: Floats,
    best: Floats,
) -> None:
    """Sum over hits the best precision from there down, times the hits or the levels gained there.

    It walks up from the lowest score, counting down `seen` and `found`, which start as totals.
    """
    thresholds, draws = found.shape
    for rank in range(len(unit) - 1, -1, -1):
        weight = weights[unit[rank]]
        for column in range(thresholds):
            if hits[rank, column]:
                area, envelope, count = areas[column], best[column], found[column]
                for draw in range(draws):
                    precision = count[draw] / (seen[draw] if seen[draw] > 1 else 1.0)
                    envelope[draw] = precision if precision > envelope[draw] else envelope[draw]
                    rise = weight[draw]
                    if at_levels:
                        below = np.floor(LEVELS * (count[draw] - rise) / truth[draw])
                        rise = np.floor(LEVELS * count[draw] / truth[draw]) - below
                    area[draw] += rise * envelope[draw]
                    count[draw] -= weight[draw]
        for draw in range(draws):
            seen[draw] -= weight[draw]
