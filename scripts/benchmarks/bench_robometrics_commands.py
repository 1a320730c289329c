"""Whole-process times of the robometrics commands, their growth, and their refusals."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from measure import (
    DATA,
    best_seconds,
    bounded,
    peak_megabytes,
    peer_environment,
    print_table,
    seconds,
)
from pyarrow import csv

from robometrics import (
    EvaluationResult,
    Evaluator,
    ape,
    compare_paired,
    evaluate_files,
    limits,
    load_poses,
)

OURS = Path(sysconfig.get_path("scripts")) / "robometrics"
SLAM = DATA / "robometrics" / "slam"
EVO_LOOP = """
import sys
from pathlib import Path
from evo.core import metrics, sync
from evo.tools.file_interface import read_tum_trajectory_file as read
errors = []
for truth in sorted(Path(sys.argv[1]).iterdir()):
    whole = read(truth)
    for run in sorted(Path(sys.argv[2], truth.stem).iterdir()):
        reference, estimate = sync.associate_trajectories(whole, read(run))
        estimate.align(reference)
        error = metrics.APE(metrics.PoseRelation.translation_part)
        error.process_data((reference, estimate))
        errors.append(error.get_statistic(metrics.StatisticsType.rmse))
print(sum(errors) / len(errors))
"""
EXPECT_REFUSAL = "import sys; from robometrics.cli import main; sys.exit(main(sys.argv[1:]) != 2)"

Job = Callable[[], object]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(
            "### Commands\n\n"
            "Whole processes, best of five, taking turns with the peer, which has an environment "
            "of its own.\n"
        )
        print_table(["Work", "Ours", "Peer", "Its time", "Speed-up"], beside_peers(folder))
        print_large_tables(folder)
        print("Reading included, best of three, on generated data.\n")
        print_table(["Work", "Time", "At ten times the size", "Growth"], growth(folder))
        print("Input past a limit, as a whole process.\n")
        print_table(["Input", "Refused after", "Peak memory"], refusals(folder))


def beside_peers(folder: Path) -> Iterator[list[str]]:
    original = peer_environment("robometrics", "robometrics==0.3.1") / "robometrics"
    evo = peer_environment("evo", "evo==1.38.1")
    results, output = [folder / "a.json", folder / "b.json"], folder / "c.json"
    for path, result in zip(results, scored_pair(1000), strict=True):
        result.save(path)
    if SLAM.exists():
        source, runs = "20 EuRoC runs", [SLAM / "euroc" / "truth", SLAM / "euroc" / "rp"]
        single, format = "KITTI 00", "kitti"
        pair = [SLAM / f"KITTI_00_{name}.txt" for name in ("gt", "ORB")]
    else:
        source, runs = "20 generated runs", write_runs(folder)
        single, format = "a generated run", "tum"
        pair = [runs[0] / "a.txt", runs[1] / "a" / "0.txt"]
    scoring = ["--align", "se3", "--output", output]
    races = [
        ("`compare`, 1,000 samples", ["compare", *results], "robometrics 0.3.1", None, 1.5),
        (
            f"`ape --align se3`, {single}",
            ["ape", *pair, "--format", format, *scoring],
            "`evo_ape` 1.38.1",
            [evo / "evo_ape", format, *pair, "--align"],
            1.5,
        ),
        (
            f"`slam --align se3`, {source}",
            ["slam", *runs, *scoring],
            "A loop over evo's Python API",
            [evo / "python", "-c", EVO_LOOP, *runs],
            2,
        ),
    ]
    environment = os.environ | {"HOME": str(folder)}  # evo writes its settings there
    run = partial(subprocess.run, check=True, capture_output=True, env=environment)
    for work, arguments, peer, command, least in races:
        commands = [OURS, *arguments], command or [original, *arguments]
        ours, theirs = best_seconds(*(partial(run, each) for each in commands))
        ratio = bounded(f"robometrics {arguments[0]}, speed-up", theirs / ours, at_least=least)
        yield [work, f"{ours:.3f} s", peer, f"{theirs:.3f} s", f"{ratio:.1f}×"]
    error = EvaluationResult.load(output).get("ape_rmse").value
    np.testing.assert_allclose(error, float(run(commands[1]).stdout.split()[-1]), rtol=1e-6)


def write_runs(folder: Path) -> list[Path]:
    """Two sequences and ten runs of each, of the sizes of EuRoC's."""
    rng, times = np.random.default_rng(0), np.arange(18_000) / 200
    for sequence in "ab":
        positions = np.cumsum(rng.normal(0, 0.01, (len(times), 3)), axis=0)
        poses = np.column_stack([1.4e9 + times, positions, np.tile([0.5] * 4, (len(times), 1))])
        files = {folder / "truth" / f"{sequence}.txt": poses}
        for run in range(10):
            noise = rng.normal(0, 0.05, poses[::13].shape) * [0, 1, 1, 1, 0, 0, 0, 0]
            files[folder / "runs" / sequence / f"{run}.txt"] = poses[::13] + noise
        for path, rows in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            np.savetxt(path, rows, "%.6f")
    return [folder / "truth", folder / "runs"]


