"""Success rates, returns and any other numbers, from logs of episodes."""

import math
import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from evalcore.storage import canonical_hash
from robometrics.errors import InputError, InputWarning
from robometrics.io.columns import warn_of_ignored
from robometrics.io.episode_runs import joined_runs, last_episodes, read_expected, with_absent
from robometrics.io.episode_tables import Episodes, episodes_from_log
from robometrics.io.files import PathLike
from robometrics.io.policy_logs import Log, log_from_rows, read_log
from robometrics.pooling.across_tasks import across_tasks, task_cells
from robometrics.pooling.intervals import check_confidence, store_intervals
from robometrics.pooling.means import SampleScores, pool_dataset
from robometrics.results import EvaluationResult
from robometrics.results.metric import DIRECTION_GUESSED, DIRECTION_UNKNOWN, guess_warning
from robometrics.results.samples import Samples
from robometrics.schemas.arrays import as_number, positive_count
from robometrics.scoring.declaration import SHARE, Scale

__all__ = ["evaluate_episodes"]

_GOOD_WORDS = frozenset({"accuracy", "progress", "return", "reward", "score", "spl", "success"})
_BAD_WORDS = frozenset({"collision", "cost", "energy", "error", "failure", "loss", "violation"})
_BAD_WORDS |= {"duration", "intervention", "latency", "step", "time"}

# What the columns of the known layouts mean: each one's direction and, if it has one, its scale.
_DECLARED: dict[str, tuple[bool | None, Scale | None]] = {
    "success_rate": (True, Scale("success rate", SHARE, is_rate=True)),
    "driving_score": (True, Scale("driving score", (0, 100))),
    "route_score": (True, Scale("route completion", (0, 100))),
    "length": (None, None),
    **dict.fromkeys(["reward", "sum_reward", "max_reward", "score"], (True, None)),
}


def evaluate_episodes(
    episodes: PathLike | Iterable[PathLike] | Iterable[Mapping[str, object]],
    *,
    thresholds: Mapping[str, float] | None = None,
    higher_is_better: Mapping[str, bool] | None = None,
    group_by: str | None = None,
    id_columns: Sequence[str] = (),
    confidence: float = 0.95,
    expect: int | PathLike | Iterable[object] | None = None,
    last: int | None = None,
) -> EvaluationResult:
    """Score rows of `id`, `task`, `seed`, `success` and other numbers. Any one metric is enough.

    The result holds `success_rate` and the mean of each other numeric column, each with an
    interval and with its value in every episode, so that a comparison can gate it.

    Args:
        episodes: A log file, a list with one file per training run, or the rows themselves.
        higher_is_better: Each column's direction. Otherwise it is guessed from a word such as
            `reward` or `steps` in the name. A column of unknown direction cannot be gated.
        group_by: The column whose values are independent: by default `group` or `seed`.
            `none` takes each episode as independent.
        id_columns: The columns that together identify an episode, if `id` alone does not.
        expect: The number of episodes in each log, their ids, or a file with one id per line.
            An absent episode counts as a failure.
        last: Keep only this many episodes from the end of each log.

    >>> rows = [{"id": n, "seed": n % 3, "success": n < 9, "steps": 40 + n} for n in range(12)]
    >>> evaluate_episodes(rows).get("success_rate").value
    0.75
    """
    check_confidence(confidence)
    logs, unit = _read_logs(episodes), group_by and group_by.casefold()
    is_label = unit not in (None, "none") and not (unit == "seed" and len(logs) > 1)
    runs = [episodes_from_log(log, id_columns, [group_by or ""] * is_label) for log in logs]
    expected, absent = read_expected(expect), 0
    for position, source in enumerate(logs):
        runs[position], added = _chosen(source, runs[position], last, expected)
        absent += added
    log = runs[0] if len(runs) == 1 else joined_runs(runs)
    warn_of_ignored(log.name, log.columns)

    samples = _samples(log, unit or ("seed" if len(logs) > 1 else None))
    declared = {
        _column(log, name): bool(higher) for name, higher in (higher_is_better or {}).items()
    }
    gated = {
        _column(log, n): as_number(v, f"the threshold of {n}")
        for n, v in (thresholds or {}).items()
    }
    known = all(source.layout for source in logs)
    scores = [_scores(log, name, declared.get(name), known, name in gated) for name in log.numbers]
    result = pool_dataset(
        scores, samples, thresholds=gated, fingerprints={"episodes": _fingerprint(log, samples)}
    )
    result.metadata |= {"episodes": True, "columns": {"episodes": log.columns}}
    result.metadata |= _facts(logs, absent)
    store_intervals(result, confidence)
    for metric in result.results:
        if cells := task_cells(result, metric.name):
            metric.metadata["across_tasks"] = across_tasks(cells, confidence)
    return result


def _read_logs(episodes: Any) -> list[Log]:
    items: list[Any] = [episodes] if isinstance(episodes, str | os.PathLike) else list(episodes)
    if not (items and all(isinstance(item, str | os.PathLike) for item in items)):
        return [log_from_rows("episodes", items)]
    if len({Path(item).resolve() for item in items}) < len(items):
        raise InputError("a log is given twice, and would count as two training runs")
    logs = [read_log(item) for item in items]
    if len(logs) > 1 and any(log.layout == "matrix" for log in logs):
        raise InputError("a matrix holds all training runs as its rows; give only that file")
    return logs


