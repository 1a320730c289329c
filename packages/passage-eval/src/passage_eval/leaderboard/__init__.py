"""A local index of results: one entry for each method, cohort and seed. Its rows are unofficial."""

from passage_eval.leaderboard.entries import (
    Leaderboard,
    Submission,
    load_leaderboard,
    rebuild_leaderboard,
    submit,
)
from passage_eval.leaderboard.scoreboard import scoreboard_markdown

__all__ = [
    "Leaderboard",
    "Submission",
    "load_leaderboard",
    "rebuild_leaderboard",
    "scoreboard_markdown",
    "submit",
]