def print_large_tables(folder: Path) -> None:
    rng, rows = np.random.default_rng(0), np.arange(1_500_000)
    files = [folder / "predicted.csv", folder / "true.csv"]
    for path in files:
        x, y = rng.normal(0, 30, (2, len(rows))).round(4)
        with path.open("wb") as file:
            file.write(b"id,step,x,y\n")
            table = pa.table({"id": rows // 30, "step": rows % 30, "x": x, "y": y})
            csv.write_csv(table, file, csv.WriteOptions(include_header=False))
    command = [OURS, "evaluate", "--pred", files[0], "--gt", files[1], "--metrics", "ade", "fde"]
    command += ["--output", folder / "c.json"]
    ours, theirs = best_seconds(
        partial(subprocess.run, command, check=True, capture_output=True),
        lambda: [csv.read_csv(path) for path in files],
    )
    ratio = bounded("robometrics large CSV, times pyarrow", ours / theirs, at_most=5)
    print(
        f"`evaluate` scores two generated CSV files of 1.5 million rows in {ours:.2f} s, as a "
        f"whole process. That is {ratio:.1f} times what pyarrow needs only to read them, with its "
        "default threads.\n"
    )


def growth(folder: Path) -> Iterator[list[str]]:
    cases = {
        "`evaluate_files`, two CSV tables of 1,000 x 30 steps": (long_table_job, 1000),
        "`ape`, two TUM files of 20,000 poses": (pose_job, 20_000),
        "`compare_paired`, 10,000 samples": (paired_job, 10_000),
    }
    for work, (make_job, size) in cases.items():
        small, large = best_seconds(make_job(folder, size), make_job(folder, 10 * size), repeats=3)
        ratio = bounded(f"robometrics {work}, growth", large / small, at_most=12)
        yield [work, f"{small:.3f} s", f"{large:.3f} s", f"{ratio:.1f}×"]


def refusals(folder: Path) -> Iterator[list[str]]:
    with (folder / "long.csv").open("wb") as file:
        file.truncate(limits.MAX_TEXT_BYTES + 1)
    with zipfile.ZipFile(folder / "huge.npz", "w") as archive, archive.open("a.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 2)}
        np.lib.format.write_array_header_1_0(file, header)
    (folder / "deep.json").write_text("[" * 10**7)
    (folder / "many.txt").write_text("0 0 0 0 0 0 0 1\n" * (limits.MAX_POSES + 1))
    write_oversized_bag(folder / "dense.bag")
    inputs = {
        "CSV of 256 MiB": "long.csv",
        "`.npz` that declares 16 GB": "huge.npz",
        "JSON nested ten million deep": "deep.json",
        "Five million and one poses": "many.txt",
        "ROS bag with a chunk of 256 MiB": "dense.bag",
    }
    for label, name in inputs.items():
        path = folder / name
        arguments = [
            "evaluate",
            "--pred",
            path,
            "--gt",
            path,
            "--metrics",
            "ade",
            "--output",
            folder / "c",
        ]
        command = [sys.executable, "-c", EXPECT_REFUSAL]
        command += ["ape", path, path] if name.endswith((".txt", ".bag")) else arguments
        time = seconds(partial(subprocess.run, command, check=True, capture_output=True))
        peak = peak_megabytes(command)
        bounded(f"robometrics refusing {name}, seconds", time, at_most=2)
        bounded(f"robometrics refusing {name}, MB", peak, at_most=2000)
        yield [label, f"{time:.2f} s", f"{peak:.0f} MB"]


def write_oversized_bag(path: Path) -> None:
    from rosbags.rosbag1 import Writer
    from rosbags.typesys import Stores, get_typestore

    writer, store = Writer(path), get_typestore(Stores.ROS1_NOETIC)
    writer.set_compression(Writer.CompressionFormat.LZ4)
    with writer:
        connection = writer.add_connection("/odom", "nav_msgs/msg/Odometry", typestore=store)
        writer.write(connection, 1, bytes(limits.MAX_CHUNK_BYTES))


def scored_pair(count: int) -> list:
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(count, 12, 2))
    return [
        Evaluator().evaluate_dataset(
            predictions=truth + rng.normal(0, spread, truth.shape),
            ground_truths=truth,
            metrics=["ade", "fde"],
            thresholds={"ade": 1},
            sample_ids=range(count),
            groups=np.arange(count) // 10,
        )
        for spread in (0.2, 0.1)
    ]


def long_table_job(folder: Path, count: int) -> Job:
    path, rows = folder / f"{count}.csv", np.arange(count * 30)
    table = np.column_stack([rows // 30, rows % 30, np.sin(rows), np.cos(rows)])
    np.savetxt(path, table, "%d,%d,%.4f,%.4f", header="id,step,x,y", comments="")
    return partial(evaluate_files, path, path, metrics=["ade", "fde"])


def pose_job(folder: Path, count: int) -> Job:
    path, positions = folder / f"{count}.txt", np.random.default_rng(0).normal(size=(count, 3))
    upright = np.tile([0, 0, 0, 1], (count, 1))
    np.savetxt(path, np.column_stack([np.arange(count) / 100, positions, upright]), "%.4f")
    return lambda: ape(load_poses(path), load_poses(path), align="se3")


def paired_job(_: Path, count: int) -> Job:
    return partial(compare_paired, *scored_pair(count))


if __name__ == "__main__":
    main()
