"""What a column's name says about its role, and the record of the roles that a reader chose."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence

from robometrics.errors import InputWarning

ID_COLUMNS = ("id", "sample_id", "sample", "trajectory_id", "track_id")
TIME_COLUMNS = ("timestamp", "time", "t", "step", "timestep", "frame")
EPISODE_LABELS = ("task", "seed", "scene", "group")
SUMMARY_ROWS = ("total", "sum", "mean", "average")
LIKELY_SUMMARY_ROWS = (*SUMMARY_ROWS, "totals", "overall", "all", "avg", "median", "std")

_GAP = r"[\W_]*"
_AGENTS = "agent|actor|ped|pedestrian|person|vehicle|object|robot|track|traj|trajectory"
_TRIALS = "episode|ep|trial|run|rollout|task|env|scene|route|sample|row"
AGENT_NAME = re.compile(rf"({_AGENTS})({_GAP}id)?", re.IGNORECASE)
TIME_NAME = re.compile(
    rf"({'|'.join(TIME_COLUMNS)}){_GAP}(s|sec|ms|us|ns|id|idx|index)\W?", re.IGNORECASE
)
COUNTER_NAME = re.compile(
    rf"({_TRIALS})({_GAP}(id|ix|idx|index|no|nr|num|number))?|id|idx|index|unnamed: \d+"
    r"|.*[\W_](id|seed)",
    re.IGNORECASE,
)

Roles = Mapping[str, Sequence[str]]
"""Columns by role: `id`, `time`, `values`, `metrics`, `labels`, `index` or `ignored`."""


def is_identifier(name: str) -> bool:
    """Whether numbers in this column name something, and measure nothing."""
    named = name.casefold() in ("", *ID_COLUMNS, *EPISODE_LABELS)
    return named or bool(AGENT_NAME.fullmatch(name) or COUNTER_NAME.fullmatch(name))


def warn_of_summaries(source: str, column: str, cells: Sequence[str]) -> None:
    """A summary stands below the rows that it sums up, and its name is not repeated."""
    for word in cells[1:][-3:]:
        if word.casefold() in LIKELY_SUMMARY_ROWS and cells.count(word) == 1:
            message = (
                f"{source}: the row whose {column} is {word!r} is scored like the others; "
                "remove it if it is a summary of them"
            )
            warnings.warn(message, InputWarning, stacklevel=5)


def column_roles(names: Iterable[str], **used: Iterable[str | None]) -> dict[str, list[str]]:
    """The roles that are filled. Every other one of `names` is ignored."""
    roles = {role: [name for name in own if name] for role, own in used.items()}
    taken = {name for own in roles.values() for name in own}
    roles["ignored"] = [name for name in names if name not in taken]
    return {role: own for role, own in roles.items() if own}


def merged_roles(tables: Iterable[Roles]) -> dict[str, list[str]]:
    merged: dict[str, list[str]] = {}
    for roles in tables:
        for role, names in roles.items():
            merged[role] = list(dict.fromkeys([*merged.get(role, ()), *names]))
    return merged


def warn_of_ignored(source: str, roles: Roles, advice: str = "") -> None:
    if ignored := roles.get("ignored"):
        message = f"{source}: ignored columns: {', '.join(ignored)}{advice}"
        warnings.warn(message, InputWarning, stacklevel=4)
