"""The ways in which rows become scores. A metric names its own in `POOLINGS`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalcore.stats import Statistic, Units
from sospa_eval._arrays import Floats
from sospa_eval.pooling import consistency, lanes, pld, precision
from sospa_eval.pooling.reweighting import ap_statistic, pld_statistic
from sospa_eval.records.results import PldParts
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, metric_of

Scores = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Pooling:
    """One way to pool the rows of many scenes.

    Attributes:
        keys: The names of a class's values. The first is its score.
        values: Those values for each class, also per threshold.
        statistic: The overall score and then its parts, as a function of the units' weights.
        parts: The names and labels of the parts; by default they are the classes.
        totals: Scores that are no class's own, from the rows and the classes' scores. Unless the
            overall score is among them, it is the mean over classes.
        scene_errors: What ranks the scenes, given how many lines are missed or false in each.
        causes: Each class's score by cause, if it can be split.
        footer: The line under the table of scores.
        warnings: What is doubtful about these rows; the text says where they are from.
    """

    keys: tuple[str, ...]
    values: Callable[[Rows, Settings], list[dict[str, float]]]
    statistic: Callable[[Rows, Settings, Units], Statistic]
    parts: dict[str, str] | None = None
    totals: Callable[[Rows, Settings, list[float]], dict[str, float]] = lambda *_: {}
    scene_errors: Callable[[Rows, Settings, Floats], Floats] = lambda rows, settings, wrong: wrong
    scene_error_label: str = "missed and false lines"
    causes: Callable[[Rows, Settings], list[PldParts]] | None = None
    footer: Callable[[Scores, Settings], str] = lambda scores, settings: ", ".join(
        f"{name} = {value:.4f}" for name, value in scores.items() if name not in settings.class_ids
    )
    warnings: Callable[[Rows, Settings, str], list[str]]


_AP = Pooling(
    keys=("AP",),
    values=precision.class_values,
    statistic=ap_statistic,
    warnings=precision.row_warnings,
)
POOLINGS = {
    "AP": _AP,
    "PLD": Pooling(
        keys=("PLD_cost", "PLD_loc"),
        values=pld.class_values,
        statistic=pld_statistic,
        scene_errors=lambda rows, settings, _: pld.scene_influence(rows, settings),
        scene_error_label="cost added to mPLD",
        causes=pld.causes,
        footer=pld.footer,
        warnings=pld.row_warnings,
    ),
    "C-AP": replace(_AP, totals=consistency.upper_bound),
    "OLS": Pooling(
        keys=("AP",),
        values=lanes.class_values,
        statistic=lanes.statistic,
        parts=lanes.PARTS,
        totals=lanes.totals,
        scene_error_label="missed and false lanes and elements",
        warnings=lanes.row_warnings,
    ),
}


def pooling_of(settings: Settings) -> Pooling:
    return POOLINGS[metric_of(settings).pooling]


def pool_scores(rows: Rows, settings: Settings) -> Scores:
    """A dict of counts and values for each class, then the overall score."""
    names, pooling = list(settings.class_ids), pooling_of(settings)
    values = pooling.values(rows, settings)
    num_gts = rows.truth_counts.sum(axis=0).tolist()
    num_preds = np.bincount(rows.label, minlength=len(names)).tolist()
    result: Scores = {
        name: {"num_gts": num_gts[label], "num_preds": num_preds[label], **values[label]}
        for label, name in enumerate(names)
    }
    of_classes = [each[pooling.keys[0]] for each in values]
    result[settings.mean_name] = float(np.mean(of_classes))
    return result | pooling.totals(rows, settings, of_classes)


def score_labels(settings: Settings) -> dict[str, str]:
    """The name of the overall score and of each part, with its label in plain words."""
    metric = metric_of(settings)
    parts = pooling_of(settings).parts or {name: name for name in settings.class_ids}
    return {metric.mean_name: f"{metric.label} ({metric.mean_name})", **parts}
