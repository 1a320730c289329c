"""What passage-eval's harness costs: per request, per scored route, in memory, and per verdict."""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from itertools import cycle, islice
from pathlib import Path

import bench_passage_eval_harness as harness
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from measure import best_seconds, bounded, peak_megabytes, print_table, seconds
from msgspec.structs import replace

from passage_eval.build import build_dataset, write_sample_dem
from passage_eval.execution.runner import run_spec
from passage_eval.execution.scoring import score_run
from passage_eval.io import folders
from passage_eval.io.dataset import open_cohort
from passage_eval.io.predictions import load_per_sample_npz, write_per_sample_npz
from passage_eval.io.specs import load_spec
from passage_eval.records.runs import ScoreReceipt

COMMAND = [sys.executable, "-m", "passage_eval"]
SCENES = 256


def write_spec(path: Path, dataset: Path, resolution: int, **fields: object) -> Path:
    spec = {
        "method_name": path.stem,
        "family": "classical",
        "architecture": "greedy",
        "inference": "passage_eval.baselines:GreedyToGoalPlanner",
        "dataset_path": str(dataset),
        "resolution": resolution,
        "split": "test",
        "n_samples": None,
        "seeds": None,
        "measure_latency": False,
    }
    path.write_text(json.dumps(spec | fields))
    return path


def harness_rows(folder: Path, dataset: Path) -> list[tuple[str, ...]]:
    ours, *released = harness.added_ms(
        write_spec(folder / "timed.json", dataset, 256, **harness.SPEC)
    )
    beside = "not measured, as this clone's history lacks it"
    if released:
        share = bounded("Harness against release 1.0", ours / released[0], at_most=0.6)
        beside = f"{released[0]:.2f} ms, so this release takes {share:.2f} of its time"
    return [
        ("Harness, added to a 256² request", f"{ours:.2f} ms"),
        ("The same in release 1.0", beside),
    ]


def per_request_rows(folder: Path, dem: Path) -> list[tuple[str, ...]]:
    dataset = folder / "large-scenes"
    build_dataset([dem], dataset, resolution=256, n_samples=SCENES)
    run_spec(load_spec(write_spec(folder / "once.json", dataset, 256)), folder / "once")
    cohort = open_cohort(dataset_path=dataset, resolution=256, split="test")
    jobs = (lambda: sum(1 for _ in cohort), lambda: score_run(folder / "once"))
    loading, scoring = (1000 * each / SCENES for each in best_seconds(*jobs))
    bounded("Scoring a route, ms", scoring, at_most=3)
    return [
        *harness_rows(folder, dataset),
        ("Reading and decoding that scene, besides", f"{loading:.2f} ms"),
        ("Scoring a 256² route, with loading", f"{scoring:.2f} ms"),
    ]


def repeated_dataset(source: Path, target: Path, count: int) -> Path:
    """The source's scenes over and over, under new ids."""
    table = pq.read_table(next(source.rglob("*.parquet")))
    rows = (
        row | {"id": f"{index:010d}", "metadata": row["metadata"] | {"index": index}}
        for index, row in zip(range(count), cycle(table.to_pylist()))
    )
    (split := target / "64x64" / "test").mkdir(parents=True)
    with pq.ParquetWriter(split / "part.parquet", table.schema) as writer:
        while group := list(islice(rows, 200)):
            writer.write_table(pa.Table.from_pylist(group, table.schema))
    return target


def growth_rows(folder: Path, small_scenes: Path) -> list[tuple[str, ...]]:
    peaks: dict[str, list[float]] = {"run": [], "score": []}
    times = []
    for count in (1000, 10_000):
        dataset = repeated_dataset(small_scenes, folder / f"scenes-{count}", count)
        spec, output = write_spec(folder / f"{count}.json", dataset, 64), folder / f"run-{count}"
        began = time.perf_counter()
        peaks["run"].append(peak_megabytes([*COMMAND, "run", "--spec", spec, "--output", output]))
        peaks["score"].append(peak_megabytes([*COMMAND, "score", "--run", output]))
        times.append(time.perf_counter() - began)
    figures = [(f"Peak memory of `{name}`", *each, "MB", 1.5) for name, each in peaks.items()]
    return [
        (
            f"{name}, 1,000 and 10,000 scenes",
            f"{few:.0f} and {many:.0f} {unit}: "
            f"{bounded(f'{name}, growth', many / few, at_most=most):.2f}x",
        )
        for name, few, many, unit, most in [*figures, ("Time of both", *times, "s", 12)]
    ]


def enlarge_scores(seed_folder: Path, rng: np.random.Generator) -> None:
    """Redraw a scored seed's rows into 40,000 tasks in 100 blocks."""
    arrays = load_per_sample_npz(seed_folder / folders.PER_SAMPLE)
    drawn = rng.integers(len(arrays.pop("task_id")), size=40_000)
    columns = {name: array[drawn] for name, array in arrays.items() if array.ndim}
    for name in ("regret", "assd", "h95"):
        columns[name] *= np.where(columns["valid_path"], rng.uniform(0.5, 1.5, len(drawn)), 1)
    tasks = np.arange(len(drawn))
    columns |= {"sample_id": tasks.astype(str), "cluster_id": (tasks % 100).astype(str)}
    write_per_sample_npz(seed_folder / folders.PER_SAMPLE, columns)
    files = folders.digests(seed_folder, folders.SCORED_FILES)
    replace(ScoreReceipt.read(seed_folder / folders.RECEIPT), files=files).write(
        seed_folder / folders.RECEIPT
    )


def verdict_row(folder: Path, small_scenes: Path) -> tuple[str, ...]:
    rng, command = np.random.default_rng(0), [*COMMAND, "compare"]
    fields = {"seeds": [1234, 2026, 3407], "measure_latency": True, "latency_warmup": 0}
    for name in ("a", "b"):
        spec = load_spec(write_spec(folder / f"{name}.json", small_scenes, 64, **fields))
        seed_folders = run_spec(spec, folder / name)
        score_run(folder / name)
        for seed_folder in seed_folders:
            enlarge_scores(seed_folder, rng)
        command += ["--run", str(folder / name)]
    elapsed = seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
    name = "The whole `compare`: 40,000 tasks, 3 seeds, 100 blocks, 10,000 draws"
    return name, f"{bounded(name, elapsed, at_most=60):.1f} s"


def main() -> None:
    print(
        "### The workflow\n\n"
        "The greedy planner ran on one task at a time, on scenes built from the sample elevation "
        "map. The harness is our code around the planner. Its time is all the time between two "
        "calls of the planner, minus the time to read the scene. It took turns with release 1.0, "
        f"and each figure is the best of {harness.ROUNDS * harness.PASSES} passes over {SCENES} "
        "scenes. Growth is measured on 64² scenes that are repeated under new ids, and includes "
        "the check of their best routes. The scores of the large comparison are drawn from real "
        "ones.\n"
    )
    warnings.filterwarnings("ignore", ".* upsampled")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["PASSAGE_EVAL_CACHE"] = str(folder / "cache")
        dem, small_scenes = write_sample_dem(folder / "dem.tif"), folder / "small-scenes"
        build_dataset([dem], small_scenes, resolution=64, n_samples=200)
        rows = [
            *per_request_rows(folder, dem),
            *growth_rows(folder, small_scenes),
            verdict_row(folder, small_scenes),
        ]
    print_table(("Figure", "Measured"), rows)


if __name__ == "__main__":
    main()
