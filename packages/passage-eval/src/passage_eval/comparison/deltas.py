"""The difference between two planners' aggregates, with its interval from shared draws."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats import (
    Statistic,
    Units,
    bootstrap_draws,
    case_statistic,
    mean_statistic,
    quantile_statistic,
)
from passage_eval.pooling.totals import Columns, PerTask, metric_columns
from passage_eval.records import DEFAULT_SEEDS, Floats

Aggregate = Callable[[Floats], Any]
T = TypeVar("T")
BySeed = Mapping[int, T] | Mapping[str, T] | Sequence[T]


@dataclass(frozen=True)
class BootstrapDelta:
    """A − B on one metric. The interval is NaN if the metric is undefined on any draw.

    Attributes:
        n: The number of paired tasks.
        n_a: How many of A's values the aggregate used, summed over the seeds.
        n_b: The same for B.
        n_blocks: The number of blocks drawn, or of tasks if no blocks were given.
        per_seed: Each seed's own difference and interval, on the same draws.
    """

    metric: str
    delta: float
    ci_low: float
    ci_high: float
    n: int
    n_bootstrap: int
    higher_is_better: bool
    n_a: int | None = None
    n_b: int | None = None
    n_blocks: int | None = None
    per_seed: dict[int, "BootstrapDelta"] = field(default_factory=dict)

    @property
    def excludes_zero(self) -> bool:
        """Whether the interval lies strictly on one side of zero."""
        return self.ci_low > 0 or self.ci_high < 0

    @property
    def favours_a(self) -> bool:
        """Whether the interval lies strictly on the side where A is better."""
        return self.ci_low > 0 if self.higher_is_better else self.ci_high < 0

    def two_sided_p_value(self, draws: ArrayLike | None = None) -> float:
        """Twice the smaller tail of the draws or, without them, of a normal fit to the interval.

        This is no valid test, because the draws do not come from a world with no difference.
        Use `block_randomization_p_values`, or the `checks` of `compare_primary_metrics`.
        """
        if draws is None:
            error = (self.ci_high - self.ci_low) / 2 / 1.959964
            return math.erfc(abs(self.delta) / (error * math.sqrt(2))) if error > 0 else math.nan
        drawn = np.asarray(draws, dtype=np.float64)
        if not (drawn.size and np.isfinite(drawn).all()):
            return math.nan
        return min(1.0, 2 * float(min((drawn <= 0).mean(), (drawn >= 0).mean())))


class Aggregates(NamedTuple):
    """One seed's aggregates as functions of block weights, and how many values each uses."""

    a: Statistic
    b: Statistic
    n_a: int
    n_b: int


@dataclass(frozen=True)
class BlockDraws:
    """Draws of whole blocks. Equal settings give equal draws, which is how they are shared."""

    units: Units
    n_bootstrap: int
    alpha: float
    seed: int

    def __post_init__(self) -> None:
        check_alpha(self.alpha)

    def delta(
        self, metric: str, higher_is_better: bool, contrasts: Mapping[int, Aggregates]
    ) -> tuple[BootstrapDelta, Floats]:
        """The difference averaged over the seeds within each draw, and those draws."""

        def differences(weights: Floats) -> Floats:
            return np.stack([each.a(weights) - each.b(weights) for each in contrasts.values()], 1)

        def summary(value: float, draws: Floats, n_a: int, n_b: int) -> BootstrapDelta:
            low, high = np.quantile(draws, [self.alpha / 2, 1 - self.alpha / 2]).tolist()
            return BootstrapDelta(
                metric=metric,
                delta=float(value),
                ci_low=low,
                ci_high=high,
                n=len(self.units.index),
                n_bootstrap=self.n_bootstrap,
                higher_is_better=higher_is_better,
                n_a=n_a,
                n_b=n_b,
                n_blocks=self.units.count,
            )

        observed = differences(np.ones((1, self.units.count)))[0]
        draws = bootstrap_draws(differences, self.units, resamples=self.n_bootstrap, seed=self.seed)
        per_seed = {
            seed: summary(observed[column], draws[:, column], each.n_a, each.n_b)
            for column, (seed, each) in enumerate(contrasts.items())
        }
        averaged = draws.mean(axis=1)
        n_a, n_b = np.sum([(each.n_a, each.n_b) for each in contrasts.values()], axis=0).tolist()
        return replace(summary(observed.mean(), averaged, n_a, n_b), per_seed=per_seed), averaged


