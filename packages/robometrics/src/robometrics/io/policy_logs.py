"""The logs that LeRobot, Stable-Baselines3 and CARLA write, and tables of counts or of runs.

Each layout is recognised by its content, and becomes the ordinary table of episodes.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from robometrics.errors import InputError, InputWarning
from robometrics.io.columns import EPISODE_LABELS, SUMMARY_ROWS, is_identifier, warn_of_summaries
from robometrics.io.csv_files import MissingHeaderError, read_table
from robometrics.io.files import PathLike, check_size, read_json, read_json_lines
from robometrics.io.numpy_files import NUMPY_SUFFIXES, as_numbers, read_arrays
from robometrics.io.tables import InputTable, as_label, is_number
from robometrics.io.trajectories import first_list
from robometrics.limits import MAX_COLUMNS, MAX_DECODED_BYTES, MAX_EPISODES

_MONITOR = {"r": "reward", "l": "length"}
_EVALUATIONS = {"results": "reward", "ep_lengths": "length", "successes": "success"}
_LEROBOT_LISTS = {"successes": "success", "sum_rewards": "sum_reward", "max_rewards": "max_reward"}
_LEROBOT_KEYS = {name: name for name in ("episode_ix", *_LEROBOT_LISTS.values())}
_FINISHED = ("completed", "perfect")
_NOT_FINISHED = ("failed", "started")


@dataclass(frozen=True)
class Log:
    """A table of episodes, and what its file says about them.

    Attributes:
        layout: Empty for an ordinary table.
        remark: What a reader should know about the choice of episodes.
        expected: How many episodes the file says that there should be.
        stated_score: The mean driving score that the file itself gives.
    """

    table: InputTable
    layout: str = ""
    remark: str = ""
    id_column: str | None = None
    expected: int | None = None
    stated_score: float | None = None


def read_log(path: PathLike) -> Log:
    suffix = Path(path).suffix.lower()
    if suffix in NUMPY_SUFFIXES:
        return _matrix(path) if suffix == ".npy" else _evaluations(path)
    if suffix == ".jsonl":
        return log_from_rows(str(path), read_json_lines(path))
    if suffix == ".json":
        return _json_log(str(path), read_json(path))
    try:
        return _table_log(read_table(path, ["success"]))
    except MissingHeaderError:
        return _table_log(read_table(path, []))


def log_from_rows(source: str, rows: Iterable[Mapping[str, object]]) -> Log:
    return _table_log(_table(source, rows))


def _table(source: str, rows: Iterable[Mapping[str, object]]) -> InputTable:
    records = list(rows)
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"{source}: row {number}: expected named values, such as success")
    if not records:
        raise InputError(f"{source}: holds no episode")
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_size(source, len(keys), MAX_COLUMNS, "columns")
    check_size(source, 8 * len(keys) * len(records), MAX_DECODED_BYTES, "decoded bytes")
    columns = [[as_label(record.get(key)) for record in records] for key in keys]
    return InputTable(source, [str(key) for key in keys], columns)


def _renamed(table: InputTable, names: Mapping[str, str]) -> InputTable:
    """Only these columns, under their new names."""
    kept = [name for name in names if name in table.names]
    return replace(
        table,
        names=[names[name] for name in kept],
        columns=[table.cells(name) for name in kept],
        unread=[name for name in table.all_names if name not in names],
    )


def _table_log(table: InputTable) -> Log:
    if table.find("success"):
        return Log(table)
    if all(map(table.find, "rlt")):
        names = {n: _MONITOR.get(n.casefold(), n) for n in table.names if n != table.find("t")}
        return Log(_renamed(table, names), "Stable-Baselines3 Monitor")
    wins = table.find("n_success", "n success", "successes")
    trials = table.find("n_episodes", "n episodes", "episodes", "trials")
    return _counts(table, wins, trials) if wins and trials else Log(table)


def _counts(table: InputTable, wins_column: str, trials_column: str) -> Log:
    wins, trials = table.numbers(wins_column), table.numbers(trials_column)
    unfit = (wins % 1 != 0) | (trials % 1 != 0) | (wins < 0) | (wins > trials)
    if unfit.any():
        cause = f"{wins_column} must be a whole number from 0 to {trials_column}"
        raise table.fault(int(unfit.argmax()), cause)
    check_size(table.source, int(np.minimum(trials, 1e15).sum()), MAX_EPISODES, "episodes")
    if not trials.any():
        raise InputError(f"{table.source}: holds no episode")
    rows = np.repeat(np.arange(len(table)), trials.astype(int))
    labels = {}
    for name in table.names:
        is_named = name.casefold() in EPISODE_LABELS  # a fault must name the row of counts
        words, codes = table.filled_codes(name) if is_named else table.codes(name)
        if summary := next((word for word in words if word.casefold() in SUMMARY_ROWS), None):
            row = table.labels(name).index(summary)
            raise table.fault(row, f"{summary!r} is a summary of the other rows; remove it")
        if is_identifier(name) or not any(is_number(word.strip(" %")) for word in words):
            labels[name] = np.array(words, dtype=object)[codes[rows]]
            warn_of_summaries(table.source, name, table.labels(name))
    success = np.arange(len(rows)) - (np.cumsum(trials) - trials)[rows] < wins[rows]
    unread = [n for n in table.all_names if n not in (*labels, wins_column, trials_column)]
    episodes = InputTable(
        table.source, ["success", *labels], [success, *labels.values()], unread=unread
    )
    return Log(episodes, "counts", f"{wins_column} of {trials_column} succeeded in each row")


def _matrix(path: PathLike) -> Log:
    scores = as_numbers(path, "the matrix", read_arrays(path)["trajectory"])
    if scores.ndim != 2 or not scores.size:
        raise InputError(f"{path}: shape {scores.shape} is not training runs x tasks")
    check_size(path, scores.size, MAX_EPISODES, "scores")
    columns = [*np.indices(scores.shape).reshape(2, -1), scores.ravel()]
    remark = "{} rows of training runs, by {} columns of tasks".format(*scores.shape)
    return Log(InputTable(str(path), ["seed", "task", "score"], columns), "matrix", remark)


def _evaluations(path: PathLike) -> Log:
    arrays = read_arrays(path)
    if not {"timesteps", "results"} <= arrays.keys():
        raise InputError(
            f"{path}: expected the timesteps and results of Stable-Baselines3, but it holds "
            f"{', '.join(arrays)}; save a matrix of runs x tasks as .npy"
        )
    used = {n: as_numbers(path, n, arrays[n]) for n in _EVALUATIONS if n in arrays}
    steps, shape = as_numbers(path, "timesteps", arrays["timesteps"]), used["results"].shape
    alike = all(array.shape == shape for array in used.values()) and steps.shape == shape[:1]
    if not (alike and len(shape) == 2 and all(shape)):
        raise InputError(
            f"{path}: {', '.join(used)} must each be {steps.size} checkpoints x episodes"
        )
    check_size(path, shape[1], MAX_EPISODES, "episodes")
    table = InputTable(
        str(path),
        [_EVALUATIONS[name] for name in used],
        [array[-1] for array in used.values()],
        unread=[name for name in arrays if name not in (*used, "timesteps")],
    )
    remark = f"the last of {len(steps)} checkpoints, at timestep {steps[-1]:.0f}"
    return Log(table, "Stable-Baselines3 evaluations", remark)


def _json_log(source: str, document: Any) -> Log:
    keys = document if isinstance(document, Mapping) else {}
    if (rows := first_list(document, ["episodes"])) is not None:
        return log_from_rows(source, rows)
    if "per_task" in keys:
        return _lerobot(source, _decoded(source, document, _LeRobot))
    if "_checkpoint" in keys:
        return _carla(source, document)
    if (rows := first_list(document, ["per_episode"])) is not None:
        return Log(_renamed(_table(source, rows), _LEROBOT_KEYS), "LeRobot", id_column="episode_ix")
    raise InputError(f"{source}: expected a list of episodes, or the results of LeRobot or CARLA")


def _decoded(source: str, document: object, layout: type[msgspec.Struct]) -> Any:
    try:
        return msgspec.convert(document, layout)
    except msgspec.ValidationError as error:
        raise InputError(f"{source}: {error}") from error


class _Task(msgspec.Struct):
    task_group: str
    task_id: int | str
    metrics: dict[str, Any]


class _LeRobot(msgspec.Struct):
    per_task: list[_Task]


def _lerobot(source: str, log: _LeRobot) -> Log:
    rows: list[dict[str, object]] = []
    for task in log.per_task:
        name = f"{task.task_group}/{task.task_id}"
        lists = {
            new: task.metrics[old] for old, new in _LEROBOT_LISTS.items() if old in task.metrics
        }
        counts = {len(each) if isinstance(each, list) else 0 for each in lists.values()}
        if len(counts) != 1 or 0 in counts:
            raise InputError(f"{source}: task {name}: expected lists with one item per episode")
        for position, values in enumerate(zip(*lists.values(), strict=True)):
            rows.append(
                {"id": f"{name}/{position}", "task": name, **dict(zip(lists, values, strict=True))}
            )
    others = {
        key: None for task in log.per_task for key in task.metrics if key not in _LEROBOT_LISTS
    }
    return Log(replace(_table(source, rows), unread=list(others)), "LeRobot")


class _Scores(msgspec.Struct):
    score_composed: float
    score_route: float


class _Route(msgspec.Struct):
    route_id: str | int
    status: str
    scores: _Scores
    infractions: dict[str, list[Any]]
    scenario_name: str | None = None


class _Checkpoint(msgspec.Struct):
    records: list[_Route]
    progress: list[int] = []


class _Carla(msgspec.Struct):
    checkpoint: _Checkpoint = msgspec.field(name="_checkpoint")
    driving_score: float | None = msgspec.field(name="driving score", default=None)


def _carla(source: str, document: Any) -> Log:
    log: _Carla = _decoded(source, document, _Carla)
    for status, count in Counter(route.status for route in log.checkpoint.records).items():
        plain = status.strip().casefold()
        if plain not in _FINISHED and not plain.startswith(_NOT_FINISHED):
            message = (
                f"{source}: {count} routes have the unknown status {status[:60]!r}, and count as "
                "failures; only Completed and Perfect can succeed"
            )
            warnings.warn(message, InputWarning, stacklevel=5)
    rows = [
        {
            "route_id": route.route_id,
            "driving_score": route.scores.score_composed,
            "route_score": route.scores.score_route,
            "success": route.status.strip().casefold() in _FINISHED
            and not any(v for k, v in route.infractions.items() if k != "min_speed_infractions"),
        }
        | ({"scenario": route.scenario_name} if route.scenario_name else {})
        for route in log.checkpoint.records
    ]
    keys = dict.fromkeys(key for record in document["_checkpoint"]["records"] for key in record)
    table = replace(
        _table(source, rows), unread=[k for k in keys if k not in _Route.__struct_fields__]
    )
    progress = log.checkpoint.progress
    expected = progress[1] if len(progress) == 2 else None
    return Log(
        table, "CARLA", id_column="route_id", expected=expected, stated_score=log.driving_score
    )
