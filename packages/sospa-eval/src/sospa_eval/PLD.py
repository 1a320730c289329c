"""PLD from the rows of `instance_match_pld`. Also importable as `sospa_eval.pld`."""

from collections.abc import Sequence, Sized

import numpy as np

from sospa_eval import constants
from sospa_eval.errors import InputError
from sospa_eval.io.values import SceneTables, stack_scenes
from sospa_eval.pooling.pld import Sums, pld_scores, pool_pld
from sospa_eval.records.settings import checked_thresholds
from sospa_eval.types import MetricsConfig

__all__ = ["calculate_pld"]


def calculate_pld(
    tp_fp_c_err_score_list: SceneTables,
    thresholds: Sequence[float],
    num_gts_points: Sized,
    config: MetricsConfig | None = None,
) -> tuple[float, dict[str, float]]:
    """Pool one class over scenes. Under the default norm PLD is from 0 to 1; lower is better.

    Args:
        tp_fp_c_err_score_list: One result of `instance_match_pld` per scene.
        num_gts_points: One entry for each true line in all scenes; only their number counts.

    Returns:
        `PLD_cost`, and a dict of cost and loc at each threshold and as means over them.
    """
    thresholds, truth = checked_thresholds(thresholds), len(num_gts_points)
    sums = []
    for threshold in thresholds:
        rows = stack_scenes(tp_fp_c_err_score_list, threshold, columns=6)
        if ((rows[:, 5] < 0) | (rows[:, 5] > 1)).any():
            raise InputError("PLD needs scores that are probabilities from 0 to 1")
        matched = rows[:, 0] > 0
        _, _, cost, distance, scaling, score = rows[matched].T
        if len(score) > truth:
            raise InputError(f"num_gts_points lists {truth} lines, yet {len(score)} were matched")
        unmatched_score = rows[~matched, 5].sum()
        loc = score @ (distance / scaling)
        sums.append([truth, len(score), score.sum(), unmatched_score, score @ cost, loc])
    pld = pool_pld(Sums(*np.array(sums).T), (config or constants.METRICS_CONFIG).norm, thresholds)
    scores = pld_scores(pld.cost, pld.loc, thresholds)
    return scores["PLD_cost"], scores