def paired_bootstrap_delta(
    per_sample_a: ArrayLike,
    per_sample_b: ArrayLike,
    *,
    metric: str = "metric",
    higher_is_better: bool = False,
    statistic: Aggregate = np.mean,
    n_bootstrap: int = 10_000,
    alpha: float = 0.05,
    seed: int = 1234,
    return_draws: bool = False,
    blocks: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> Any:
    """`statistic(A) − statistic(B)` as a `BootstrapDelta`, paired with its draws if asked.

    A draw takes whole blocks, or single tasks if there are none. A value that is not finite is
    an error, unless `nan_policy="omit"`, which reduces each side's own finite values.

    >>> found = paired_bootstrap_delta([0, 0, 9], [0, 0, 0], blocks=["west", "west", "east"])
    >>> found.delta, found.ci_low, found.ci_high, found.excludes_zero
    (3.0, 0.0, 9.0, False)
    """
    delta, draws = multiseed_paired_bootstrap(
        [per_sample_a],
        [per_sample_b],
        metric=metric,
        higher_is_better=higher_is_better,
        statistic=statistic,
        n_bootstrap_per_seed=n_bootstrap,
        alpha=alpha,
        seed=seed,
        seeds=[0],
        return_draws=True,
        blocks=blocks,
        nan_policy=nan_policy,
    )
    delta = replace(delta, per_seed={})
    return (delta, draws) if return_draws else delta


def multiseed_paired_bootstrap(
    per_sample_a_by_seed: BySeed[ArrayLike],
    per_sample_b_by_seed: BySeed[ArrayLike],
    *,
    metric: str = "metric",
    higher_is_better: bool = False,
    statistic: Aggregate = np.mean,
    n_bootstrap_per_seed: int = 10_000,
    alpha: float = 0.05,
    seed: int = 1234,
    seeds: Sequence[int] = DEFAULT_SEEDS,
    return_draws: bool = False,
    blocks: ArrayLike | None = None,
    nan_policy: str = "raise",
) -> Any:
    """`paired_bootstrap_delta`, averaged over training seeds inside each shared draw.

    The inputs are mappings by seed, or sequences in the order of `seeds`.
    """
    a_values = in_seed_order(per_sample_a_by_seed, seeds, "A")
    b_values = in_seed_order(per_sample_b_by_seed, seeds, "B")
    shapes = {np.shape(values) for values in (*a_values, *b_values)}
    if len(shapes) != 1 or len(shape := min(shapes)) != 1 or not shape[0]:
        raise ValueError(f"need one value per task in each; got shapes {sorted(shapes)}")
    units = block_units(blocks, shape[0])
    contrasts = {}
    for training_seed, a, b in zip(seeds, a_values, b_values, strict=True):
        of_a, n_a = _aggregate(statistic, a, units, nan_policy)
        of_b, n_b = _aggregate(statistic, b, units, nan_policy)
        contrasts[training_seed] = Aggregates(of_a, of_b, n_a, n_b)
    block_draws = BlockDraws(units, n_bootstrap_per_seed, alpha, seed)
    delta, draws = block_draws.delta(metric, higher_is_better, contrasts)
    if units.count < 2:  # one task resamples only itself, which is no evidence
        delta = replace(delta, ci_low=np.nan, ci_high=np.nan, per_seed={})
    return (delta, draws) if return_draws else delta


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must lie strictly between 0 and 1; got {alpha}")


def _aggregate(
    statistic: Aggregate, per_sample: ArrayLike, units: Units, nan_policy: str
) -> tuple[Statistic, int]:
    if nan_policy not in ("raise", "omit"):
        raise ValueError(f"nan_policy must be 'raise' or 'omit'; got {nan_policy!r}")
    values = np.asarray(per_sample, dtype=np.float64)
    finite = np.isfinite(values)
    if nan_policy == "raise" and not finite.all():
        raise ValueError(f"task {finite.argmin()} has no finite value; see nan_policy='omit'")
    if statistic is np.mean:
        weighted = mean_statistic(values, units, where=finite)
    elif statistic is np.median:
        weighted = quantile_statistic(values, units, 0.5, where=finite)
    else:
        weighted = case_statistic(statistic, values, units, where=finite)
    return weighted, int(finite.sum())


def in_seed_order(results: BySeed[T], seeds: Sequence[int], side: str) -> list[T]:
    """One result per seed, from a mapping by seed or a sequence that is already in order."""
    if not seeds or len(set(seeds)) != len(seeds):
        raise ValueError(f"seeds must be one or more distinct numbers; got {list(seeds)}")
    if not isinstance(results, Mapping):
        if len(results) != len(seeds):
            raise ValueError(f"{side} has {len(results)} results, but there are {len(seeds)} seeds")
        return list(results)
    by_name = {str(seed): result for seed, result in results.items()}  # JSON keys are text
    if len(results) != len(seeds) or set(by_name) != set(map(str, seeds)):
        raise ValueError(f"{side} must have exactly the seeds {list(seeds)}; got {list(results)}")
    return [by_name[str(seed)] for seed in seeds]


def block_units(blocks: ArrayLike | None, n_tasks: int) -> Units:
    """The blocks to draw; without any, every task is its own."""
    if blocks is None:
        return Units.each_case("task", n_tasks)
    labels = np.asarray(blocks, dtype=object)
    if labels.shape != (n_tasks,):
        raise ValueError(f"need one block for each of {n_tasks} tasks; got shape {labels.shape}")
    if any(label is None or label == "" or label != label for label in labels):
        raise ValueError("some tasks have no block; a block is never invented for a task")
    units = Units.from_labels("block", labels.tolist())
    if units.count < 2:
        raise ValueError("all tasks lie in one block; a comparison needs at least 2")
    return units


def paired_columns(
    a_by_seed: BySeed[PerTask],
    b_by_seed: BySeed[PerTask],
    blocks: ArrayLike | None,
    seeds: Sequence[int],
) -> tuple[list[tuple[Columns, Columns]], Units]:
    """Each seed's checked arrays for A and for B, and the blocks of their shared tasks."""
    if blocks is None:
        raise ValueError("the tasks' geographic blocks are unknown, so they cannot be compared")
    roster = None
    sides: dict[str, list[Columns]] = {"A": [], "B": []}
    for side, results in (("A", a_by_seed), ("B", b_by_seed)):
        for seed, arrays in zip(seeds, in_seed_order(results, seeds, side), strict=True):
            try:
                sides[side].append(columns := metric_columns(arrays))
                roster = _same_tasks(arrays, len(columns["regret"]), roster)
            except ValueError as error:
                raise ValueError(f"{side}, seed {seed}: {error}") from error
    pairs = list(zip(sides["A"], sides["B"], strict=True))
    return pairs, block_units(blocks, len(pairs[0][0]["regret"]))


def _same_tasks(arrays: PerTask, n_tasks: int, roster: list[str] | None) -> list[str]:
    key = "task_id" if "task_id" in arrays else "sample_id"
    if key not in arrays or np.shape(arrays[key]) != (n_tasks,):
        raise ValueError("task_id must name each task")
    ids: list[str] = np.asarray(arrays[key]).astype(str).tolist()
    if len(set(ids)) != n_tasks:
        raise ValueError("a task occurs twice; if the run has repeats, pick one of them")
    if roster is not None and ids != roster:
        if unshared := set(ids) ^ set(roster):
            raise ValueError(f"{len(unshared)} tasks, such as {min(unshared)}, are not shared")
        raise ValueError("the tasks are in another order than those of A's first seed")
    return ids
