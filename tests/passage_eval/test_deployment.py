import itertools
import math

import numpy as np
import pytest

from passage_eval import deployment


@pytest.fixture
def ticking(monkeypatch):
    """A clock on which the k-th call takes k milliseconds."""
    readings = (reading for k in itertools.count(1) for reading in (0, k / 1000))
    monkeypatch.setattr(deployment, "perf_counter", readings.__next__)


@pytest.mark.usefixtures("ticking")
def test_warm_up_calls_are_left_out():
    shapes = []
    record = deployment.benchmark_forward(
        lambda batch: shapes.append(batch.shape), input_shape=(4, 3, 8, 8), n_warmup=2, n_timed=3
    )
    assert shapes == [(4, 3, 8, 8)] * 5
    found = record.mean_latency_ms, record.p50_ms, record.p95_ms, record.throughput_sps
    assert found == pytest.approx((4, 4, 4.9, 1000))
    assert (record.batch_size, record.params_M, record.error) == (4, None, None)


def test_inputs_are_taken_in_turn():
    seen = []
    deployment.benchmark_decoder(lambda *pair: seen.append(pair), [(1, 2), (3, 4)], 0, 3)
    deployment.benchmark_end_to_end(np.negative, seen.append, [5], 0, 1)
    assert seen == [(1, 2), (3, 4), (1, 2), -5]


def test_an_error_is_recorded_in_place_of_a_time():
    record = deployment.benchmark_decoder(math.sqrt, [-1])
    assert record.error.startswith("ValueError")
    assert math.isnan(record.p50_ms)


def test_a_torch_module_is_timed_in_eval_mode_and_left_as_it_was():
    torch = pytest.importorskip("torch")
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 2, 1), torch.nn.BatchNorm2d(2)).double()
    record = deployment.benchmark_forward(model, input_shape=(1, 3, 8, 8))
    assert (record.error, record.params_M, record.device) == (None, 12e-6, "cpu")
    assert (model[1].training, model[1].num_batches_tracked) == (True, 0)


def test_expansion_ratios():
    found = deployment.astar_expansions_ratio([1, 20, 40], [10, 10, 8])
    assert found == pytest.approx({"median": 2, "p90": 4.4, "geomean": 1, "n_valid": 3})
    with pytest.raises(ValueError, match="positive"):
        deployment.astar_expansions_ratio([1], [0])
