"""The ways in which rows become scores. A metric names its own in `POOLINGS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.stats import Statistic, Units
from sospa_eval._arrays import Floats
from sospa_eval.pooling import pld, precision
from sospa_eval.pooling.reweighting import ap_statistics, pld_statistics
from sospa_eval.records.results import PldParts
from sospa_eval.records.scenes import Rows
from sospa_eval.records.settings import Settings, metric_of


@dataclass(frozen=True, kw_only=True)
class Pooling:
    """One way to pool the rows of many scenes.

    Attributes:
        keys: A class's values, each also given per threshold. The first is its score.
        values: Those values for each class.
        statistics: Each class's score as a function of the units' weights.
        scene_errors: What ranks the scenes, given how many lines are missed or false in each.
        causes: Each class's score by cause, if it can be split.
        footer: The line that the original evaluator prints under its table.
        warnings: What is doubtful about these rows; the text says where they are from.
    """

    keys: tuple[str, ...]
    values: Callable[[Rows, Settings], list[dict[str, float]]]
    statistics: Callable[[Rows, Units, Settings], list[Statistic]]
    scene_errors: Callable[[Rows, Settings, Floats], Floats]
    scene_error_label: str
    causes: Callable[[Rows, Settings], list[PldParts]] | None = None
    footer: Callable[[dict[str, Any], Settings], str]
    warnings: Callable[[Rows, Settings, str], list[str]]


POOLINGS = {
    "AP": Pooling(
        keys=("AP",),
        values=precision.class_values,
        statistics=ap_statistics,
        scene_errors=lambda rows, settings, wrong_lines: wrong_lines,
        scene_error_label="missed and false lines",
        footer=lambda scores, settings: f"{settings.mean_name} = {scores[settings.mean_name]:.4f}",
        warnings=precision.row_warnings,
    ),
    "PLD": Pooling(
        keys=("PLD_cost", "PLD_loc"),
        values=pld.class_values,
        statistics=pld_statistics,
        scene_errors=lambda rows, settings, _: pld.scene_influence(rows, settings),
        scene_error_label="what the scene adds to mPLD",
        causes=pld.causes,
        footer=pld.footer,
        warnings=pld.row_warnings,
    ),
}


def pooling_of(settings: Settings) -> Pooling:
    return POOLINGS[metric_of(settings).pooling]


def pool_scores(rows: Rows, settings: Settings) -> dict[str, Any]:
    """A dict of counts and values for each class, then the mean over classes."""
    names, pooling = list(settings.class_ids), pooling_of(settings)
    values = pooling.values(rows, settings)
    num_gts = rows.truth_counts.sum(axis=0).tolist()
    num_preds = np.bincount(rows.label, minlength=len(names)).tolist()
    result: dict[str, Any] = {
        name: {"num_gts": num_gts[label], "num_preds": num_preds[label], **values[label]}
        for label, name in enumerate(names)
    }
    result[settings.mean_name] = float(np.mean([each[pooling.keys[0]] for each in values]))
    return result


def class_statistics(rows: Rows, units: Units, settings: Settings) -> list[Statistic]:
    return pooling_of(settings).statistics(rows, units, settings)


def mean_of(statistics: Sequence[Statistic]) -> Statistic:
    return lambda weights: np.mean([each(weights) for each in statistics], axis=0)
