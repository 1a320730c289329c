"""Pooling results that arrive one at a time."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.storage import canonical_hash
from robometrics._version import __version__
from robometrics.pooling.means import SampleScores, pool_metric
from robometrics.results import EvaluationResult, MetricResult
from robometrics.results.provenance import record_provenance

__all__ = ["MetricAccumulator"]

_TRAITS = ("category", "description", "reference", "is_novel", "higher_is_better", "scale")


@dataclass(frozen=True, slots=True)
class _Entry:
    position: int
    value: float
    passed: bool | None
    error: str | None


class MetricAccumulator:
    """Pools single results as `evaluate_dataset` pools samples. Thread-safe.

    A pooled metric has no threshold; it passes if every sample that had a verdict passed.

    Args:
        metrics: The names to keep; by default, all.
    """

    def __init__(self, metrics: Iterable[str] | None = None) -> None:
        names = [metrics] if isinstance(metrics, str) else metrics
        self._wanted = None if names is None else list(dict.fromkeys(names))
        self._lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        """Forget every result."""
        with self._lock:
            self._count = 0
            self._first: dict[str, MetricResult] = {}
            self._entries: dict[str, list[_Entry]] = defaultdict(list)
            self._settings: dict[str, dict[str, Any]] = defaultdict(dict)
            self._fingerprints: dict[str, str] = defaultdict(str)

    @property
    def sample_count(self) -> int:
        """How many results have been added."""
        return self._count

    @property
    def tracked_metrics(self) -> list[str]:
        """The names asked for, or else those seen so far."""
        with self._lock:
            return list(self._first if self._wanted is None else self._wanted)

    def update(self, result: EvaluationResult) -> None:
        """Add one result as one sample."""
        provenance = result.provenance
        with self._lock:
            for name, metric in {metric.name: metric for metric in result.results}.items():
                if self._wanted is None or name in self._wanted:
                    self._first.setdefault(name, metric)
                    entry = _Entry(self._count, metric.value, metric.passed, metric.error)
                    self._entries[name].append(entry)
            if provenance is not None:
                for name, value in provenance.settings.items():
                    self._settings[name][canonical_hash(value)] = value
                for name, digest in provenance.fingerprints.items():
                    self._fingerprints[name] = canonical_hash([self._fingerprints[name], digest])
            self._count += 1

    def compute(self) -> EvaluationResult:
        """The pooled result so far. Raises `RuntimeError` if nothing has been added."""
        with self._lock:
            if not self._count:
                raise RuntimeError("the accumulator is empty; call update first")
            names = [name for name in self._wanted or self._first if name in self._first]
            seen = {name: list(values.values()) for name, values in self._settings.items()}
            settings = {name: each[0] if len(each) == 1 else each for name, each in seen.items()}
            metadata = {
                "robometrics_version": __version__,
                "accumulator": True,
                "sample_count": self._count,
                "provenance": record_provenance(settings, self._fingerprints),
            }
            return EvaluationResult([pool_metric(self._scores(name)) for name in names], metadata)

    def _scores(self, name: str) -> SampleScores:
        first, entries = self._first[name], self._entries[name]
        positions = [entry.position for entry in entries]
        values = np.full(self._count, np.nan)
        values[positions] = [entry.value for entry in entries]
        return SampleScores(
            name,
            values,
            first.unit,
            traits={key: first.metadata[key] for key in _TRAITS if key in first.metadata},
            errors={entry.position: entry.error for entry in entries if entry.error is not None},
            skipped=np.delete(np.arange(self._count), positions).tolist(),
            verdicts=[entry.passed for entry in entries if entry.passed is not None],
        )
