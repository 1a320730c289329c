import math
from fractions import Fraction

import numpy as np
import pytest

from evalcore.stats import (
    Units,
    case_statistic,
    mean_statistic,
    quantile,
    quantile_statistic,
    weighted,
)


def random_draws(seed):
    """Values with ties and gaps, their units, weights, and each draw's cases written out."""
    rng = np.random.default_rng(seed)
    count = rng.integers(1, 80)
    values = rng.normal(size=count).round(1)
    values[rng.random(count) < rng.random()] = np.nan
    units = Units.from_labels("block", rng.integers(0, rng.integers(1, 12), count))
    weights = rng.integers(0, 3, (20, units.count))
    drawn = [
        [v for v, u in zip(values, units.index, strict=True) for _ in range(row[u]) if v == v]
        for row in weights
    ]
    return values, units, weights.astype(float), drawn


def each(function, drawn):
    return [function(cases) if cases else np.nan for cases in drawn]


@pytest.mark.parametrize("seed", range(30))
def test_weighting_equals_repeating_the_cases(seed):
    values, units, weights, drawn = random_draws(seed)
    where = ~np.isnan(values)
    for statistic, oracle in [
        (mean_statistic(values, units, where=where), np.mean),
        (case_statistic(np.std, values, units, where=where), np.std),
        *[
            (quantile_statistic(values, units, q, where=where), lambda v, q=q: np.quantile(v, q))
            for q in (0, 0.5, 0.9, 1)
        ],
        (
            quantile_statistic(values, units, 0.75, rule="nearest_rank", where=where),
            lambda v: np.quantile(v, 0.75, method="inverted_cdf"),
        ),
    ]:
        np.testing.assert_allclose(statistic(weights), each(oracle, drawn), atol=1e-12)


def test_a_capped_rank_table_gives_the_same_quantile(monkeypatch):
    monkeypatch.setattr(weighted, "_TABLE_CELLS", 1)
    values, units, weights, drawn = random_draws(0)
    statistic = quantile_statistic(values, units, 0.5, where=~np.isnan(values))
    np.testing.assert_allclose(statistic(weights), each(np.median, drawn), atol=1e-12)


@pytest.mark.parametrize("count", [1, 5, 12, 20, 100, 300])
def test_nearest_rank_agrees_with_exact_fractions(count):
    for percent in range(101):
        rank = max(1, math.ceil(Fraction(percent * count, 100)))
        assert quantile(np.arange(1, count + 1), percent / 100, rule="nearest_rank") == rank


def test_linear_quantile_is_numpys():
    values = np.random.default_rng(0).normal(size=37)
    for q in np.linspace(0, 1, 41):
        assert quantile(values, q) == pytest.approx(np.quantile(values, q), abs=1e-14)
    assert math.isnan(quantile([], 0.5))


@pytest.mark.parametrize(
    ("values", "message"), [([1, np.nan], "finite"), ([1, np.inf], "finite"), ([1], "2 cases")]
)
def test_unusable_values_are_refused(values, message):
    with pytest.raises(ValueError, match=message):
        mean_statistic(values, Units.each_case("case", 2))


def test_doubling_needs_the_same_units():
    ours = Units.from_labels("case", ["a", "b"])
    assert ours.doubled(Units.from_labels("case", ["b", "b", "a"])).index.tolist() == [
        0,
        1,
        3,
        3,
        2,
    ]
    with pytest.raises(ValueError, match="same cases"):
        ours.doubled(Units.from_labels("case", ["a", "c"]))
