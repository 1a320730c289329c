"""Scoring a whole submission."""

import os
import warnings
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from msgspec.structs import asdict

from evalcore.schemas import Provenance
from pavebench.errors import InputError, counted, some_of, warn
from pavebench.evaluation import pairing
from pavebench.evaluation.fingerprints import fingerprints
from pavebench.evaluation.pairing import score_pair
from pavebench.io.cases import load_case
from pavebench.io.coordinates import check_crs
from pavebench.io.manifests import load_manifest
from pavebench.io.predictions import read_predictions
from pavebench.io.score_files import SCORES_FORMAT, SCORES_VERSION
from pavebench.io.text import PathLike
from pavebench.pooling import sites_of, summarise_areas, summarise_stalls, unit_warnings
from pavebench.records.cases import Case
from pavebench.records.results import AreaResult, Result, Scores, StallResult
from pavebench.records.settings import (
    DEFAULT_RESAMPLING,
    DEFAULT_SETTINGS,
    Resampling,
    Settings,
    Task,
)

CaseSource = PathLike | Sequence[Case]
Progress = Callable[[int, int], None]
_DEFAULT_WORKERS = 4  # each may hold a decoded mask, so memory grows with their number
_FAILURES_SHOWN = 5


def score_manifest(
    manifest: CaseSource,
    predictions: PathLike,
    *,
    allow_guide: bool = False,
    tasks: Collection[str] = (),
    settings: Settings = DEFAULT_SETTINGS,
    resampling: Resampling = DEFAULT_RESAMPLING,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Scores:
    """Score a submission on every case and task of a dataset. What is missing fails.

    Args:
        manifest: A manifest file, or the cases that `load_manifest` gave.
        predictions: A JSON Lines submission.
        allow_guide: Also score cases that have not been reviewed.
        tasks: Score only these tasks; all if empty.
        workers: Threads, by default up to 4. Their number never changes a result.
        progress: Called with the rows done and the rows in all.

    Raises:
        InputError: For a bad dataset or an unreadable submission. A bad prediction only fails
            its own row.
    """
    listed = cases_of(manifest, allow_guide)
    cases = limited_to(listed, tasks)
    submitted = [each for each in read_predictions(predictions) if not tasks or each.task in tasks]
    pairs = pairing.pair_by_task(cases, submitted)
    ignored = pairing.unpaired(submitted, pairs)
    pairing.warn_about_pairing(Path(predictions), pairs, ignored)
    rows = _score_all(pairs, settings, workers, progress)
    skipped = _reviewed_area_cases(listed) - _reviewed_area_cases(cases)
    return pooled(
        rows, fingerprints(pairs), settings, resampling, ignored=len(ignored), skipped=skipped
    )


def score_case(
    case: PathLike | Case,
    predictions: PathLike,
    *,
    allow_guide: bool = False,
    settings: Settings = DEFAULT_SETTINGS,
    resampling: Resampling = DEFAULT_RESAMPLING,
    workers: int | None = None,
) -> Scores:
    """Score every prediction that names one case, whatever its task. No row counts as missing."""
    loaded = case if isinstance(case, Case) else load_case(case, allow_guide=allow_guide)
    submitted = read_predictions(predictions)
    pairs = pairing.pair_with_cases([loaded], submitted)
    ignored = pairing.unpaired(submitted, pairs)
    pairing.warn_about_pairing(Path(predictions), pairs, ignored)
    if unknown := {pair.task for pair in pairs} - set(Task):
        warn(f"{predictions}: unknown tasks are scored like semantic_mask: {some_of(unknown)}")
    rows = _score_all(pairs, settings, workers)
    return pooled(rows, fingerprints(pairs), settings, resampling, ignored=len(ignored))


def cases_of(dataset: CaseSource, allow_guide: bool) -> Sequence[Case]:
    if isinstance(dataset, str | os.PathLike):
        return load_manifest(dataset, allow_guide=allow_guide)
    if len({case.case_id for case in dataset}) < len(dataset):
        raise InputError("two of the cases have the same id")
    return dataset


def limited_to(cases: Sequence[Case], tasks: Collection[str]) -> Sequence[Case]:
    if absent := set(tasks) - {task for case in cases for task in case.tasks}:
        raise InputError(f"no case of the dataset lists the task {some_of(absent)}")
    if not tasks:
        return cases
    return [replace(case, tasks=tuple(t for t in case.tasks if t in tasks)) for case in cases]


def _reviewed_area_cases(cases: Sequence[Case]) -> int:
    reviewed = (case for case in cases if case.review_status == "reviewed_gold")
    return sum(any(task != Task.STALL_COUNT for task in case.tasks) for case in reviewed)


def pooled(
    rows: Sequence[Result],
    digests: dict[str, str],
    settings: Settings,
    resampling: Resampling,
    *,
    ignored: int = 0,
    skipped: int = 0,
) -> Scores:
    areas = [row for row in rows if isinstance(row, AreaResult)]
    stalls = [row for row in rows if isinstance(row, StallResult)]
    recorded = asdict(settings) | asdict(resampling)
    if not settings.min_island_area_m2:  # as in the files of release 1.0, which compare with these
        del recorded["min_island_area_m2"]
    return Scores(
        summary=summarise_areas(areas, resampling),
        results=areas,
        stall_summary=summarise_stalls(stalls, resampling) if stalls else None,
        stall_results=stalls,
        ignored_predictions=ignored,
        skipped_area_cases=skipped,
        warnings=unit_warnings(rows, sites_of(rows)),
        provenance=Provenance.record(
            SCORES_FORMAT,
            SCORES_VERSION,
            packages=("pavebench", "numpy", "shapely"),
            settings=recorded,
            fingerprints=digests,
        ),
    )


def _score_all(
    pairs: Sequence[pairing.Pair],
    settings: Settings,
    workers: int | None,
    progress: Progress | None = None,
) -> list[Result]:
    if workers is not None and workers < 1:
        raise InputError(f"workers must be 1 or more, not {workers}")
    check_crs(settings.conventions)
    for warning in island_warnings([pair.case for pair in pairs], settings):
        warn(warning)
    rows, remarks = [], []
    pool = ThreadPoolExecutor(workers or min(os.cpu_count() or 1, _DEFAULT_WORKERS))
    with warnings.catch_warnings():  # libraries change the filters on threads, which is not safe
        try:
            outcomes = pool.map(partial(score_pair, settings=settings), pairs)
            for pair, (row, raised) in zip(pairs, outcomes, strict=True):
                rows.append(row)
                remarks += [(pair, warning) for warning in raised]
                if progress:
                    progress(len(rows), len(pairs))
        finally:
            pool.shutdown(cancel_futures=True)  # an interrupt need not wait for the whole queue
    pairing.warn_once_each(remarks)
    _warn_about_failures(pairs, rows)
    return rows


def island_warnings(cases: Sequence[Case], settings: Settings) -> list[str]:
    unscaled = {case.case_id for case in cases if case.meters_per_pixel is None}
    if not (settings.min_island_area_m2 and unscaled):
        return []
    return [f"--min-island-area needs a pixel size, so all islands are kept in {some_of(unscaled)}"]


def _warn_about_failures(pairs: Sequence[pairing.Pair], rows: Sequence[Result]) -> None:
    failures = [
        f"{pair.prediction.where}: {row.case_id} fails as {row.error}: {row.error_detail}"
        for pair, row in zip(pairs, rows, strict=True)
        if pair.prediction and row.error_detail
    ]
    for failure in failures[:_FAILURES_SHOWN]:
        warn(failure)
    if rest := failures[_FAILURES_SHOWN:]:
        warn(f"{counted(len(rest), 'more prediction')} failed; `pavebench validate` lists them all")
