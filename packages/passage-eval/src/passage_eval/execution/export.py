"""Writing tasks for a planner that runs elsewhere, and routes for a map."""

from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from evalcore.storage import atomic_path
from passage_eval.execution.qualification import spec_cohort
from passage_eval.execution.scoring import reload_cohort, verified_scene
from passage_eval.io import folders
from passage_eval.io.folders import check_empty
from passage_eval.io.request_log import saved_requests
from passage_eval.parallel import SILENT, Observer
from passage_eval.planners.wire import TaskHeader, encode_line
from passage_eval.records import Scene
from passage_eval.records.runs import Qualification
from passage_eval.records.spec import SpecFile
from passage_eval.records.stored import Stored
from passage_eval.scoring.regret import regrets


class Export(Stored, frozen=True, kw_only=True):
    FORMAT: ClassVar[str] = "passage-eval/tasks"

    n_tasks: int


def export_tasks(
    source: SpecFile, output: Path, observer: Observer = SILENT, *, geotiff: bool = False
) -> int:
    """Write every task without its reference. `tasks.jsonl` appears only once all are written."""
    cohort, budget = spec_cohort(source.spec, source.dataset_path), source.spec.limits()
    check_empty(output, "choose another --output")
    if geotiff:
        _ends_on_the_map(cohort[0])  # refuses an old dataset before anything is written
    (output / "arrays").mkdir(parents=True)
    with atomic_path(output / "tasks.jsonl") as scratch, scratch.open("wb") as lines:
        for index, scene in enumerate(cohort):
            task = msgspec.to_builtins(TaskHeader.of(scene, budget))
            grids = scene.elevation, scene.obstacles.astype(np.uint8), scene.friction
            for name, grid in zip(("elevation", "obstacles", "friction"), grids, strict=True):
                if grid is not None:
                    # Named by position: a sample id need not be fit for a file name.
                    task[f"{name}_file"] = file = (
                        f"arrays/{index:07}-{name}.{'tif' if geotiff else 'npy'}"
                    )
                    _save_geotiff(output / file, grid, scene) if geotiff else np.save(
                        output / file, grid
                    )
            lines.write(encode_line(task | _ends_on_the_map(scene) if geotiff else task))
            observer.progress("exporting", index + 1, len(cohort))
        Export(provenance=Export.stamp(), n_tasks=len(cohort)).write(output / "export.json")
    return len(cohort)


def _ends_on_the_map(scene: Scene) -> dict[str, list[float]]:
    from passage_eval.io.places import Grid  # late, like rasterio below: GDAL is slow to load

    start, goal = Grid.of(scene).coordinates([scene.start, scene.goal]).T.tolist()
    return {"start_xy": start, "goal_xy": goal}


def _save_geotiff(path: Path, values: NDArray[Any], scene: Scene) -> None:
    import rasterio

    from passage_eval.io.places import Grid

    (rows, cols), (crs, transform) = values.shape, Grid.of(scene)
    with rasterio.open(
        path, "w", "GTiff", cols, rows, 1, crs, transform, values.dtype, compress="deflate"
    ) as file:
        file.write(values, 1)


def export_routes(run: Path, output: Path, dataset: Path | None, *, references: bool) -> int:
    """Write a run's routes as returned, or else its tasks' best routes, as GeoJSON."""
    from passage_eval.io.places import Grid

    seed_folders = folders.seed_folders(run)
    dataset = dataset or folders.recall_dataset(seed_folders[0])
    features = []
    for folder in seed_folders[:1] if references else seed_folders:
        manifest = folders.finished_manifest(folder)
        folders.check_unedited(folder, folders.RUN_FILES, manifest.files)
        repeat = manifest.spec.quality_repeat_index * (manifest.series == "warm")
        tasks = Qualification.read(folder / folders.QUALIFICATION).tasks
        with closing(saved_requests(folder)) as saved:
            for stored, task, (record, route) in zip(
                reload_cohort(folder, manifest.spec, dataset),
                tasks,
                islice(saved, repeat, None, manifest.repeats),
                strict=False,
            ):
                scene = verified_scene(stored, task, folder)
                facts: dict[str, Any] = {"cost": task.cost}
                if not references:
                    cost = record.recost if record.status == "ok" else None
                    facts = {
                        "seed": manifest.seed,
                        "status": record.status,
                        "reason": record.reason,
                        "cost": cost,
                        "regret": cost and float(regrets(cost, task.cost)),
                    }
                points = Grid.of(scene).to_geojson(scene.oracle_path if references else route)
                points = points[np.isfinite(points).all(axis=1)].tolist()
                line = {"type": "LineString", "coordinates": points} if len(points) > 1 else None
                properties = {"sample_id": scene.sample_id, **facts}
                features.append({"type": "Feature", "properties": properties, "geometry": line})
    with atomic_path(output) as scratch:
        collection = {"type": "FeatureCollection", "format_version": 1, "features": features}
        scratch.write_bytes(encode_line(collection))
    return len(features)
