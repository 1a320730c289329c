"""One result, as it is handed to a leaderboard."""

import os
from typing import Any

import msgspec

from passage_eval.io.per_sample import METRIC_CONTRACT
from passage_eval.pooling import PRIMARY_METRICS
from passage_eval.sidecar import ReproducibilitySidecar


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """The part of a submission that an entry's JSON holds."""

    method_name: str
    family: str
    architecture: str
    decoder_variant: str = "default"
    resolution: int
    cost_model: str
    cost_weight: float
    split: str
    task_variant: str = "obstacles"
    seed: int | None
    n_samples: int
    metrics: dict[str, float | None]
    metric_contract: str = METRIC_CONTRACT
    cohort_id: str | None = None
    edge_accelerator: str | None = None
    batch_size: int = 1
    dtype: str = "fp32"
    latency_e2e_ms_p50: float | None = None
    latency_label: str | None = None
    dataset_version: str | None = None
    commit_sha: str | None = None
    extra: dict[str, Any] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if missing := [name for name, _, _ in PRIMARY_METRICS if name not in self.metrics]:
            raise ValueError(f"metrics lacks {', '.join(missing)}")


class Submission(Result, frozen=True, kw_only=True):
    """One method's scores on one cohort and seed.

    It needs `method_name`, `family`, `architecture`, `resolution`, `cost_model`, `cost_weight`,
    `split`, `seed` (None for no training seed), `n_samples` and `metrics`. It also takes
    `decoder_variant`, `task_variant`, `edge_accelerator`, `batch_size`, `dtype`,
    `latency_e2e_ms_p50`, `dataset_version`, `commit_sha`, `extra` and the following.

    Attributes:
        metrics: The six primary metrics, and any others.
        metric_contract: The rules that gave the metrics. A leaderboard holds only one.
        cohort_id: Names the tasks and references. Only entries with the same one are ranked
            against each other.
        latency_label: How the latency was measured.
        per_sample: A `per_sample.npz` to keep with the entry.
        sidecar: A sidecar to keep with the entry.
    """

    per_sample: str | os.PathLike[str] | None = None
    sidecar: ReproducibilitySidecar | None = None
