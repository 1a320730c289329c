"""Turning routes made elsewhere into a run, so that they are scored and compared like any other."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from evalcore.schemas import Hardware
from evalcore.storage import fingerprint_file
from passage_eval.errors import InputError
from passage_eval.execution import manifests
from passage_eval.execution.judging import Judge
from passage_eval.execution.qualification import qualify, spec_cohort
from passage_eval.io import folders
from passage_eval.io.dataset import Cohort
from passage_eval.io.request_log import RequestLog
from passage_eval.io.routes_file import RoutesFile, canonical_id
from passage_eval.parallel import SILENT, Observer
from passage_eval.planners.process import Outcome
from passage_eval.records import BudgetSpec, Floats, PlanResult, Scene
from passage_eval.records.runs import Manifest
from passage_eval.records.spec import SpecFile

_DECLARE_XY = "if cells are x,y, add --coordinate-order xy"
_UNDECLARE_XY = "if cells are row,col, leave out --coordinate-order xy"


def import_routes(
    source: SpecFile,
    routes_path: Path,
    output: Path,
    *,
    xy: bool = False,
    observer: Observer = SILENT,
) -> None:
    """Write a finished, untimed run of the spec's cohort. A task with no route has failed."""
    folders.check_empty(output, "choose another --output")
    with RoutesFile(routes_path) as routes:
        source = _untimed(source, routes.seeds)
        if routes.is_map:
            source, xy = source.with_fields(route_kind="polyline"), False
        cohort = spec_cohort(source.spec, source.dataset_path)
        qualification = qualify(source, cohort, observer=observer)
        manifest = manifests.describe_run(
            source.spec,
            cohort,
            qualification,
            boundary="unmeasured",
            hardware=Hardware.current(),
            planner_hashes={"routes as x,y" if xy else "routes": fingerprint_file(routes_path)},
            checkpoints={},
        )
        manifest = replace(manifest, notes=_roster_notes(routes, source, cohort))
        output.mkdir(parents=True, exist_ok=True)
        # Staged, so that a bad line leaves nothing behind.
        with tempfile.TemporaryDirectory(prefix=".", dir=output) as staging:
            manifests.lay_out(Path(staging), manifest, qualification, None)
            seed_folders = folders.seed_folders(Path(staging))
            _save_routes(seed_folders, routes, xy, cohort, observer)
            for seed_folder in seed_folders:
                folders.remember_dataset(
                    seed_folder.rename(output / seed_folder.name), source.dataset_path
                )


def _untimed(source: SpecFile, seeds: tuple[int, ...]) -> SpecFile:
    """Nothing was observed of how the routes were made, so no budget applies to them."""
    return source.with_fields(
        inference=None,
        command=None,
        inference_kwargs={},
        inference_kwargs_by_seed={},
        seeds=seeds or None,
        budget={},
        measure_latency=False,
        quality_repeat_index=0,
    )


def _roster_notes(routes: RoutesFile, source: SpecFile, cohort: Cohort) -> list[str]:
    wanted = set(map(canonical_id, cohort.sample_ids))
    notes = []
    for seed in source.spec.run_seeds:
        given = routes.sample_ids(seed)
        name = routes.path.name if seed is None else f"{routes.path.name}, seed {seed}"
        if not given & wanted:
            notes.append(
                f"{name}: NO SAMPLE ID MATCHES THE COHORT; are these another split's routes?"
            )
        if missing := wanted - given:
            notes.append(
                f"{name}: {len(missing)} of {len(wanted)} tasks have no route and count as failed, "
                f"such as {min(missing)}"
            )
        if extra := given - wanted:
            notes.append(
                f"{name}: {len(extra)} routes belong to no task and are ignored, "
                f"such as {min(extra)}"
            )
    return notes


def _save_routes(
    seed_folders: list[Path], routes: RoutesFile, xy: bool, cohort: Cohort, observer: Observer
) -> None:
    by_folder = {
        seed_folder: Manifest.read(seed_folder / folders.MANIFEST) for seed_folder in seed_folders
    }
    spec = by_folder[seed_folders[0]].spec
    judge = Judge(BudgetSpec(), spec.component_control, has_lines=spec.has_lines)
    with ExitStack() as stack:
        logs = {
            manifest.seed: stack.enter_context(RequestLog(seed_folder, manifest))
            for seed_folder, manifest in by_folder.items()
        }
        for done, scene in enumerate(cohort, 1):
            for seed, log in logs.items():
                log.append(judge.record(scene, _outcome(routes, seed, scene, xy, spec.has_lines)))
            observer.progress("reading routes", done, len(cohort))
        for log in logs.values():
            log.finish()


def _outcome(
    routes: RoutesFile, seed: int | None, scene: Scene, xy: bool, is_line: bool
) -> Outcome:
    if (found := routes.find(seed, scene.sample_id)) is None:
        return Outcome(None, "no_path", "the routes file has no line for this task")
    place, line = found
    cells = np.array(line.path or [], np.float64).reshape(-1, 2)[:, :: -1 if xy else 1]
    try:
        if routes.is_map:
            from passage_eval.io.places import Grid  # late: it loads GDAL

            cells = Grid.of(scene).from_geojson(cells, routes.crs)
        elif not is_line:
            _check_cells(cells, scene, _UNDECLARE_XY if xy else _DECLARE_XY)
        result = PlanResult(cells, line.status or "ok", line.stage or "primary", line.counters)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{routes.path}: {place}: sample {scene.sample_id}: {error}") from error
    return Outcome(result, result.status, line.reason or "")


def _check_cells(cells: Floats, scene: Scene, swap_hint: str) -> None:
    """Refuse what looks like another convention, which would otherwise score as failure."""
    if not len(cells):
        return
    if len(fractional := np.flatnonzero((cells % 1).any(axis=1))):
        raise ValueError(
            f"waypoint {fractional[0]} is not a whole cell; if routes are lines, "
            "put route_kind: polyline in the spec"
        )
    ends, wanted = cells[[0, -1]], np.array([scene.start, scene.goal])
    if not np.array_equal(ends, wanted):
        if np.array_equal(ends[:, ::-1], wanted):
            raise ValueError(f"its start and goal have rows and columns swapped; {swap_hint}")
        if np.array_equal(ends - 1, wanted):
            raise ValueError("its cells count from 1; they must count from 0")
    if len(outside := np.flatnonzero(((cells < 0) | (cells >= scene.elevation.shape)).any(axis=1))):
        raise ValueError(f"waypoint {outside[0]} is outside the grid; {swap_hint}")
