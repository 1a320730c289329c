"""From the logs of training runs to one set of episodes: the last ones, the absent ones, seeds."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from robometrics.errors import InputError, InputWarning
from robometrics.io.columns import merged_roles
from robometrics.io.episode_tables import Episodes
from robometrics.io.files import PathLike, check_size, read_text
from robometrics.io.tables import as_label
from robometrics.limits import MAX_EPISODES
from robometrics.results.samples import UNKNOWN_LABEL

_ZERO_IF_ABSENT = ("success_rate", "driving_score", "route_score")


def read_expected(expect: int | PathLike | Iterable[object] | None) -> int | list[str] | None:
    """A number of episodes, or their ids."""
    if expect is None or isinstance(expect, int):
        return expect
    is_file = isinstance(expect, str | os.PathLike)
    lines = read_text(expect).split("\n") if isinstance(expect, str | os.PathLike) else expect
    ids = [name for name in map(as_label, lines) if name]
    source = expect if is_file else "expect"
    if not ids:
        raise InputError(f"{source}: lists no id; write one id per line")
    check_size(str(source), len(ids), MAX_EPISODES, "episodes")
    name, count = Counter(ids).most_common(1)[0]
    if count > 1:
        raise InputError(f"{source}: lists {name!r} {count} times")
    return ids


def last_episodes(log: Episodes, count: int) -> Episodes:
    return replace(
        log,
        ids=log.ids and log.ids[-count:],
        labels={name: column[-count:] for name, column in log.labels.items()},
        numbers={name: column[-count:] for name, column in log.numbers.items()},
    )


def with_absent(log: Episodes, expected: int | list[str]) -> Episodes:
    """Add each absent episode as a failure, with no value for the other numbers."""
    if isinstance(expected, int):
        check_size("--expect", expected, MAX_EPISODES, "episodes")
        if len(log) > expected:
            raise InputError(f"{log.name}: holds {len(log)} episodes, but {expected} are expected")
        absent = [f"absent {n + 1}" for n in range(expected - len(log))]
    elif log.ids is None:
        raise InputError(f"{log.name}: has no ids to find in a list; give --expect a number")
    else:
        present, listed = set(log.ids), set(expected)
        if unlisted := [name for name in log.ids if name not in listed]:
            raise InputError(
                f"{log.name}: episode {unlisted[0]!r} is not among the expected ids, "
                f"which start with {expected[0][:60]!r}"
            )
        absent = [name for name in expected if name not in present]
    return replace(
        log,
        ids=log.ids and log.ids + absent,
        labels={name: own + _labels_of(absent, log, name) for name, own in log.labels.items()},
        numbers={
            name: np.append(own, [0.0 if name in _ZERO_IF_ABSENT else np.nan] * len(absent))
            for name, own in log.numbers.items()
        },
    )


def _labels_of(absent: list[str], log: Episodes, name: str) -> list[str]:
    """An absent episode's label is known if the log has one seed, or its id starts with it."""
    column = log.labels[name]
    if name == "seed" and len(set(column)) == 1:
        return column[:1] * len(absent)
    starts = [own.rpartition("/")[0] for own in log.ids or ()]
    if starts != column:
        return [UNKNOWN_LABEL] * len(absent)
    return [own.rpartition("/")[0] or UNKNOWN_LABEL for own in absent]


def joined_runs(logs: Sequence[Episodes]) -> Episodes:
    """Each log is one training run, whose seed is its position unless it has a column of seeds."""
    first, given = logs[0], {seed for log in logs for seed in log.labels.get("seed", ())}
    seeded = []
    for position, log in enumerate(logs):
        if log.numbers.keys() != first.numbers.keys():
            raise InputError(
                f"{log.name}: its metrics are {', '.join(log.numbers)}, "
                f"but those of {first.name} are {', '.join(first.numbers)}"
            )
        if "seed" not in log.labels and str(position) in given:
            raise InputError(f"{log.name}: would get the seed {position}, which another file has")
        seeded.append({"seed": [str(position)] * len(log)} | log.labels)
    labels = {
        name: [
            label for own in seeded for label in own.get(name, [UNKNOWN_LABEL] * len(own["seed"]))
        ]
        for name in dict.fromkeys(name for own in seeded for name in own)
    }
    ids = None
    if all(log.ids for log in logs):
        own_ids = (name for log in logs for name in log.ids or ())
        ids = [f"{seed}/{name}" for seed, name in zip(labels["seed"], own_ids, strict=True)]
        repeated, count = Counter(ids).most_common(1)[0]
        if count > 1:
            raise InputError(f"{count} of the logs hold the seed and episode {repeated!r}")
    elif any(log.ids for log in logs):
        without = next(log.name for log in logs if not log.ids)
        message = f"{without}: has no ids, so the ids of the other logs are not used either"
        warnings.warn(message, InputWarning, stacklevel=3)
    numbers = {name: np.concatenate([log.numbers[name] for log in logs]) for name in first.numbers}
    name = f"{first.name} and {len(logs) - 1} more"
    return Episodes(name, ids, labels, numbers, merged_roles(log.columns for log in logs))
