"""A leaderboard's entries, as their submitters declare them."""

import msgspec

from pavebench.settings import DEFAULT_CONVENTIONS, Conventions


class Run(msgspec.Struct, frozen=True, kw_only=True, rename="camel"):
    """One line of a runs file. Its paths start at that file's folder.

    Attributes:
        score_path: The system's score file.
        automation: `full_auto`, `assisted`, `human_in_loop` or `oracle`.
        predictions_path: What `score_runs` scores into `score_path`.
        tasks: The tasks that `score_runs` scores; all if empty.
        conventions: How `score_runs` reads the predictions.
        frontier_exclude: Tasks in whose frontier charts the run is left out.
        frontier_note: Why, shown under the charts.
    """

    score_path: str
    system: str = "?"
    track: str | None = None
    automation: str | None = None
    notes: str | None = None
    predictions_path: str | None = None
    tasks: tuple[str, ...] = ()
    conventions: Conventions = DEFAULT_CONVENTIONS
    frontier_exclude: tuple[str, ...] = ()
    frontier_note: str | None = None
