"""Timing a network and its decoder apart, and counting the work that a decoder needs.

These time parts of a planner. The latency of a complete request comes from `passage-eval run`.
PyTorch is never imported here: it is used only if the model is a `torch.nn.Module`.
"""

import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from passage_eval._aliases import also_named
from passage_eval.scoring.regret import as_flags

__all__ = [
    "BenchmarkRecord",
    "astar_expansions_ratio",
    "benchmark_decoder",
    "benchmark_end_to_end",
    "benchmark_forward",
    "decoder_recovery_rate",
]


@dataclass(frozen=True)
class BenchmarkRecord:
    """One timing. If the timed code raised, `error` says what, and the latencies are NaN.

    Attributes:
        throughput_sps: Samples per second.
        peak_gpu_mem_mib: None unless the model is on a CUDA device.
        params_M: Millions of parameters; None unless the model is a PyTorch module.
    """

    name: str
    n_warmup: int
    n_timed: int
    batch_size: int = 1
    mean_latency_ms: float = math.nan
    p50_ms: float = math.nan
    p95_ms: float = math.nan
    p99_ms: float = math.nan
    throughput_sps: float = math.nan
    peak_gpu_mem_mib: float | None = None
    params_M: float | None = None
    determinism_flag: str = "non_deterministic"
    device: str = "cpu"
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields, by name."""
        return asdict(self)

    as_dict = to_dict


def benchmark_forward(
    model: Callable[..., Any],
    input_shape: Sequence[int] = (1, 3, 256, 256),
    n_warmup: int = 5,
    n_timed: int = 20,
    *,
    name: str = "forward",
    device: str | None = None,
    dtype: str | None = None,
    determinism_flag: str = "non_deterministic",
) -> BenchmarkRecord:
    """Time a model on random input, whose first axis is the batch.

    A PyTorch model is first moved to `device` and cast to `dtype` (`fp32`, `fp16` or `bf16`).
    """
    runtime = _runtime(model, device, dtype)
    batch = runtime.as_input(np.random.default_rng(0).random(input_shape, dtype=np.float32))
    record = BenchmarkRecord(name, n_warmup, n_timed, len(batch), determinism_flag=determinism_flag)
    return _measure(record, model, [batch], runtime)


@also_named(decoder_fn="fn")
def benchmark_decoder(
    fn: Callable[..., Any],
    inputs: Sequence[Any],
    n_warmup: int = 5,
    n_timed: int = 20,
    *,
    name: str = "decoder",
    determinism_flag: str = "non_deterministic",
) -> BenchmarkRecord:
    """Time `fn` on each of `inputs` in turn. A tuple is spread into arguments."""
    record = BenchmarkRecord(name, n_warmup, n_timed, determinism_flag=determinism_flag)
    return _measure(
        record, lambda item: fn(*item) if isinstance(item, tuple) else fn(item), inputs, _Runtime()
    )


@also_named(decoder_fn="fn")
def benchmark_end_to_end(
    model: Callable[..., Any],
    fn: Callable[..., Any],
    inputs: Sequence[Any],
    n_warmup: int = 5,
    n_timed: int = 20,
    *,
    name: str = "end_to_end",
    device: str | None = None,
    determinism_flag: str = "non_deterministic",
) -> BenchmarkRecord:
    """Time `fn(model(x))` on each of `inputs` in turn, with the move to the model's device."""
    runtime = _runtime(model, device, None)
    record = BenchmarkRecord(name, n_warmup, n_timed, determinism_flag=determinism_flag)
    return _measure(record, lambda item: fn(model(runtime.as_input(item))), inputs, runtime)


@also_named(expansions_pred="pred", expansions_oracle="oracle")
def astar_expansions_ratio(pred: ArrayLike, oracle: ArrayLike) -> dict[str, float]:
    """The `median`, `p90` and `geomean` over tasks of a decoder's expansions ÷ exact A*'s.

    `n_valid` is the number of tasks.

    >>> astar_expansions_ratio([10, 40], [20, 20])["geomean"]
    1.0
    """
    spent, exact = np.asarray(pred, dtype=np.float64), np.asarray(oracle, dtype=np.float64)
    if spent.ndim != 1 or spent.shape != exact.shape or not len(spent):
        raise ValueError(f"need one count per task of each; got {spent.shape} and {exact.shape}")
    if not (np.isfinite([spent, exact]).all() and (spent >= 0).all() and (exact > 0).all()):
        raise ValueError("expansions must be finite and not negative, and the oracle's positive")
    ratios = spent / exact
    median, p90 = np.quantile(ratios, [0.5, 0.9]).tolist()
    geomean = math.exp(np.log(ratios).mean()) if ratios.all() else 0.0
    return {"median": median, "p90": p90, "geomean": geomean, "n_valid": len(ratios)}


