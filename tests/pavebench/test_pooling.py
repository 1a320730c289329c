import numpy as np
import pytest
from scipy import stats

import pavebench
from pavebench.pooling import latency_class, percentile
from tests.pavebench.samples import (
    ISLAND,
    LOT,
    box,
    fleet,
    polygon,
    prediction,
    scored,
    scored_quietly,
)


def widths(*values):
    """Answers whose IoU with the plain lot is each value."""
    return [
        prediction(f"lot{n}", polygon(box(4, 2, 4 + 32 * value, 18)))
        for n, value in enumerate(values)
    ]


def test_percentiles_do_not_hide_the_tail():
    assert [percentile(range(1, n + 1), p) for n, p in ((12, 95), (5, 90), (20, 95))] == [12, 5, 19]


def test_latency_classes():
    classes = [latency_class(ms) for ms in (None, 10_000, 10_001, 60_000, 60_001)]
    assert classes == ["unknown", "INSTANT", "FAST", "FAST", "BATCH"]


def test_a_summary_by_hand(tmp_path):
    lines = widths(1, 0.75, 0.5)
    lines[0] |= {"costUsd": 0.1, "latencyMs": 100, "metadata": {"appValid": True}}
    lines[1] |= {"costUsd": 0.3, "latencyMs": None, "metadata": {"appValid": False}}
    summary = scored_quietly(tmp_path, lines, fleet(4, gold=polygon(LOT))).summary
    assert (
        summary.cases,
        summary.passes,
        summary.missing_predictions,
        summary.valid_predictions,
    ) == (4, 1, 1, 3)
    assert (summary.mean_iou, summary.median_area_delta_pct, summary.p90_area_delta_pct) == (
        0.5625,
        0.375,
        1,
    )
    assert (summary.latency_cases, summary.p50_latency_ms, summary.p95_latency_ms) == (2, 500, 900)
    assert (summary.cost_cases, summary.mean_cost_usd, summary.total_cost_usd) == (2, 0.2, 0.4)
    assert (summary.app_valid_cases, summary.app_valid_rate, summary.mean_cutout_recovery) == (
        2,
        0.5,
        None,
    )
    assert {tier: each.mean_iou for tier, each in summary.by_gsd_tier.items()} == {
        "<=8cm": 0.75,
        ">15cm": 0.375,
    }
    assert list(summary.by_track) == ["missing", "vlm_polygon"]


def test_intervals_count_cases_and_not_tries(tmp_path):
    values = np.random.default_rng(0).uniform(0.5, 1, 10)
    cases = fleet(10, gold=polygon(LOT))
    once = scored_quietly(tmp_path, widths(*values), cases).summary.intervals["meanIou"]
    thrice = scored_quietly(tmp_path, widths(*values) * 3, cases).summary.intervals["meanIou"]
    mean, half = values.mean(), stats.sem(values) * stats.t.ppf(0.975, 9)
    stretch = 1 + 2 * half * (1 / (1 - mean) - 1 / mean)
    for estimate in (once, thrice):
        assert [estimate.low, estimate.high] == pytest.approx([mean - half * stretch, mean + half])
        assert (estimate.unit, estimate.n_units) == ("case", 10)


def test_an_interval_belongs_to_the_value_shown_when_tries_are_uneven(tmp_path):
    lines = widths(1, 0.5, 0.75) + widths(1)
    summary = scored_quietly(tmp_path, lines, fleet(3, gold=polygon(LOT))).summary
    assert summary.intervals["meanIou"].value == summary.mean_iou == 0.8125


@pytest.mark.parametrize("repeated", [widths(1) * 50, widths(*[1] * 10) * 5])
def test_repeated_passes_add_no_certainty(repeated, tmp_path):
    lines = widths(*[1] * 10) + repeated
    summary = scored_quietly(tmp_path, lines, fleet(10, gold=polygon(LOT))).summary
    assert summary.intervals["passRate"].low == pytest.approx(0.7225, abs=1e-4)


def test_the_interval_of_the_median_runs_between_two_cases(tmp_path):
    errors = np.arange(1, 21) / 64
    summary = scored(tmp_path, widths(*1 - errors), fleet(20, gold=polygon(LOT))).summary
    estimate = summary.intervals["medianAreaDeltaPct"]
    # Wilson's interval of a half among 20 is 0.299 to 0.701, which gives the ranks 5 and 16.
    assert (estimate.value * 64, estimate.low * 64, estimate.high * 64) == (10.5, 5, 16)


def test_a_site_is_one_unit(tmp_path):
    cases, values = fleet(12, gold=polygon(LOT)), np.repeat([0.9, 0.8, 0.85], 4)
    alone = scored(tmp_path, widths(*values), cases)
    at_sites = [each | {"site": n // 4} for n, each in enumerate(cases)]
    grouped = scored(tmp_path, widths(*values), at_sites)
    wide, narrow = (each.summary.intervals["meanIou"] for each in (grouped, alone))
    assert (wide.unit, wide.n_units, grouped.warnings) == ("site", 3, [])
    assert wide.high == pytest.approx(0.85 + 0.05 / 3**0.5 * stats.t.ppf(0.975, 2))
    assert narrow.high < 0.88
    assert "12 cases without a `site`" in alone.warnings[0]


def test_a_case_without_a_site_does_not_join_a_site_of_its_name(tmp_path):
    cases = fleet(3, gold=polygon(LOT))
    cases[0]["site"] = "lot1"
    assert scored(tmp_path, widths(1, 0.5, 0.7), cases).summary.intervals["meanIou"].n_units == 3


def test_island_counts_are_pooled_before_dividing(tmp_path):
    specks = [box(20 + 3 * n, 6, 21 + 3 * n, 7) for n in range(3)]
    lines = [
        prediction("lot0"),
        prediction("lot1", polygon(LOT, ISLAND, *specks)),
        prediction("lot2", polygon(LOT, box(0, 0, 1, 1))),  # invalid, so its island is none
    ]
    summary = scored_quietly(tmp_path, lines, fleet(3)).summary
    assert (summary.island_precision, summary.island_recall) == (2 / 5, 2 / 3)


def test_passing_every_case_is_not_certainty(tmp_path):
    rate = scored(tmp_path, widths(*[1] * 10), fleet(10, gold=polygon(LOT))).summary.intervals[
        "passRate"
    ]
    assert (rate.value, rate.low, rate.method) == (1, pytest.approx(0.7225, abs=1e-4), "wilson")


@pytest.mark.parametrize("latency", [-5, float("nan"), float("inf"), "12", True])
def test_an_unusable_latency_is_unknown_and_not_zero(latency, tmp_path):
    with pytest.warns(pavebench.InputWarning, match="line 1: latencyMs .* unknown"):
        summary = scored(tmp_path, [prediction(latencyMs=latency)]).summary
    assert (summary.p95_latency_ms, summary.latency_class, summary.mean_cost_usd) == (
        None,
        "unknown",
        None,
    )


def test_costs_are_rounded_to_six_decimals(tmp_path):
    summary = scored(tmp_path, [prediction(costUsd=0.1234564)]).summary
    assert (summary.mean_cost_usd, summary.total_cost_usd) == (0.123456, 0.123456)


def test_a_missing_count_fails_even_where_there_are_no_stalls(tmp_path):
    cases = fleet(1, stallGold={"count": 0})
    assert (
        scored_quietly(tmp_path, [prediction()], cases, ["stall_count"]).stall_summary.passes == 0
    )
