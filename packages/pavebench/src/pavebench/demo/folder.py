"""Writing the demo's files."""

from pathlib import Path

import numpy as np
from shapely.geometry.base import BaseGeometry

from evalcore.storage import atomic_path, write_json, write_text
from pavebench.authoring.case_folders import UNREVIEWED, click_records
from pavebench.demo import systems
from pavebench.demo.lots import Lot, generate_lot, painted, photograph
from pavebench.geometry.grid import WGS84, Georeference, parse_crs
from pavebench.geometry.polygons import Region, mapped
from pavebench.io.shapes import geojson_record, parts_record
from pavebench.io.text import FORMAT_VERSION, Record, write_lines
from pavebench.records.settings import Task, Track

NOTICE = (
    "Everything here is generated: the car parks, their pictures, and the systems with their "
    "latencies and costs. No model was run, and no person reviewed a case."
)
_NOTICE_FILE = "GENERATED.txt"
TOP_LEVEL = (
    _NOTICE_FILE,
    "dataset",
    "inputs",
    "predictions",
    "results",
    "imagery.json",
    "report.html",
)
_LOTS = 30
_GSDS = (0.075, 0.12, 0.2)
_TOY = "demo_human_trace_guided"


def write_demo(folder: Path) -> None:
    """Write the dataset, three systems' outputs, a runs file, and inputs for the case builders."""
    write_text(folder / _NOTICE_FILE, NOTICE + "\n")
    rng = np.random.default_rng(0)
    lots = {f"lot_{n + 1:02}": generate_lot(_GSDS[n % len(_GSDS)], rng) for n in range(_LOTS)}
    _write_dataset(folder / "dataset" / "v0", lots, rng)
    _write_toy_case(folder / "dataset" / "v0")
    _write_systems(folder / "predictions", lots, rng)
    _write_runs(folder / "results" / "runs.jsonl")
    _write_builder_inputs(folder, generate_lot(0.15, rng), rng)


def _write_dataset(root: Path, lots: dict[str, Lot], rng: np.random.Generator) -> None:
    for case_id, lot in lots.items():
        with atomic_path(root / "cases" / case_id / "image.jpg") as scratch:
            photograph(lot, rng).save(scratch, quality=85)
        metadata = {
            "caseId": case_id,
            "site": case_id,
            "split": "dev",
            "imageSize": {"width": lot.size[0], "height": lot.size[1]},
            "imagery": {"source": "generated", "imageFile": "image.jpg", "redistributable": True},
            "resolutionMetersPerPixel": lot.gsd,
            "labelSource": {"kind": "generated", "reviewStatus": "reviewed_gold"},
            "gold": parts_record(Region.of(lot.pavement).parts()),
            "scopeGold": parts_record(Region.of(lot.scope).parts()),
            "stallGold": {"count": len(lot.markers), "markers": lot.markers},
            "clicks": click_records([tuple(lot.click)]),
            "formatVersion": FORMAT_VERSION,
        }
        write_json(root / "cases" / case_id / "metadata.json", metadata, indent=None)
    write_lines(root / "manifest.jsonl", [_manifest_row(case_id, [*Task]) for case_id in lots])


def _write_toy_case(root: Path) -> None:
    square = {"boundary": [[1, 1], [9, 1], [9, 9], [1, 9]], "cutouts": []}
    task = Task.CLICK_CONNECTED_POLYGON
    metadata = {
        "caseId": _TOY,
        "imageSize": {"width": 10, "height": 10},
        "labelSource": {"kind": "generated", **UNREVIEWED},
        "guide": square,
        "clicks": click_records([(2, 2)]),
        "formatVersion": FORMAT_VERSION,
    }
    write_json(root / "cases" / _TOY / "metadata.json", metadata, indent=None)
    prediction = {"caseId": _TOY, "task": task, "track": Track.VLM_POLYGON, **square}
    write_lines(root / "cases" / _TOY / "predictions.example.jsonl", [prediction])
    write_lines(root / "manifest.example.jsonl", [_manifest_row(_TOY, [task])])


def _manifest_row(case_id: str, tasks: list[Task]) -> Record:
    return {"caseId": case_id, "tasks": tasks, "metadataPath": f"cases/{case_id}/metadata.json"}


def _write_systems(root: Path, lots: dict[str, Lot], rng: np.random.Generator) -> None:
    for system in (systems.BASELINE, systems.CANDIDATE):
        lines = [
            {"caseId": case_id, "task": task, "track": Track.VLM_POLYGON}
            | systems.answer(lot, task, system, rng)
            | systems.timing(system, rng)
            for case_id, lot in lots.items()
            for task in Task
        ]
        write_lines(root / f"{system.name}.jsonl", lines)
    timings = ["caseId,latencyMs,costUsd"]
    for case_id, lot in lots.items():
        guess = systems.guessed_area(lot, lot.pavement, systems.SEGMENTER, rng)
        with atomic_path(root / "masks" / f"{case_id}.png") as scratch:
            painted(guess, lot.size).save(scratch)
        timings.append(
            "{},{latencyMs},{costUsd}".format(case_id, **systems.timing(systems.SEGMENTER, rng))
        )
    write_text(root / "timings.csv", "\n".join(timings) + "\n")


def _write_runs(path: Path) -> None:
    def run(name: str, track: Track) -> Record:
        files = {"predictionsPath": f"../predictions/{name}.jsonl", "scorePath": f"{name}.json"}
        return {
            "system": name,
            "track": track,
            "automation": "full_auto",
            "notes": "invented",
        } | files

    polygons = [run(each.name, Track.VLM_POLYGON) for each in (systems.BASELINE, systems.CANDIDATE)]
    tasks = {"tasks": [Task.SEMANTIC_MASK, Task.CLICK_CONNECTED_POLYGON]}
    write_lines(path, [*polygons, run(systems.SEGMENTER.name, Track.PURE_SEGMENTATION) | tasks])


def _write_builder_inputs(folder: Path, lot: Lot, rng: np.random.Generator) -> None:
    import rasterio

    place = Georeference("EPSG:32616", (lot.gsd, 0, 430_000, 0, -lot.gsd, 4_600_000), *lot.size)
    grid = {"crs": parse_crs(place.crs), "transform": rasterio.Affine(*place.transform)}
    with (
        atomic_path(folder / "inputs" / "ortho.tif") as scratch,
        rasterio.open(scratch, "w", "GTiff", *lot.size, 3, dtype="uint8", **grid) as ortho,
    ):
        ortho.write(np.moveaxis(np.asarray(photograph(lot, rng)), -1, 0))

    def in_lon_lat(shape: BaseGeometry) -> Record:
        parts = mapped(Region.of(shape).parts(), lambda pixels: place.to_map(pixels, WGS84))
        return geojson_record(parts, {})

    imagery = {
        "name": "A placeholder: use --no-fetch, or name a real server",
        "imageServer": "https://ortho.example.invalid/ImageServer",
        "license": "public domain",
        "redistributable": True,
    }
    files = {
        "inputs/outline.geojson": in_lon_lat(lot.pavement),
        "inputs/trace.geojson": geojson_record(Region.of(lot.main).parts(), {}),
        "inputs/ground-truth.json": {"geometry": in_lon_lat(lot.main)["features"][0]["geometry"]},
        "imagery.json": imagery,
    }
    for name, content in files.items():
        write_json(folder / name, content, indent=None)
