"""Seeded, vectorised statistics over named units.

A *unit* is what the data let you treat as independent: a case, a geographic block, a training
seed. A *statistic* is a function from a matrix of unit weights, one row a draw, to one value (or
one row of values) a draw. A weight of 2 means that the unit's cases count twice, so per-case
values are pooled again and never scored again.
"""

from evalcore.stats.analytic import detectable_shift, t_interval, t_test_above, wilson_interval
from evalcore.stats.bootstrap import (
    FEW_UNITS,
    bootstrap,
    bootstrap_draws,
    paired_bootstrap,
    percentile_estimate,
)
from evalcore.stats.multiple import holm
from evalcore.stats.paired import compare_paired, correct_family
from evalcore.stats.quantiles import median_interval, quantile
from evalcore.stats.swap import swap_test
from evalcore.stats.units import Statistic, Units
from evalcore.stats.weighted import case_statistic, mean_statistic, quantile_statistic

__all__ = [
    "FEW_UNITS",
    "Statistic",
    "Units",
    "bootstrap",
    "bootstrap_draws",
    "case_statistic",
    "compare_paired",
    "correct_family",
    "detectable_shift",
    "holm",
    "mean_statistic",
    "median_interval",
    "paired_bootstrap",
    "percentile_estimate",
    "quantile",
    "quantile_statistic",
    "swap_test",
    "t_interval",
    "t_test_above",
    "wilson_interval",
]