@also_named(decoder_succeeded="succeeded", fallback_triggered="used_fallback")
def decoder_recovery_rate(succeeded: ArrayLike, used_fallback: ArrayLike | None = None) -> float:
    """The share of all tasks that succeeded without a fallback.

    >>> decoder_recovery_rate([True, True, False, True], [False, True, False, False])
    0.5
    """
    if not np.size(succeeded):
        raise ValueError("there is no task")
    unaided = as_flags(succeeded, "succeeded", (np.size(succeeded),))
    if used_fallback is not None:
        unaided &= ~as_flags(used_fallback, "used_fallback", unaided.shape)
    return float(unaided.mean())


class _Runtime:
    """How to feed, await and describe a model: here, any callable on numpy arrays."""

    def as_input(self, batch: Any) -> Any:
        return batch

    @contextmanager
    def inference(self) -> Iterator[None]:
        yield

    def wait(self) -> None:
        pass

    def described(self, record: BenchmarkRecord) -> BenchmarkRecord:
        return record


class _TorchRuntime(_Runtime):
    def __init__(self, model: Any) -> None:
        self._torch, self._model = sys.modules["torch"], model
        self._like = next(model.parameters(), self._torch.empty(0))
        self._device = self._like.device

    def as_input(self, batch: Any) -> Any:
        return self._torch.as_tensor(batch, device=self._device, dtype=self._like.dtype)

    @contextmanager
    def inference(self) -> Iterator[None]:
        modes = [(module, module.training) for module in self._model.modules()]
        if self._device.type == "cuda":
            self._torch.cuda.reset_peak_memory_stats(self._device)
        self._model.eval()
        try:
            with self._torch.no_grad():
                yield
        finally:
            for module, training in modes:
                module.training = training

    def wait(self) -> None:
        if self._device.type in ("cuda", "mps", "xpu"):
            getattr(self._torch, self._device.type).synchronize()

    def described(self, record: BenchmarkRecord) -> BenchmarkRecord:
        peak = None
        if self._device.type == "cuda":
            peak = self._torch.cuda.max_memory_allocated(self._device) / 2**20
        millions = sum(weights.numel() for weights in self._model.parameters()) / 1e6
        return replace(record, device=str(self._device), params_M=millions, peak_gpu_mem_mib=peak)


def _runtime(model: Any, device: str | None, dtype: str | None) -> _Runtime:
    torch, types = (
        sys.modules.get("torch"),
        {"fp32": "float32", "fp16": "float16", "bf16": "bfloat16"},
    )
    if dtype not in (None, *types):
        raise ValueError(f"dtype must be one of {', '.join(types)}; got {dtype!r}")
    if torch and isinstance(model, torch.nn.Module):
        return _TorchRuntime(model.to(device=device, dtype=dtype and getattr(torch, types[dtype])))
    if device not in (None, "cpu") or dtype not in (None, "fp32"):
        raise ValueError("only a PyTorch model can be moved from cpu, or cast from fp32")
    return _Runtime()


def _measure(
    record: BenchmarkRecord, call: Callable[[Any], Any], inputs: Sequence[Any], runtime: _Runtime
) -> BenchmarkRecord:
    if record.n_warmup < 0 or record.n_timed < 1 or not len(inputs):
        raise ValueError("need at least one input and one timed call, and n_warmup of 0 or more")
    latencies = []
    try:
        with runtime.inference():
            for turn in range(-record.n_warmup, record.n_timed):
                item = inputs[turn % len(inputs)]
                runtime.wait()
                began = perf_counter()
                call(item)
                runtime.wait()
                latencies.append((perf_counter() - began) * 1000)
    except Exception as error:
        return runtime.described(replace(record, error=f"{type(error).__name__}: {error}"))
    timed = latencies[record.n_warmup :]
    mean = float(np.mean(timed))
    p50, p95, p99 = np.percentile(timed, [50, 95, 99]).tolist()
    return replace(
        runtime.described(record),
        mean_latency_ms=mean,
        p50_ms=p50,
        p95_ms=p95,
        p99_ms=p99,
        throughput_sps=record.batch_size * 1000 / mean if mean else math.inf,
    )
