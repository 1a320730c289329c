"""Ranking systems: only within one track, and only on one truth."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from evalcore.schemas import Estimate
from evalcore.storage import canonical_hash
from pavebench.evaluation.fingerprints import AREA_TRUTH, STALL_TRUTH
from pavebench.leaderboard.entries import Entry
from pavebench.pooling import try_averaged_interval
from pavebench.records.results import AreaSummary, Result, StallSummary, tracks_of
from pavebench.records.settings import DEFAULT_RESAMPLING, Resampling
from pavebench.scoring.metrics import Kind, metrics_of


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


def rank(entries: Sequence[Entry], resampling: Resampling = DEFAULT_RESAMPLING) -> list[Ranking]:
    """Area rankings, then stall rankings, each in the order of their tracks' names."""
    groups: defaultdict[tuple[Kind, str, str], list[Standing]] = defaultdict(list)
    for entry in entries:
        scores = entry.scores
        if scores.results:
            headline = try_averaged_interval(scores.results, metrics_of("area")[0], resampling)
            standing = Standing(entry, scores.results, scores.summary, headline)
            groups["area", _track(standing), _basis(standing, AREA_TRUTH)].append(standing)
        if scores.stall_results and scores.stall_summary:
            headline = try_averaged_interval(
                scores.stall_results, metrics_of("stalls")[0], resampling
            )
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
    settings = provenance.settings if truth == AREA_TRUTH else {}
    least = settings.get("min_island_area_m2")
    changes = ", repaired" * bool(settings.get("repair")) + f", islands from {least} m²" * bool(
        least
    )
    return f"truth {provenance.fingerprints.get(truth, '')[:8]}{changes}"
