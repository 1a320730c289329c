import numpy as np
import pytest

import pavebench
from pavebench.pooling import latency_class, percentile
from tests.pavebench.samples import LOT, box, fleet, polygon, prediction, scored, scored_quietly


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


def test_intervals_resample_cases_and_not_rows(tmp_path):
    values = np.random.default_rng(0).uniform(0.5, 1, 10)
    cases = fleet(10, gold=polygon(LOT))
    once = scored_quietly(tmp_path, widths(*values), cases).summary.intervals["meanIou"]
    thrice = scored_quietly(tmp_path, widths(*values) * 3, cases).summary.intervals["meanIou"]
    draws = values[np.random.default_rng(0).integers(0, 10, (2000, 10))].mean(axis=1)
    for estimate in (once, thrice):
        assert [estimate.low, estimate.high] == pytest.approx(np.quantile(draws, [0.025, 0.975]))
        assert (estimate.unit, estimate.n_units) == ("case", 10)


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
