"""Ranking systems: only within one track, and only on one truth."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import asdict, replace

from evalcore.schemas import Estimate
from evalcore.storage import canonical_hash
from pavebench.badge import Badge, check_badge
from pavebench.errors import InputError, located, warn
from pavebench.evaluation.fingerprints import AREA_TRUTH, STALL_TRUTH
from pavebench.evaluation.submissions import Dataset, cases_of, score_manifest
from pavebench.io.entries import read_runs
from pavebench.io.listings import named_files
from pavebench.io.score_files import load_scores, save_scores
from pavebench.io.text import PathLike, beside
from pavebench.pooling import metrics
from pavebench.pooling.intervals import try_averaged_interval
from pavebench.records.entries import Run
from pavebench.records.results import AreaSummary, Result, Scores, StallSummary, all_rows, tracks_of
from pavebench.settings import DEFAULT_RESAMPLING, DEFAULT_SETTINGS, Resampling, Settings

Kind = Literal["area", "stalls"]


@dataclass(frozen=True)
class Entry:
    """One system on a leaderboard: what was declared, what it scored, and its badge."""

    run: Run
    scores: Scores
    badge: Badge


class Standing(NamedTuple):
    """An entry's rows of one kind. `headline` is their mean IoU or mean count error."""

    entry: Entry
    rows: Sequence[Result]
    summary: AreaSummary | StallSummary
    headline: Estimate | None

    @property
    def accuracy(self) -> float | None:
        if self.headline is None or self.headline.value is None:
            return None
        value = self.headline.value
        return value if isinstance(self.summary, AreaSummary) else 1 - value / 100


class Ranking(NamedTuple):
    """Systems that may be ranked together, best first. `basis` says what they were scored on."""

    kind: Kind
    track: str
    basis: str
    standings: list[Standing]


def load_leaderboard(runs: PathLike) -> list[Entry]:
    """Read a runs file and its score files, and judge each badge."""
    entries = []
    for where, run in read_runs(Path(runs)).items():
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
    manifest: Dataset,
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
    listed = {where: run for where, run in read_runs(file).items() if run.predictions_path}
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


def rank(entries: Sequence[Entry], resampling: Resampling = DEFAULT_RESAMPLING) -> list[Ranking]:
    """Area rankings, then stall rankings, each in the order of their tracks' names."""
    groups: defaultdict[tuple[Kind, str, str], list[Standing]] = defaultdict(list)
    for entry in entries:
        scores = entry.scores
        if scores.results:
            headline = try_averaged_interval(scores.results, metrics.IOU, resampling)
            standing = Standing(entry, scores.results, scores.summary, headline)
            groups["area", _track(standing), _basis(standing, AREA_TRUTH)].append(standing)
        if scores.stall_results and scores.stall_summary:
            headline = try_averaged_interval(scores.stall_results, metrics.COUNT_ERROR, resampling)
            standing = Standing(entry, scores.stall_results, scores.stall_summary, headline)
            groups["stalls", _track(standing), _basis(standing, STALL_TRUTH)].append(standing)
    return [Ranking(*key, sorted(groups[key], key=_best_first)) for key in sorted(groups)]


def _best_first(standing: Standing) -> tuple[bool, float, str]:
    return standing.accuracy is None, -(standing.accuracy or 0), standing.entry.run.system


def _track(standing: Standing) -> str:
    """The predictions decide, so that a declaration cannot move a run into an easier table."""
    declared, found = standing.entry.run.track, " + ".join(tracks_of(standing.rows))
    if declared and standing.entry.scores.provenance is None:
        return declared  # the original's files keep the cells that they had
    return found or declared or "unknown"


def _basis(standing: Standing, truth: str) -> str:
    provenance = standing.entry.scores.provenance
    if provenance is None:
        asked = canonical_hash(sorted({(row.case_id, row.task) for row in standing.rows}))
        return f"cases {asked[:8]}, as the original PaveBench scored them"
    repaired = truth == AREA_TRUTH and provenance.settings.get("repair")
    return f"truth {provenance.fingerprints.get(truth, '')[:8]}" + ", repaired" * bool(repaired)
