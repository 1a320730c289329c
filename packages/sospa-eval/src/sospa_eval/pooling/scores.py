"""The established result dict."""

from typing import Any

import numpy as np

from sospa_eval.pooling.pld import pld_scores, pool_pld, total_sums
from sospa_eval.pooling.precision import ap_scores, average_precision, rank_class
from sospa_eval.rows import Rows
from sospa_eval.settings import Settings


def headline_key(settings: Settings) -> str:
    """The per-class value whose mean over classes is the score."""
    return "PLD_cost" if settings.metric == "sospa" else "AP"


def pool_scores(rows: Rows, settings: Settings) -> dict[str, Any]:
    """A dict of counts and values for each class, then the mean over classes."""
    names, thresholds = list(settings.class_ids), settings.used_thresholds
    if settings.metric == "sospa":
        pld = pool_pld(total_sums(rows), settings.norm, thresholds)
        values = [pld_scores(*pair, thresholds) for pair in zip(pld.cost, pld.loc, strict=True)]
    else:
        rankings = (rank_class(rows, label) for label in range(len(names)))
        values = [
            ap_scores([average_precision(hits, each.truth) for hits in each.hits], thresholds)
            for each in rankings
        ]
    num_gts = rows.truth_counts.sum(axis=0).tolist()
    num_preds = np.bincount(rows.label, minlength=len(names)).tolist()
    result: dict[str, Any] = {
        name: {"num_gts": num_gts[label], "num_preds": num_preds[label], **values[label]}
        for label, name in enumerate(names)
    }
    result[settings.mean_name] = float(np.mean([each[headline_key(settings)] for each in values]))
    return result
