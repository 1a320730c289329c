"""Seeded, vectorised statistics over named units.

A *unit* is what the data let you treat as independent: a case, a geographic block, a training
seed. A *statistic* is a function from a matrix of unit weights, one row per draw, to one value (or
one row of values) per draw. A weight of 2 means that the unit's cases count twice, so per-case
values are pooled again and never scored again.

`estimate` gives one system's interval, and `judge` compares two. Both choose their method from the
kind of sample and its units, and record it. The other functions are single methods.
"""

from evalcore.stats.analytic import detectable_shift, t_interval, t_test_above, wilson_interval
from evalcore.stats.bootstrap import (
    FEW_UNITS,
    bootstrap,
    bootstrap_draws,
    paired_bootstrap,
    percentile_estimate,
)
from evalcore.stats.contrasts import Contrast
from evalcore.stats.intervals import estimate
from evalcore.stats.multiple import holm
from evalcore.stats.paired import compare_paired, correct_family
from evalcore.stats.planning import plan_trials
from evalcore.stats.quantiles import median_interval, quantile
from evalcore.stats.ranking import MAX_SYSTEMS, rank_systems
from evalcore.stats.samples import Mean, Pooled, Quantile, Sample, Stratified, jackknife
from evalcore.stats.swap import swap_test
from evalcore.stats.units import Statistic, Units
from evalcore.stats.verdicts import judge
from evalcore.stats.weighted import case_statistic, mean_statistic, quantile_statistic

__all__ = [
    "FEW_UNITS",
    "MAX_SYSTEMS",
    "Contrast",
    "Mean",
    "Pooled",
    "Quantile",
    "Sample",
    "Statistic",
    "Stratified",
    "Units",
    "bootstrap",
    "bootstrap_draws",
    "case_statistic",
    "compare_paired",
    "correct_family",
    "detectable_shift",
    "estimate",
    "holm",
    "jackknife",
    "judge",
    "mean_statistic",
    "median_interval",
    "paired_bootstrap",
    "percentile_estimate",
    "plan_trials",
    "quantile",
    "quantile_statistic",
    "rank_systems",
    "swap_test",
    "t_interval",
    "t_test_above",
    "wilson_interval",
]
