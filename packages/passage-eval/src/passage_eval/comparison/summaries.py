"""The comparisons that PASSAGE's guides call from Python, which return plain dicts."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from evalcore.storage import to_jsonable
from passage_eval.comparison.deltas import check_alpha, paired_bootstrap_delta
from passage_eval.comparison.resampling import Resampling
from passage_eval.comparison.runs import load_scored_run
from passage_eval.errors import InputError

_STATISTICS: dict[str, Callable[..., Any]] = {
    "mean": np.mean,
    "median": np.median,
    "p90": partial(np.quantile, q=0.9),
}


def paired_bootstrap_ci(
    metric_fn: Callable[[Any, Any], float],
    samples_a: ArrayLike,
    samples_b: ArrayLike,
    *,
    n_bootstrap: int = 10_000,
    alpha: float = 0.05,
    seed: int = 0,
) -> dict[str, float]:
    """`metric_fn(a, b)` as `point`, with `ci_low` and `ci_high` from draws of single rows.

    It gives PASSAGE's own numbers. It treats tasks as independent, which neighbours are not.
    """
    a, b = np.asarray(samples_a), np.asarray(samples_b)
    check_alpha(alpha)
    if len(a) != len(b) or n_bootstrap < 1:
        raise ValueError(f"need as many rows in both, and a draw; got {len(a)} and {len(b)} rows")
    if not len(a):
        return dict.fromkeys(("point", "ci_low", "ci_high"), math.nan)
    rng = np.random.default_rng(seed)
    rows = (rng.integers(0, len(a), size=len(a)) for _ in range(n_bootstrap))
    draws = np.sort([metric_fn(a[drawn], b[drawn]) for drawn in rows])
    low, high = math.floor(n_bootstrap * alpha / 2), math.ceil(n_bootstrap * (1 - alpha / 2)) - 1
    return {
        "point": float(metric_fn(a, b)),
        "ci_low": float(draws[low]),
        "ci_high": float(draws[high]),
    }


def paired_cluster_bootstrap(
    a: ArrayLike,
    b: ArrayLike,
    blocks: Sequence[Any] | None,
    *,
    statistic: str = "median",
    resamples: int = 2000,
    seed: int = 0,
    confidence: float = 0.95,
) -> dict[str, Any]:
    """`paired_bootstrap_delta` of the `mean`, `median` or `p90`, as a dict.

    `estimate` is A minus B. `interval` is None unless `status` is `estimated`; the other statuses
    are `empty`, `unknown_geographic_blocks` and `insufficient_blocks`.
    """
    if statistic not in _STATISTICS:
        raise ValueError(f"statistic must be one of {', '.join(_STATISTICS)}; got {statistic!r}")
    if len({len(np.asarray(each)) for each in (a, b, blocks) if each is not None}) > 1:
        raise ValueError("need one value of each planner, and one block, per task")
    alpha, n_tasks = Resampling(resamples, seed, confidence).alpha, np.size(a)
    known = blocks is not None and all(label is not None and label != "" for label in blocks)
    n_blocks = len(set(blocks)) if known and blocks is not None else 0
    status = (
        "estimated"
        if n_blocks > 1
        else "insufficient_blocks"
        if known
        else "unknown_geographic_blocks"
    )
    estimate = interval = None
    if n_tasks:
        draws = {"n_bootstrap": resamples, "blocks": blocks} if n_blocks > 1 else {"n_bootstrap": 1}
        options: dict[str, Any] = {"alpha": alpha, "seed": seed, **draws}
        found = paired_bootstrap_delta(a, b, statistic=_STATISTICS[statistic], **options)
        estimate, interval = found.delta, [found.ci_low, found.ci_high] if n_blocks > 1 else None
    return {
        "estimate": estimate,
        "interval": interval,
        "n_tasks": n_tasks,
        "n_blocks": n_blocks,
        "status": status if n_tasks else "empty",
        "statistic": statistic,
        "resamples": resamples,
        "seed": seed,
        "confidence": confidence,
    }


def compare_artifacts(
    paths: Sequence[str | os.PathLike[str]],
    *,
    primary_repeat_index: int | None = None,
    bootstrap_resamples: int = 2000,
    bootstrap_seed: int = 0,
    confidence: float = 0.95,
    odd_spec: Mapping[str, Any] | None = None,
    require_identical_limits: bool = False,
) -> dict[str, Any]:
    """What `compare --score` saves for these seed folders, as a dict."""
    from passage_eval.comparison.compare import compare_runs  # late: planners import `protocol`
    from passage_eval.comparison.strata import StrataSpec
    from passage_eval.io.specs import convert_document

    if len(paths) < 2:
        raise InputError("give two or more seed folders")
    comparison = compare_runs(
        [load_scored_run(Path(path), repeat_index=primary_repeat_index) for path in paths],
        Resampling(bootstrap_resamples, bootstrap_seed, confidence),
        strata=convert_document(dict(odd_spec), StrataSpec, "odd_spec") if odd_spec else None,
        identical_limits=require_identical_limits,
    )
    return dict(to_jsonable(comparison))
