"""Success rates, and any other numbers, from a log of episodes."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from evalcore.storage import canonical_hash
from robometrics.errors import InputError, InputWarning
from robometrics.io.episode_tables import (
    Episodes,
    episodes_from_table,
    read_episode_table,
    table_from_rows,
)
from robometrics.io.files import PathLike
from robometrics.pooling.intervals import check_confidence, store_intervals
from robometrics.pooling.means import SampleScores, pool_dataset
from robometrics.results import EvaluationResult
from robometrics.results.metric import DIRECTION_GUESSED, DIRECTION_UNKNOWN
from robometrics.results.samples import Samples
from robometrics.schemas.arrays import as_number

__all__ = ["evaluate_episodes"]

_GOOD_WORDS = frozenset({"accuracy", "progress", "return", "reward", "score", "spl", "success"})
_BAD_WORDS = frozenset({"collision", "cost", "energy", "error", "failure", "loss", "violation"})
_BAD_WORDS |= {"duration", "intervention", "latency", "step", "time"}


def evaluate_episodes(
    episodes: PathLike | Iterable[Mapping[str, object]],
    *,
    thresholds: Mapping[str, float] | None = None,
    higher_is_better: Mapping[str, bool] | None = None,
    group_by: str | None = None,
    id_columns: Sequence[str] = (),
    confidence: float = 0.95,
) -> EvaluationResult:
    """Score rows of `id`, `task`, `seed`, `success` and other numbers. Only `success` is needed.

    The result holds `success_rate` and the mean of each other numeric column, each with an
    interval and with its value in every episode, so that `compare_paired` can gate it.

    Args:
        episodes: A CSV, Parquet, JSON or JSON Lines file, or the rows themselves.
        higher_is_better: Each column's direction. Words such as `reward` or `steps` in its name
            decide otherwise; a column of unknown direction cannot be gated.
        group_by: The column whose values are independent: by default `group` or `seed`.
            `none` takes each episode as independent.
        id_columns: The columns that together identify an episode, if `id` alone does not.

    >>> rows = [{"id": n, "seed": n % 3, "success": n < 9, "steps": 40 + n} for n in range(12)]
    >>> evaluate_episodes(rows).get("success_rate").value
    0.75
    """
    check_confidence(confidence)
    if isinstance(episodes, str | os.PathLike):
        table = read_episode_table(episodes)
    else:
        table = table_from_rows("episodes", episodes)
    log = episodes_from_table(table, id_columns, [] if group_by in (None, "none") else [group_by])
    samples = _samples(log, group_by)
    directions = _directions(log, higher_is_better or {})
    gated = _thresholds(log, thresholds or {}, directions)
    if unknown := [name for name, higher in directions.items() if higher is None]:
        advice = "declare whether higher is better, to compare or gate it"
        warnings.warn(f"{log.name}: {', '.join(unknown)}: {advice}", InputWarning, stacklevel=2)
    result = pool_dataset(
        [_scores(log, name, higher, name in gated) for name, higher in directions.items()],
        samples,
        thresholds=gated,
        fingerprints={"episodes": _fingerprint(log, samples)},
    )
    result.metadata["episodes"] = True
    declared = {"success_rate", *(_column(log, name) for name in higher_is_better or {})}
    for metric in result.results:
        metric.metadata[DIRECTION_GUESSED] = metric.name not in declared
    store_intervals(result, confidence)
    return result


def _samples(log: Episodes, group_by: str | None) -> Samples:
    unit = group_by or next((name for name in ("group", "seed") if name in log.labels), "none")
    return Samples.labelled(
        len(log.numbers["success_rate"]),
        ids=log.ids,
        groups=None if unit == "none" else log.labels[unit],
        group_unit=unit,
        slices=log.labels,
    )


def _column(log: Episodes, name: str) -> str:
    wanted = "success_rate" if name == "success" else name.casefold()
    if wanted not in log.numbers:
        raise InputError(f"{log.name}: no numbers named {name!r}; it has {', '.join(log.numbers)}")
    return wanted


def _directions(log: Episodes, declared: Mapping[str, bool]) -> dict[str, bool | None]:
    directions = {name: _direction_from_words(name) for name in log.numbers}
    return directions | {_column(log, name): bool(higher) for name, higher in declared.items()}


def _direction_from_words(name: str) -> bool | None:
    """Only a last word decides: `time_to_collision` and `steps_survived` improve upwards."""
    *others, last = re.findall(r"[a-z]+", name.lower().removesuffix("_rate")) or [""]
    if {"to", "until", "without", "free", "survival", "neg", "negative"} & set(others):
        return None
    last = last if last in _GOOD_WORDS else last.removesuffix("s")
    return True if last in _GOOD_WORDS else False if last in _BAD_WORDS else None


def _scores(log: Episodes, name: str, higher: bool | None, gated: bool) -> SampleScores:
    traits: dict[str, object] = {"category": "task", "higher_is_better": bool(higher)}
    if higher is None:
        traits[DIRECTION_UNKNOWN] = True
    values = log.numbers[name]
    scores = SampleScores(name, values, "ratio" if name == "success_rate" else "", traits)
    gaps = np.flatnonzero(np.isnan(values)).tolist()
    if gated:
        scores.errors = {
            row: f"episode {log.ids[row] if log.ids else row}: no value" for row in gaps
        }
    elif gaps:
        message = f"{log.name}: {name} is empty in {len(gaps)} of {len(values)} episodes"
        warnings.warn(f"{message}, which its mean leaves out", InputWarning, stacklevel=3)
    return scores


def _thresholds(
    log: Episodes, thresholds: Mapping[str, float], directions: Mapping[str, bool | None]
) -> dict[str, float]:
    checked = {
        _column(log, n): as_number(v, f"the threshold of {n}") for n, v in thresholds.items()
    }
    for name in checked:
        if directions[name] is None:
            raise InputError(f"{name} has a threshold, so declare whether higher is better")
    return checked


def _fingerprint(log: Episodes, samples: Samples) -> str:
    """Which episodes were run, and nothing about how they went."""
    columns = [log.labels[name] for name in ("task", "seed", "scene") if name in log.labels]
    rows = zip(samples.ids or range(samples.count), *columns, strict=True)
    return canonical_hash(sorted(rows))
