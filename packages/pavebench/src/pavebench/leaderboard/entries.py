"""A leaderboard's entries: the runs file that declares them, and their scores."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import asdict, replace

from pavebench.errors import InputError, located, warn
from pavebench.evaluation.submissions import CaseSource, cases_of, score_manifest
from pavebench.io.outputs import named_files
from pavebench.io.score_files import load_scores, save_scores
from pavebench.io.text import PathLike, beside, convert, read_lines, without_nulls
from pavebench.leaderboard.badge import Badge, check_badge
from pavebench.records.results import Scores, all_rows, tracks_of
from pavebench.records.settings import (
    DEFAULT_CONVENTIONS,
    DEFAULT_RESAMPLING,
    DEFAULT_SETTINGS,
    Conventions,
    Resampling,
    Settings,
)

_AUTOMATION_LEVELS = ("full_auto", "assisted", "human_in_loop", "oracle")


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


@dataclass(frozen=True)
class Entry:
    """One system on a leaderboard: what was declared, what it scored, and its badge."""

    run: Run
    scores: Scores
    badge: Badge


def load_leaderboard(runs: PathLike) -> list[Entry]:
    """Read a runs file and its score files, and judge each badge."""
    entries = []
    for where, run in _read_runs(Path(runs)).items():
        with located(where):
            scores = load_scores(beside(Path(runs), run.score_path))
        found = tracks_of(all_rows(scores))
        if run.track and (others := [track for track in found if track != run.track]):
            warn(f"{where}: it declares {run.track}, but has predictions of {', '.join(others)}")
        if not all_rows(scores):
            warn(f"{where}: its score file has no rows, so it is in no table")
        entries.append(Entry(run, scores, check_badge(scores, run.automation)))
    return entries


def score_runs(
    manifest: CaseSource,
    runs: PathLike,
    *,
    allow_guide: bool = False,
    settings: Settings = DEFAULT_SETTINGS,
    resampling: Resampling = DEFAULT_RESAMPLING,
    workers: int | None = None,
) -> list[Entry]:
    """Score each run's `predictionsPath` into its `scorePath`, then load the leaderboard.

    A run without predictions keeps its score file. Nothing is written unless all can be scored.
    """
    file, cases = Path(runs), cases_of(manifest, allow_guide)
    listed = {where: run for where, run in _read_runs(file).items() if run.predictions_path}
    inputs = {where: beside(file, str(run.predictions_path)) for where, run in listed.items()}
    listings = [*inputs.values()]
    if isinstance(manifest, str | os.PathLike):
        listings.append(Path(manifest))
    taken = {path.resolve() for each in listings for path in (file, each, *named_files(each))}
    scored = {}
    for where, run in listed.items():
        target = beside(file, run.score_path).resolve()
        declared = {key: v for key, v in asdict(run.conventions).items() if v is not None}
        with located(where):
            if target in taken or target in scored:
                raise InputError(f"scorePath {run.score_path} is an input, or another run's too")
            scored[target] = score_manifest(
                cases,
                inputs[where],
                tasks=run.tasks,
                settings=replace(settings, conventions=replace(settings.conventions, **declared)),
                resampling=resampling,
                workers=workers,
            )
    for target, scores in scored.items():
        save_scores(scores, target)
    return load_leaderboard(file)


def _read_runs(path: Path) -> dict[str, Run]:
    """Each run under the file and line that declare it."""
    runs = {}
    for line in read_lines(path):
        where = f"{path}: line {line.number}"
        with located(where):
            runs[where] = run = convert(without_nulls(line.record), Run)
        if run.automation not in (None, *_AUTOMATION_LEVELS):
            warn(f"{where}: automation {run.automation} is none of {', '.join(_AUTOMATION_LEVELS)}")
    return runs
