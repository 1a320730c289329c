"""Scoring saved routes against the reloaded tasks. No planner is ever imported."""

import os
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, overload

from msgspec.structs import replace

from evalcore.storage import to_jsonable
from passage_eval._aliases import also_named
from passage_eval.errors import InputError
from passage_eval.execution.in_memory import RunArtifact, score_in_memory
from passage_eval.execution.judging import check_answer
from passage_eval.execution.qualification import label_hash, spec_cohort, with_qualified_reference
from passage_eval.io import folders
from passage_eval.io.dataset import Cohort, scene_fingerprint
from passage_eval.io.predictions import PerSampleArrays, write_per_sample_npz
from passage_eval.io.request_log import saved_requests
from passage_eval.parallel import SILENT, Observer, map_ordered
from passage_eval.pooling.tally import Tally
from passage_eval.records import Scene
from passage_eval.records.runs import (
    METRIC_CONTRACT,
    Manifest,
    Qualification,
    QualifiedTask,
    ScoreReceipt,
    SeriesScore,
    WorstRoutes,
)
from passage_eval.records.spec import POLYLINE_RULE, RunSpec
from passage_eval.scoring import RouteScore, scene_strata, score_route


@overload
def score_run_artifact(
    run: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    dataset_path: str | os.PathLike[str] | None = None,
) -> dict[int | None, dict[str, Any]]: ...
@overload
def score_run_artifact(
    run: RunArtifact, output: Iterable[Scene], **options: Any
) -> tuple[dict[str, float | None], PerSampleArrays]: ...
@also_named(artifact="run", scenes="output")
def score_run_artifact(
    run: Any,
    output: Any = None,
    *,
    dataset_path: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Any:
    """Score a run's saved routes, and return each seed's `metrics.json` as a dict.

    The tasks are read again and checked against the run's hashes; legality and cost are
    recomputed. The planner is not imported, and need not exist any more.

    `score_run_artifact(artifact, scenes)` is PASSAGE's form. It scores a `RunArtifact` against the
    scenes that were run, in any order, and returns the metrics and one row of arrays per record.
    An exact search confirms each reference, so `reference_store` is ignored. With
    `require_qualified_reference=False`, the stored references are trusted.

    Args:
        run: A run's folder, or one of its seed folders.
        output: Copy the run to this empty folder and score the copy.
        dataset_path: Where the tasks are, if they or the run have moved.
    """
    if dataset_path if isinstance(run, RunArtifact) else options:
        raise TypeError("dataset_path goes with a folder, and all other options with a RunArtifact")
    if isinstance(run, RunArtifact):
        return score_in_memory(run, output, **options)
    scores = score_run(
        Path(run),
        None if output is None else Path(output),
        dataset=None if dataset_path is None else Path(dataset_path),
    )
    return {score.seed: to_jsonable(score) for score in scores}


@dataclass(frozen=True)
class _Series:
    folder: Path
    manifest: Manifest
    tally: Tally


def score_run(
    run: Path,
    output: Path | None = None,
    *,
    dataset: Path | None = None,
    observer: Observer = SILENT,
) -> list[SeriesScore]:
    """Score every series of every seed in one pass over the tasks; return the warm ones."""
    seed_folders = folders.seed_folders(run)
    dataset = dataset or folders.recall_dataset(seed_folders[0])
    if output is not None:
        seed_folders = _copy(run, seed_folders, output, dataset)
    every = [series for seed_folder in seed_folders for series in _open_seed(seed_folder)]
    first = every[0]
    for series in every:
        if (
            series.manifest.files[folders.QUALIFICATION]
            != first.manifest.files[folders.QUALIFICATION]
        ):
            _check_same_tasks(first.folder, series.folder)
    cohort = reload_cohort(first.folder, first.manifest.spec, dataset)
    _tally_routes(every, cohort, observer)
    scores = [_save(series, cohort, _earlier_failures(series, every)) for series in every]
    return [score for score in scores if score.series == "warm"]


def _copy(run: Path, seed_folders: list[Path], output: Path, dataset: Path | None) -> list[Path]:
    folders.check_empty(output, "choose another --output")
    if any(output.resolve().is_relative_to(seed_folder.resolve()) for seed_folder in seed_folders):
        raise InputError(f"{output}: a copy cannot lie inside the folder that it copies")
    copies = [output / seed_folder.relative_to(run) for seed_folder in seed_folders]
    for seed_folder, copy in zip(seed_folders, copies, strict=True):
        # Without modes, so that a read-only run can be scored this way.
        for file in filter(Path.is_file, seed_folder.rglob("*")):
            target = copy / file.relative_to(seed_folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
        folders.remember_dataset(copy, dataset)
    return copies


def _open_seed(seed_folder: Path) -> list[_Series]:
    own = _open_series(seed_folder)
    if own.manifest.series != "warm":
        return [own]
    others = [series for series in own.manifest.spec.passes if series != "warm"]
    return [own, *(_open_series(folders.series_folder(seed_folder, series)) for series in others)]


def _open_series(folder: Path) -> _Series:
    manifest = folders.finished_manifest(folder)
    if manifest.route_rule not in (None, POLYLINE_RULE):
        raise InputError(f"{folder}: its lines follow the unknown rule {manifest.route_rule!r}")
    folders.check_unedited(folder, folders.RUN_FILES, manifest.files)
    n_tasks = len(manifest.roster)
    # The qualification lists the tasks too, and one list serves all series.
    manifest = replace(manifest, roster=[], input_hashes=[])
    return _Series(folder, manifest, Tally(manifest, n_tasks))


def _check_same_tasks(first: Path, other: Path) -> None:
    ours, theirs = (Qualification.read(folder / folders.QUALIFICATION) for folder in (first, other))
    if ours.tasks != theirs.tasks:
        raise InputError(f"{other}: it was run on other tasks than {first}; score each by itself")


def reload_cohort(folder: Path, spec: RunSpec, dataset: Path | None) -> Cohort:
    if not (dataset.exists() if dataset else not spec.dataset_path):
        raise InputError(
            f"{folder}: its tasks ({dataset or spec.dataset_path}) cannot be found; "
            "name their folder with `--dataset-path`"
        )
    return spec_cohort(spec, dataset)


def _tally_routes(every: list[_Series], cohort: Cohort, observer: Observer) -> None:
    seed_folder = every[0].folder
    tasks = Qualification.read(seed_folder / folders.QUALIFICATION).tasks
    if list(cohort.sample_ids) != [task.sample_id for task in tasks]:
        raise InputError(
            f"{seed_folder}: the dataset no longer holds the tasks that were run, in order"
        )
    with ExitStack() as stack:
        streams = [stack.enter_context(closing(saved_requests(each.folder))) for each in every]
        # Unpacking releases the GIL, so the next scene loads while this one is scored.
        reader = stack.enter_context(ThreadPoolExecutor(1))
        scenes = map_ordered(reader, cohort.__getitem__, range(len(tasks)))
        for done, (scene, task) in enumerate(zip(scenes, tasks, strict=True), 1):
            scene = verified_scene(scene, task, seed_folder)
            strata = scene_strata(scene)
            scores: dict[
                tuple[str, bool, bool], RouteScore
            ] = {}  # repeats mostly give the same route
            for series, stream in zip(every, streams, strict=True):
                for record, route in islice(stream, series.manifest.repeats):
                    ok, is_line = record.status == "ok", series.manifest.spec.has_lines
                    if (key := (record.route_hash, ok, is_line)) not in scores:
                        check = check_answer(route, scene, is_line)
                        scores[key] = score_route(check, scene, reference_cost=task.cost, ok=ok)
                    series.tally.add(scene, strata, record, route, scores[key])
            observer.progress("scoring", done, len(tasks))


def verified_scene(scene: Scene, task: QualifiedTask, seed_folder: Path) -> Scene:
    if (scene_fingerprint(scene), label_hash(scene)) != (task.input_hash, task.label_hash):
        raise InputError(
            f"{seed_folder}: sample {task.sample_id}: the dataset has changed since the run"
        )
    return with_qualified_reference(scene, task)


def _earlier_failures(series: _Series, every: list[_Series]) -> list[str]:
    """A fault that only a cold planner shows would otherwise go unseen."""
    earlier = [each for each in every if each.folder.parent == series.folder]
    if series.tally.n_failed or not any(each.tally.n_failed for each in earlier):
        return []
    return ["no warm request failed, but some cold or warm-up ones did; see their metrics.json"]


def _save(series: _Series, cohort: Cohort, notes: list[str]) -> SeriesScore:
    folder, tally = series.folder, series.tally
    score = tally.score(notes)
    write_per_sample_npz(
        folder / folders.PER_SAMPLE, tally.columns(cohort.sample_ids, cohort.blocks)
    )
    score.write(folder / folders.METRICS)
    worst = WorstRoutes(provenance=WorstRoutes.stamp(), routes=tally.worst.routes())
    worst.write(folder / folders.WORST_ROUTES)
    ScoreReceipt(
        provenance=ScoreReceipt.stamp(),
        metric_contract=METRIC_CONTRACT,
        files=folders.digests(folder, folders.SCORED_FILES),
    ).write(folder / folders.RECEIPT)
    return score