def _chosen(
    log: Log, run: Episodes, last: int | None, expected: int | list[str] | None
) -> tuple[Episodes, int]:
    """The episodes to score, and how many of them were absent."""
    if last is not None:
        if log.layout in ("counts", "matrix"):
            raise InputError(f"{run.name}: its episodes have no order, so none are the last")
        if positive_count(last, "--last") > len(run):
            _warn(f"{run.name}: holds only {len(run)} episodes, fewer than the last {last}")
        run = last_episodes(run, int(last))
    is_whole = len(run) == len(log.table)
    if expected is None and is_whole:
        expected = log.expected
    if expected is not None:
        whole = with_absent(run, expected)
        if added := len(whole) - len(run):
            absent = f"{added} of {len(whole)} episodes are absent, and count as failures"
            first = f" (first: {whole.ids[len(run)]!r})" if whole.ids else ""
            _warn(f"{run.name}: {absent}{first * isinstance(expected, list)}")
        return whole, added
    if log.stated_score is not None and is_whole:
        ours = float(run.numbers["driving_score"].mean())
        if not math.isclose(ours, log.stated_score, rel_tol=1e-4):
            _warn(
                f"{run.name}: states a driving score of {log.stated_score:.4g}, but its {len(run)} "
                f"routes give {ours:.4g}; for Bench2Drive, count absent routes with --expect 220"
            )
    return run, 0


def _facts(logs: Sequence[Log], absent: int) -> dict[str, Any]:
    described = (f"{log.layout}: {log.remark}".rstrip(": ") for log in logs if log.layout)
    facts: dict[str, Any] = {"layouts": list(dict.fromkeys(described)), "added_episodes": absent}
    facts["counts"] = any(log.layout == "counts" for log in logs)
    return {key: value for key, value in facts.items() if value}


def _samples(log: Episodes, group_by: str | None) -> Samples:
    unit = group_by or next((name for name in ("group", "seed") if name in log.labels), "none")
    return Samples.labelled(
        len(log),
        ids=log.ids,
        groups=None if unit == "none" else log.labels[unit],
        group_unit=unit,
        slices=log.labels,
    )


def _column(log: Episodes, name: str) -> str:
    wanted = name.casefold()
    if wanted in ("success", "is_success") and wanted not in log.numbers:
        wanted = "success_rate"
    if wanted not in log.numbers:
        raise InputError(f"{log.name}: no numbers named {name!r}; it has {', '.join(log.numbers)}")
    return wanted


def _direction_from_words(name: str) -> bool | None:
    """Only a last word decides: `time_to_collision` and `steps_survived` improve upwards."""
    *others, last = re.findall(r"[a-z]+", name.lower().removesuffix("_rate")) or [""]
    if {"to", "until", "without", "free", "survival", "neg", "negative"} & set(others):
        return None
    last = last if last in _GOOD_WORDS else last.removesuffix("s")
    return True if last in _GOOD_WORDS else False if last in _BAD_WORDS else None


def _scores(
    log: Episodes, name: str, higher: bool | None, known_layout: bool, gated: bool
) -> SampleScores:
    values = log.numbers[name]
    is_rate = name == "success_rate" and bool(np.isin(values, (0, 1)).all())
    is_known = is_rate or (known_layout and name in _DECLARED)
    usual, scale = _DECLARED[name] if is_known else (_direction_from_words(name), None)
    guessed = higher is None and not is_known
    higher = usual if higher is None else higher
    traits = {"category": "task", "higher_is_better": bool(higher), DIRECTION_GUESSED: guessed}
    scores = SampleScores(name, values, "ratio" if is_rate else "")
    scores.traits = traits | ({"scale": scale.stored()} if scale else {})
    if higher is None:
        scores.traits = {**scores.traits, DIRECTION_UNKNOWN: True}
        advice = "declare whether higher is better, with --higher-is-better or --lower-is-better"
        if gated:
            raise InputError(f"{name} has a threshold, so {advice}")
        if guessed:
            _warn(f"{log.name}: {name}: {advice}, to compare or gate it")
    elif gated and guessed:
        _warn(guess_warning(name, higher))

    gaps, infinite = np.flatnonzero(np.isnan(values)).tolist(), values[np.isinf(values)]
    if gated:
        scores.errors = {r: f"episode {log.ids[r] if log.ids else r}: no value" for r in gaps}
    for count, what in (len(gaps) * (not gated), "empty"), (len(infinite), "infinite (inf)"):
        if count:
            share = f"{count} of {len(values)} episodes"
            _warn(f"{log.name}: {name} is {what} in {share}, which its mean leaves out")
    return scores


def _fingerprint(log: Episodes, samples: Samples) -> str:
    """Which episodes were run, and nothing about how they went."""
    columns = [log.labels[name] for name in ("task", "seed", "scene") if name in log.labels]
    rows = zip(samples.ids or range(samples.count), *columns, strict=True)
    return canonical_hash(sorted(rows))


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=4)
